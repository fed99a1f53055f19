"""Check the working rule against finer ones, and correct it until no estimate would move."""

from dataclasses import dataclass

import numpy as np

from heedful.estimation.adaptive import AdaptiveLikelihood
from heedful.estimation.budget import Budget
from heedful.estimation.target import Target

LARGEST_SHIFT = 0.1  # posterior SDs, or standard errors
FEWEST_DOUBLINGS = 2
MOST_DOUBLINGS = 8


@dataclass(frozen=True)
class Refinement:
    """Each person's log likelihood at `point`, on the working and the finest rule."""

    likelihood: AdaptiveLikelihood
    point: np.ndarray
    working: np.ndarray
    fine: np.ndarray
    shift: float  # how far the last doubling moved any estimate, in SDs
    nodes: int

    def log_likelihood(self, target: Target, point: np.ndarray) -> float:
        """The fine rule's value, carried over to a nearby point."""
        change = self.likelihood.by_person(target.params(point)) - self.working
        return float((self.fine + change) @ self.likelihood.weights + target.tilt @ (point - self.point))


def refine(
    target: Target, likelihood: AdaptiveLikelihood, point: np.ndarray, covariance: np.ndarray, budget: Budget
) -> Refinement:
    """Set the target's tilt. Near the mode a rule's error is linear, so draws can keep using the cheap one."""
    image, slopes = target.space.linearise(point)
    effects = slopes.values.T @ covariance
    sds = np.sqrt(np.einsum("vp,pv->v", effects, slopes.values)) + 1e-300
    working_gradient = likelihood.slope(image.params)[1]
    for doublings, (fine, gradient) in enumerate(likelihood.ever_finer(image.params)):
        tilt = slopes.params @ (gradient - working_gradient)
        shift = float(np.abs(effects @ (tilt - target.tilt) / sds).max())
        target.tilt = tilt
        if doublings >= MOST_DOUBLINGS or (doublings >= FEWEST_DOUBLINGS and shift < LARGEST_SHIFT):
            nodes = 2 ** (doublings + 1) * len(likelihood.chunks[0].nodes.log_weight)
            return Refinement(likelihood, point, likelihood.by_person(image.params), fine, shift, nodes)
        budget.require_time()
    raise AssertionError("the rules never end")
