"""Person scores: posterior means and SDs over both classes and over the parameters' uncertainty."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from heedful.estimation.flat import flatten
from heedful.estimation.likelihood import Likelihood, Moments
from heedful.models.design import Design, Params
from heedful.models.observed import Observed
from heedful.models.parameters import shared_params
from heedful.models.population import in_group
from heedful.models.timing import section_rows


class PersonScores(NamedTuple):
    """A row per person. Each plausible value has its own draw of the parameters and of the class."""

    scores: pd.DataFrame
    plausible_values: pd.DataFrame
    by_screen: pd.DataFrame  # the probability of being careless on each screen with data, where attention fades


def person_scores(
    design: Design, likelihood: Likelihood, data: Observed, anchors: pd.DataFrame, n_plausible: int, seed: int
) -> PersonScores:
    group = data.group
    rng = np.random.default_rng([seed, *"".join(design.scales).encode()])
    params = [shared_params(design, named) for named in anchors.to_dict("records")]
    flats = [flatten(design, one)[:, 0] for one in params]
    likelihood.adapt(np.mean(flats, axis=0))
    p_careless, first, second = np.zeros(len(group)), *np.zeros((2, len(group), len(design.traits)))
    plausible: dict[str, np.ndarray] = {}
    by_screen = np.zeros((len(group), len(design.sections)))
    for repeat, (one, flat) in enumerate(zip(params, flats, strict=True)):
        attentive, population = likelihood.moments(flat, repeat), _population(one, group)
        for share, moments in ((1 - attentive.p_careless, attentive), (attentive.p_careless, population)):
            first += share[:, None] * moments.mean
            second += share[:, None] * (moments.mean**2 + np.diagonal(moments.covariance, axis1=1, axis2=2))
        p_careless += attentive.p_careless
        by_screen += 0 if attentive.by_screen is None else attentive.by_screen / len(params)
        for number in range(repeat + 1, n_plausible + 1, len(params)):
            careless = rng.random(len(group)) < attentive.p_careless
            drawn = np.where(careless[:, None], _draw(population, rng), _draw(attentive, rng))
            plausible |= {f"{trait}_pv{number}": column for trait, column in zip(design.traits, drawn.T, strict=True)}
            plausible |= (
                {f"careless_pv{number}": careless.astype(float)}
                if design.model.careless and not design.model.fading
                else {}
            )

    means = first / len(params)
    sds = np.sqrt(np.maximum(second / len(params) - means**2, 0))
    scores = {"p_careless": p_careless / len(params)} if design.model.careless else {}
    screens = pd.DataFrame()
    if design.model.fading:
        seen = data.chosen_counts.any(axis=1) | (section_rows(design) @ data.timed > 0 if design.times else False)
        screens = pd.DataFrame(by_screen, columns=design.sections).where(seen.T)
        scores["p_careless"] = screens.mean(axis=1).to_numpy()
    for trait, mean, sd in zip(design.traits, means.T, sds.T, strict=True):
        scores |= {trait: mean, f"{trait}_sd": sd}
    return PersonScores(pd.DataFrame(scores), pd.DataFrame(plausible), screens)


def _population(params: Params, group: np.ndarray) -> Moments:
    """Careless data say nothing of the traits, so they leave the group's own distribution."""
    mean, root = in_group(params["mean"], group).T, np.moveaxis(params["root"][..., 0], -1, 0)
    covariance = root @ root.mT
    return Moments(np.ones(len(group)), mean, covariance if len(root) == 1 else covariance[group])


def _draw(moments: Moments, rng: np.random.Generator) -> np.ndarray:
    n_traits = moments.mean.shape[1]
    root = np.linalg.cholesky(moments.covariance + 1e-5 * np.eye(n_traits))
    return moments.mean + (root @ rng.standard_normal((len(moments.p_careless), n_traits, 1)))[..., 0]
