"""Item means, and covariances from the people who answered both items."""

from dataclasses import dataclass

import numpy as np

from heedful.screening.block import blocks
from heedful.screening.score import correlation, ratio
from heedful.survey import Survey


@dataclass(frozen=True, eq=False)
class Moments:
    """`together` counts those who answered both of two items. What too few answered is NaN."""

    mean: np.ndarray
    together: np.ndarray
    covariance: np.ndarray
    correlation: np.ndarray


def estimate_moments(survey: Survey, rows: np.ndarray) -> Moments:
    n, x, xx, xy = np.zeros((4, len(survey.items), len(survey.items)))
    top = max(item.n_options for item in survey.items)
    for block in blocks(survey, rows):
        # Single precision is twice as fast, and exact while the sums are whole numbers below 2**24.
        values: np.ndarray = block.options.astype(np.float32 if len(block) * top**2 < 2**24 else np.float64)
        answered = (block.options > 0).astype(values.dtype)
        n += answered.T @ answered
        x += values.T @ answered
        xx += (values * values).T @ answered
        xy += values.T @ values
    covariance = ratio(n * xy - x * x.T, n * (n - 1))
    return Moments(ratio(x.diagonal(), n.diagonal()), n, covariance, correlation(n, x, x.T, xx, xx.T, xy))
