"""NumPyro's NUTS on the marginal posterior, whitened by its normal approximation."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from numpyro.diagnostics import effective_sample_size, split_gelman_rubin
from numpyro.infer.hmc import hmc
from numpyro.infer.util import ParamInfo

from heedful.estimation import kernels
from heedful.estimation.adaptive import AdaptiveLikelihood
from heedful.estimation.budget import Budget
from heedful.estimation.criteria import Pointwise
from heedful.estimation.importance import Normal, Sample
from heedful.estimation.runtime import compiled, compiled_quickly
from heedful.estimation.space import image
from heedful.estimation.target import Target
from heedful.models.design import Array, Design
from heedful.study.analysis import Priors

CHAINS = 2
WARMUP = 300
BATCH = 25  # draws between looks at the clock
LARGEST_R_HAT = 1.01
MOST_DRAWS_PER_EFFECTIVE = 40
MOST_POINTWISE_DRAWS = 1000


class Problem(NamedTuple):
    """All that the compiled sampler takes as arguments. `chunks` stacks each chunk's count, data and nodes."""

    whitener: Normal
    tilt: Array
    group_shares: Array
    chunks: Any


def nuts_sample(
    target: Target,
    likelihood: AdaptiveLikelihood,
    whitener: Normal,
    reference: np.ndarray,
    wanted: int,
    rng: np.random.Generator,
    budget: Budget,
) -> Sample:
    """Run two chains until every parameter has `wanted` effective draws and an R-hat of at most 1.01."""
    space = target.space
    begin, advance = _sampler(space.design, space.priors)
    each = [(chunk.count, chunk.data, chunk.nodes) for chunk in likelihood.chunks]
    chunks = jax.tree.map(lambda *arrays: np.stack(arrays), *each)
    problem = jax.device_put(Problem(whitener, target.tilt, space.group_shares, chunks))
    states = []
    for start in rng.standard_normal((CHAINS, space.size)) / 2:
        value, gradient = target.slope(whitener.centre + whitener.root @ start)
        first = ParamInfo(start, np.float64(-value), -whitener.root.T @ gradient)
        states.append(begin(first, rng.integers(2**31), problem))

    whitened: list[np.ndarray] = []
    diverged: list[np.ndarray] = []
    next_look = wanted // CHAINS
    while True:
        states, drawn, divergent = map(list, zip(*(advance(state, problem) for state in states), strict=True))
        whitened.append(np.array(drawn))
        diverged.append(np.array(divergent))
        kept = len(whitened) * BATCH - WARMUP
        if kept < BATCH:
            budget.require_time()
        if kept < next_look and not budget.out_of_time:
            continue
        points = (
            whitener.centre + np.concatenate(whitened, axis=1)[:, WARMUP:].reshape(-1, space.size) @ whitener.root.T
        )
        diagnostics = _diagnose(space.images(points).values.reshape(CHAINS, kept, -1), wanted)
        budget.progress(f"NUTS, {diagnostics['min_ess']:.0f} of {wanted} effective draws")
        if diagnostics["converged"] or budget.out_of_time or len(points) >= MOST_DRAWS_PER_EFFECTIVE * max(wanted, 400):
            break
        next_look = int(kept * 1.15)

    pointwise = Pointwise(reference)
    for flat in space.images(points[:: -(-len(points) // MOST_POINTWISE_DRAWS)]).params:
        pointwise.add(likelihood.by_person(flat))
    diagnostics["divergences"] = int(np.concatenate(diverged, axis=1)[:, WARMUP:].sum())
    return Sample(points, np.full(len(points), 1 / len(points)), pointwise, diagnostics)


def _diagnose(values: np.ndarray, wanted: int) -> dict[str, Any]:
    """On [chain, draw, parameter] values, by rank, since a parameter that only its prior holds may have no variance."""
    ranks = values.reshape(-1, values.shape[-1]).argsort(axis=0).argsort(axis=0).reshape(values.shape).astype(float)
    min_ess, r_hat = np.abs(effective_sample_size(ranks)).min(), split_gelman_rubin(ranks).max()
    converged = bool(min_ess >= wanted and r_hat <= LARGEST_R_HAT)
    found = {"converged": converged, "method": "nuts", "min_ess": min_ess, "max_r_hat": r_hat}
    return found | {"n_draws": values.shape[0] * values.shape[1], "chains": CHAINS}


@cache
def _sampler(design: Design, priors: Priors) -> tuple[Callable[..., Any], Callable[..., Any]]:
    def potential_of(problem: Problem) -> Callable[[Array], Array]:
        def potential(whitened: Array) -> Array:
            point = problem.whitener.centre + problem.whitener.root @ whitened
            found = image(design, priors, problem.group_shares, point)
            value, gradient = _slope(design, jax.lax.stop_gradient(found.params), problem.chunks)
            # The kernel has the gradient already: this term is the value, with that gradient.
            log_likelihood = value + gradient @ (found.params - jax.lax.stop_gradient(found.params))
            return -(log_likelihood + found.log_prior + problem.tilt @ point)

        return potential

    init_kernel, sample_kernel = hmc(potential_fn_gen=potential_of)

    def begin(first: ParamInfo, seed: Array, problem: Problem) -> Any:
        settings = {"step_size": 0.4, "max_tree_depth": 7, "trajectory_length": None}
        return init_kernel(first, WARMUP, model_args=(problem,), rng_key=jax.random.key(seed), **settings)

    def advance(state: Any, problem: Problem) -> tuple[Any, Array, Array]:
        def draw(state: Any, _: None) -> tuple[Any, tuple[Array, Array]]:
            state = sample_kernel(state, model_args=(problem,))
            return state, (state.z, state.diverging)

        state, (drawn, diverged) = jax.lax.scan(draw, state, length=BATCH)
        return state, drawn, diverged

    return compiled_quickly(begin), compiled(advance)


def _slope(design: Design, flat: Array, chunks: Any) -> tuple[Array, Array]:
    def of_chunk(chunk: Any) -> tuple[Array, Array]:
        count, data, nodes = chunk
        values, gradients = kernels.over_blocks(
            design, kernels.scores, flat.astype(data.weight.dtype), count, data, nodes
        )
        return (values.astype(float) * data.weight).sum(), (gradients @ data.weight).astype(float)

    values, gradients = jax.lax.map(of_chunk, chunks)
    return jnp.nan_to_num(values.sum(), nan=-jnp.inf, neginf=-jnp.inf), gradients.sum(axis=0)
