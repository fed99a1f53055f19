"""Predictive checks: do data simulated from a fit look like the data it was fitted to?"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from heedful.fit import Fit
from heedful.models.design import Design
from heedful.models.observed import clock_seconds, group_numbers, item_columns
from heedful.models.parameters import shared_params
from heedful.models.specify import require_same_items
from heedful.pauses import without_pauses
from heedful.screening import longest_run
from heedful.simulation.people import draw_people
from heedful.survey import Survey

MOST_PEOPLE = 2000
TIME_QUANTILES = (0.05, 0.25, 0.5, 0.75, 0.95)


def predictive_checks(fit: Fit, survey: Survey, replicates: int = 100, seed: int = 1) -> pd.DataFrame:
    """A row per statistic: `observed`, the replicates' mean and 95% range, and the share `p` of them at or above it.

    Replicates keep the real gaps, groups and order shown, on a random 2,000 of the fitted people. Each uses a
    posterior draw, or the estimates of a maximum-likelihood fit.
    """
    rng, tables = np.random.default_rng(seed), []
    draws = fit.anchors if fit.draws is None else fit.draws
    for design in fit.designs:
        require_same_items(design, survey)
        scored = fit.persons["person"][fit.persons[design.scales[0]].notna()]
        rows = np.flatnonzero(survey.persons["person"].isin(scored))
        sample = survey.take(np.sort(rng.choice(rows, min(len(rows), MOST_PEOPLE), replace=False)))
        columns, group = item_columns(design, sample), group_numbers(design, sample)
        options = sample.options[:, columns]
        fences = fit.fences[group] if design.truncated else np.array(np.inf)
        seconds = without_pauses(clock_seconds(design, sample), fences)
        position = None if sample.position is None else sample.position[:, columns]

        observed = pd.Series(dict(_statistics(design, options, seconds, position)))
        simulated = []
        for named in draws.iloc[rng.integers(len(draws), size=replicates)].to_dict("records"):
            people = draw_people(design, shared_params(design, named), group, rng)
            times = without_pauses(people.seconds + 0 * seconds, fences)
            simulated.append(
                [value for _, value in _statistics(design, people.options * (options > 0), times, position)]
            )
        lower, upper = np.quantile(simulated, [0.025, 0.975], axis=0)
        table = observed.rename_axis(["check", "statistic"]).reset_index(name="observed")
        table.insert(0, "scale", design.scales[0] if design.model.by_scale else None)
        p = (np.array(simulated) >= observed.to_numpy()).mean(axis=0)
        tables.append(table.assign(predicted=np.mean(simulated, axis=0), lower=lower, upper=upper, p=p))
    return pd.concat(tables, ignore_index=True).astype({"scale": "str"}).assign(model=fit.name, converged=fit.converged)


def _statistics(
    design: Design, options: np.ndarray, seconds: np.ndarray, position: np.ndarray | None
) -> Iterator[tuple[tuple[str, str], float]]:
    for count in design.distinct_option_counts:
        tally = np.bincount(options[:, design.option_counts == count].ravel(), minlength=count + 1)[1:]
        for option, share in enumerate(tally / max(tally.sum(), 1), 1):
            yield ("option share", f"{option} of {count}"), share

    answered = (options > 0).sum(axis=1)
    extreme = ((options == 1) | (options == design.option_counts)).sum(axis=1)[answered > 0] / answered[answered > 0]
    yield ("extreme answers", "mean share"), extreme.mean()
    yield ("extreme answers", "SD over people"), extreme.std()

    runs = longest_run(options, position)[answered > 0]
    yield ("long string", "mean"), runs.mean()
    yield ("long string", "share with one option throughout"), (runs == answered[answered > 0]).mean()

    if (known := seconds[np.isfinite(seconds)]).size:
        for level, value in zip(TIME_QUANTILES, np.quantile(known, TIME_QUANTILES), strict=True):
            yield ("seconds", f"{level:.0%} quantile"), value
