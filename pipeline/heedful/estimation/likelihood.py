"""What estimation asks of a marginal likelihood, however it integrates."""

from collections.abc import Iterator
from typing import NamedTuple, Protocol

import numpy as np


class Scores(NamedTuple):
    """Gradients [param, unit] of the log likelihoods of some units: people, or patterns of answers that they share."""

    units: slice
    gradients: np.ndarray


class Moments(NamedTuple):
    """Per person: the probability of being careless, and the traits' mean and covariance if attentive.

    Where attention fades, nobody is careless outright, and `by_screen` has the probability of being so on each.
    """

    p_careless: np.ndarray
    mean: np.ndarray
    covariance: np.ndarray
    by_screen: np.ndarray | None = None


class Likelihood(Protocol):
    """Every method takes flat params."""

    unit_of: np.ndarray  # each person's unit
    weights: np.ndarray  # each unit's total weight

    def adapt(self, flat: np.ndarray) -> None:
        """Put the nodes where these params need them."""

    def slope(self, flat: np.ndarray) -> tuple[float, np.ndarray]:
        """The weighted log likelihood and its gradient."""

    def scores(self, flat: np.ndarray) -> Iterator[Scores]: ...

    def moments(self, flat: np.ndarray, repeat: int) -> Moments:
        """Where the rule is random, another `repeat` has other errors."""


def padded(array: np.ndarray, size: int) -> np.ndarray:
    """The array with zeros added along its last axis, up to `size`."""
    if array.shape[-1] == size:
        return array
    longer = np.zeros((*array.shape[:-1], size), array.dtype)
    longer[..., : array.shape[-1]] = array
    return longer
