"""Estimate a model of all scales at once: mode, curvature, integration check, then the posterior or the maximum."""

from heedful.estimation.adaptive import AdaptiveLikelihood
from heedful.estimation.budget import Budget, OutOfTimeError
from heedful.estimation.importance import normal
from heedful.estimation.maximum import maximum_likelihood
from heedful.estimation.optimise import Mode, curvature, matrix_power, maximise
from heedful.estimation.posterior import posterior
from heedful.estimation.refine import LARGEST_SHIFT, refine
from heedful.estimation.result import Estimate, point_estimate
from heedful.estimation.sampling_design import SamplingDesign
from heedful.estimation.space import Space
from heedful.estimation.start import first_start, second_start
from heedful.estimation.target import Target
from heedful.models.observed import Observed
from heedful.models.parameters import names
from heedful.study.analysis import Analysis

LEAST_CURVATURE = 0.02
RIVAL_DEFICIT = 10.0  # in log density; a mode lower than this holds no posterior mass to speak of


def estimate_mixture(
    likelihood: AdaptiveLikelihood,
    space: Space,
    data: Observed,
    sampling: SamplingDesign,
    analysis: Analysis,
    budget: Budget,
) -> Estimate:
    target = Target(space, likelihood, with_prior=analysis.method != "ml")
    budget.progress("finding the mode")
    mode, notes = _best_mode(target, data, budget)
    try:
        estimate = _from_mode(target, likelihood, mode, sampling, analysis, budget)
    except OutOfTimeError:
        value = likelihood.slope(target.params(mode.point))[0]
        diagnostics = {"converged": False, "method": "mode", "log_likelihood": value}
        estimate = point_estimate(names(space.design), space.images(mode.point[None]).values[0], diagnostics)
    estimate.notes += notes
    return estimate


def _best_mode(target: Target, data: Observed, budget: Budget) -> tuple[Mode, list[str]]:
    space = target.space
    first = maximise(target, space.point(first_start(space.design, data)), budget)
    if not space.design.model.careless:
        return first, []
    second = maximise(target, space.point(second_start(space.design, data), first.point), budget, known=first)
    best, rival = (second, first) if second.value > first.value else (first, second)
    if best is first:
        target.adapt(first.point)
    if second is first or best.value - rival.value > RIVAL_DEFICIT:
        return best, []
    rate = space.images(rival.point[None]).values[0, names(space.design).index("careless_rate")]
    return best, [
        f"A second mode, with a careless rate of {rate:.3f}, lies only {best.value - rival.value:.1f} lower in log "
        "density. The results describe the higher one, so their intervals may be too narrow."
    ]


def _from_mode(
    target: Target,
    likelihood: AdaptiveLikelihood,
    mode: Mode,
    sampling: SamplingDesign,
    analysis: Analysis,
    budget: Budget,
) -> Estimate:
    budget.progress("measuring the curvature")
    information = curvature(target, mode, budget)
    covariance = matrix_power(information, -1, LEAST_CURVATURE)
    budget.progress("checking the integration")
    refinement = refine(target, likelihood, mode.point, covariance, budget)
    if analysis.method == "ml":
        point, estimate = maximum_likelihood(target, mode, information, sampling, budget)
        estimate.diagnostics["log_likelihood"] = refinement.log_likelihood(target, point)
    else:
        approximation = normal(mode.point + covariance @ target.tilt, covariance)
        estimate = posterior(target, likelihood, approximation, refinement, sampling, analysis, budget)
    estimate.diagnostics |= {"integration_shift": refinement.shift, "integration_nodes": refinement.nodes}
    if not refinement.shift < LARGEST_SHIFT:
        estimate.diagnostics["converged"] = False
        estimate.notes.append(f"The finest integration rule still moved an estimate by {refinement.shift:.2f} SD.")
    return estimate
