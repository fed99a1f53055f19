"""A model is a choice of parts; a design is that choice laid over one questionnaire."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from heedful.survey import Item

Array = Any
"""A NumPy or a JAX array."""

Params = dict[str, Array]
"""What the parts read. Each array ends in a person axis, of length 1 where everyone shares its values."""

Response = Literal["threshold", "mnrm", "irtree"]


@dataclass(frozen=True)
class Model:
    """`by_scale` models have no times, and fit each scale alone with a free covariance in every group."""

    response: Response = "threshold"
    styled: bool = False
    careless: bool = False
    by_scale: bool = False


@dataclass(frozen=True)
class Style:
    """A response style: per item, how much it adds to the logit of each option as chosen."""

    name: str
    scoring: tuple[tuple[float, ...], ...]


@dataclass(frozen=True)
class Clock:
    """Something timed: an item, or a screen that shows `size` items, of which `items` are in the model."""

    name: str
    items: tuple[int, ...]
    size: int = 1


@dataclass(frozen=True)
class Design:
    """All that fixes the shape of a likelihood. The first group is the reference."""

    model: Model
    items: tuple[Item, ...]
    styles: tuple[Style, ...] = ()
    times: Literal["item", "screen"] | None = None
    clocks: tuple[Clock, ...] = ()
    truncated: bool = False
    groups: tuple[str, ...] = ("",)

    @property
    def scales(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(item.scale for item in self.items))

    @property
    def traits(self) -> tuple[str, ...]:
        """A person's latent variables, in the order of every array over them: speed, styles, scales."""
        return ("speed",) * bool(self.times) + tuple(style.name for style in self.styles) + self.scales

    @property
    def free_sds(self) -> int:
        """How many leading traits have an SD to estimate; the others take their unit from free slopes."""
        return bool(self.times) + len(self.styles) * (self.model.response == "threshold")

    @property
    def option_counts(self) -> np.ndarray:
        return np.array([item.n_options for item in self.items])

    @property
    def reversed_items(self) -> np.ndarray:
        return np.array([item.key < 0 for item in self.items])

    @property
    def distinct_option_counts(self) -> list[int]:
        return sorted({item.n_options for item in self.items})

    @property
    def steps(self) -> list[tuple[int, int]]:
        """Item and number of every threshold or tree node."""
        return [(j, step) for j, item in enumerate(self.items) for step in range(item.n_options - 1)]
