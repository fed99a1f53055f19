"""An index's values, with the reason for each one that is undefined."""

from typing import NamedTuple

import numpy as np

REASONS = (
    "no_answers",
    "too_few_answers",
    "no_variation",
    "too_few_scales",
    "too_few_pairs",
    "too_few_people",
    "no_usable_items",
    "no_times",
    "only_pauses",
    "no_checks",
)


class Score(NamedTuple):
    """reasons: each null's place in REASONS, else -1. None for a column that only supports an index."""

    values: np.ndarray
    reasons: np.ndarray | None = None


Scores = dict[str, Score]


def score(values: np.ndarray, **undefined: np.ndarray | np.bool | bool) -> Score:
    """The values, null wherever a reason holds. The first that holds is recorded."""
    reasons = np.full(len(values), -1, np.int8)
    for reason, holds in reversed(undefined.items()):
        np.copyto(reasons, REASONS.index(reason), where=holds)
    return Score(np.where(reasons < 0, values, np.nan), reasons)


def dot(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """The inner product of each row."""
    return np.einsum("ij,ij->i", left, right)


def ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    """top / bottom; NaN where the bottom is not positive."""
    return top / np.where(bottom > 0, bottom, np.nan)


def correlation(
    n: np.ndarray, x: np.ndarray, y: np.ndarray, xx: np.ndarray, yy: np.ndarray, xy: np.ndarray
) -> np.ndarray:
    """Pearson's r from counts and sums; NaN where either side is constant, rounding error aside."""
    spread_x, spread_y = n * xx - x * x, n * yy - y * y
    varies = (spread_x > 1e-12 * n * xx) & (spread_y > 1e-12 * n * yy)
    return np.clip(ratio(n * xy - x * y, np.sqrt(spread_x * spread_y * varies)), -1, 1)
