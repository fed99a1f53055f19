"""A questionnaire's data as person-by-item arrays: all that indices and models read."""

from dataclasses import dataclass, field, fields, replace
from typing import Self

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class Item:
    """`key` is -1 for an item worded against its scale, else 1."""

    name: str
    scale: str
    n_options: int
    key: int = 1
    screen: str | None = None


@dataclass(frozen=True, eq=False)
class Survey:
    """Arrays have a row per person. An optional one is None when the data hold nothing of its kind.

    persons: text `person` and, where given, text `group`, float `weight` and text `cluster`.
    items: the scales' items, scale by scale, in the study's order.
    options: int8 [person, item]; the place of the option as chosen, from 1; 0 for no answer.
    seconds: float32 [person, item]; positive or NaN. Pauses are still in.
    position: float32 [person, item]; sorts the items into the order shown; NaN where unknown.
    screen_seconds, screen_order: float32 [person, screen]; NaN for a screen not visited.
    screen_sizes: how many items each screen shows, those outside the scales included.
    failed_checks: float32 [person, check]; 1 failed, 0 passed, NaN not answered.
    replicate_weights: float64 [person, replicate].
    """

    persons: pd.DataFrame = field(repr=False)
    items: tuple[Item, ...]
    options: np.ndarray = field(repr=False)
    seconds: np.ndarray | None = field(default=None, repr=False)
    position: np.ndarray | None = field(default=None, repr=False)
    screens: tuple[str, ...] = ()
    screen_sizes: tuple[int, ...] = ()
    screen_seconds: np.ndarray | None = field(default=None, repr=False)
    screen_order: np.ndarray | None = field(default=None, repr=False)
    checks: tuple[str, ...] = ()
    failed_checks: np.ndarray | None = field(default=None, repr=False)
    replicate_weights: np.ndarray | None = field(default=None, repr=False)

    def __len__(self) -> int:
        return len(self.persons)

    @property
    def scales(self) -> dict[str, np.ndarray]:
        """Each scale's item columns."""
        names = np.array([item.scale for item in self.items], dtype=object)
        return {name: np.flatnonzero(names == name) for name in dict.fromkeys(names)}

    @property
    def has_item_times(self) -> bool:
        return self.seconds is not None and bool(np.isfinite(self.seconds).any())

    def take(self, rows: np.ndarray) -> Self:
        """The people chosen by a mask or by row numbers."""
        values = {column.name: getattr(self, column.name) for column in fields(self)}
        arrays = {name: value[rows] for name, value in values.items() if isinstance(value, np.ndarray)}
        return replace(self, persons=self.persons.iloc[rows].reset_index(drop=True), **arrays)
