"""People taken a few thousand at a time, so that memory stays flat and the work stays in cache."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from heedful.screening.runs import Shown, as_shown
from heedful.survey import Survey

BLOCK_CELLS = 2**18


@dataclass(frozen=True)
class Block:
    """Some rows of a survey, with the [person, item] arrays that several indices share."""

    survey: Survey
    rows: np.ndarray

    def __len__(self) -> int:
        return len(self.rows)

    def of(self, array: np.ndarray) -> np.ndarray:
        return array.take(self.rows, axis=0)

    @cached_property
    def options(self) -> np.ndarray:
        return self.of(self.survey.options)

    @cached_property
    def values(self) -> np.ndarray:
        """The options as floats. No answer is 0, so it drops out of every sum."""
        return self.options.astype(float)

    @cached_property
    def answered(self) -> np.ndarray:
        """1.0 for an answer, else 0.0."""
        return (self.options > 0).astype(float)

    @cached_property
    def answers(self) -> np.ndarray:
        return np.count_nonzero(self.options, axis=1)

    @property
    def fingerprints(self) -> np.ndarray:
        """A whole number for each pattern of answers; 0 for none."""
        return self.values @ [pow(48271, item + 1, 2**31 - 1) for item in range(self.options.shape[1])]

    @cached_property
    def shown(self) -> Shown:
        return as_shown(self.options, None if self.survey.position is None else self.of(self.survey.position))


def blocks(survey: Survey, rows: np.ndarray) -> Iterator[Block]:
    """At least one block, so that even no rows give every column."""
    size = max(BLOCK_CELLS // len(survey.items), 1)
    for start in range(0, max(len(rows), 1), size):
        yield Block(survey, rows[start : start + size])
