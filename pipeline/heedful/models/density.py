"""Log densities of a person's data in each class, and their mixture (Ulitzsch et al., Eq. 8)."""

import math

import jax.numpy as jnp
from jax.scipy.special import erfc, logsumexp

from heedful.models import response, timing
from heedful.models.design import Array, Design, Params
from heedful.models.observed import Observed
from heedful.models.population import in_group


def attentive(design: Design, params: Params, traits: Array, data: Observed) -> Array:
    """[node, person], given [trait, node, person] traits."""
    answers = response.log_probability(design, params, traits, data.option)
    if not design.times:
        return answers.sum(axis=0)
    times = _log_times(design, timing.expected_log_time(design, params, traits), params["time_sd"], data)
    return (answers + times).sum(axis=0) if design.times == "item" else answers.sum(axis=0) + times.sum(axis=0)


def careless(design: Design, params: Params, data: Observed) -> Array:
    """[person]: options as chosen from common shares, and times from one distribution."""
    total = (data.chosen_counts * params["careless_log_share"]).sum(axis=0)
    if design.times:
        total += _log_times(design, params["careless_mean"], params["careless_sd"], data).sum(axis=(0, 1))
    return total


def mix(design: Design, params: Params, at_nodes: Array, data: Observed) -> tuple[Array, Array]:
    """From weighted attentive densities: each person's log likelihood, and each node's share of it.

    What the shares lack of 1 is the person's probability of being careless.
    """
    if not design.model.careless:
        total = logsumexp(at_nodes, axis=0)
        return total, jnp.exp(at_nodes - total)
    at_nodes = at_nodes + in_group(params["log_attentive_rate"], data.group)
    other = in_group(params["log_careless_rate"], data.group) + careless(design, params, data)
    total = logsumexp(jnp.concatenate([at_nodes, other[None]]), axis=0)
    return total, jnp.exp(at_nodes - total)


def _log_times(design: Design, mean: Array, sd: Array, data: Observed) -> Array:
    """A normal density of log times, given that each lies below its pause fence."""
    precision = 1 / sd
    density = -0.5 * ((data.log_time[:, None] - mean) * precision) ** 2 - jnp.log(sd * math.sqrt(2 * math.pi))
    if design.truncated:
        excess = (mean - data.log_fence[:, None]) * (precision * math.sqrt(0.5))
        density -= jnp.log(0.5 * erfc(jnp.where(excess < 8, excess, 8)))
    return density * data.timed[:, None]
