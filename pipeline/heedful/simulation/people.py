"""Draw people from a model, through the same parts that fit it."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from heedful.models import response, timing
from heedful.models.design import Design, Params
from heedful.models.population import in_group, traits_from

Pattern = Literal["random", "straight", "diagonal"]


class People(NamedTuple):
    """A row per person: options as chosen, from 1; the seconds of each clock; the traits; the class."""

    options: np.ndarray
    seconds: np.ndarray
    traits: np.ndarray
    careless: np.ndarray


def draw_people(
    design: Design,
    params: Params,
    group: np.ndarray,
    rng: np.random.Generator,
    patterns: Sequence[Pattern] = ("random",),
) -> People:
    """A person for each entry of `group`. Careless people take the `patterns` in turn; the model's own is random."""
    n_people = len(group)
    traits = traits_from(params, rng.standard_normal((len(design.traits), 1, n_people)), group)
    options = _choose(response.probabilities(design, params, traits[:, 0]), rng)
    careless = np.zeros(n_people, bool)
    if design.model.careless:
        careless = rng.random(n_people) < np.exp(in_group(params["log_careless_rate"], group))
        for turn, pattern in enumerate(patterns):
            rows = np.flatnonzero(careless)[turn :: len(patterns)]
            options[:, rows] = _careless_options(design, params, pattern, len(rows), rng)

    seconds = np.zeros((n_people, 0))
    if design.times:
        mean, sd = (
            timing.clock_rows(design).T @ timing.expected_log_time(design, params, traits)[:, 0],
            params["time_sd"],
        )
        if design.model.careless:
            mean, sd = np.where(careless, params["careless_mean"], mean), np.where(careless, params["careless_sd"], sd)
        seconds = np.exp(mean + sd * rng.standard_normal(mean.shape)).T * [clock.size for clock in design.clocks]
    return People(options.T.astype(np.int8) + 1, seconds.astype(np.float32), traits[:, 0].T, careless)


def _choose(probabilities: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """An option from 0 for each entry of the axes after the first."""
    cumulative = probabilities.cumsum(axis=0)
    return (cumulative < rng.random(probabilities.shape[1:]) * cumulative[-1]).sum(axis=0)


def _careless_options(
    design: Design, params: Params, pattern: Pattern, n_people: int, rng: np.random.Generator
) -> np.ndarray:
    counts = design.option_counts[:, None]
    if pattern == "straight":
        return (rng.random(n_people) * counts).astype(int)
    if pattern == "diagonal":
        climbing = np.arange(len(counts))[:, None] % counts
        return np.where(rng.random(n_people) < 0.5, climbing, counts - 1 - climbing)
    options, distinct = np.zeros((len(counts), n_people), int), design.distinct_option_counts
    for count, shares in zip(
        distinct, np.split(np.exp(params["careless_log_share"]), np.cumsum(distinct)), strict=False
    ):
        rows = counts[:, 0] == count
        options[rows] = _choose(np.broadcast_to(shares[..., None], (count, rows.sum(), n_people)), rng)
    return options
