"""WAIC and leave-one-person-out cross-validation, accumulated draw by draw."""

import numpy as np

LARGEST_LOG = 300.0


class Pointwise:
    """Running weighted sums of each person's log likelihood, measured from `reference` to keep them small."""

    def __init__(self, reference: np.ndarray) -> None:
        self.reference = reference.astype(float)
        self.weight = 0.0
        self.sums = np.zeros((4, len(reference)))

    def add(self, log_likelihoods: np.ndarray, log_weight: float = 0.0) -> None:
        if not np.isfinite(log_weight):
            return
        weight = np.exp(min(log_weight, LARGEST_LOG))
        change = np.clip(log_likelihoods - self.reference, -LARGEST_LOG, LARGEST_LOG)
        ratio = np.exp(change)
        self.weight += weight
        self.sums += weight * np.array([ratio, 1 / ratio, change, change * change])

    def expected_log_densities(self, exact_reference: np.ndarray) -> dict[str, np.ndarray]:
        """Per person, with the working rule's error taken out by way of the reference on a finer rule."""
        ratio, inverse_ratio, mean, square = self.sums / self.weight
        return {
            "elpd_loo": exact_reference - np.log(inverse_ratio),
            "elpd_waic": exact_reference + np.log(ratio) - (square - mean**2),
        }
