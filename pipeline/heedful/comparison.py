"""Fits side by side: which predicts best, and whether they agree about the groups."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from heedful.fit import Fit
from heedful.models.catalogue import TWO_STEP
from heedful.models.design import Design

DIAGNOSTICS = ["method", "n_persons", "log_likelihood", "n_parameters"]
CRITERIA = ["loo", "waic", "aic", "bic", "sabic", "hq"]
DIFFERENCES = ["waic_difference", "waic_difference_se", "loo_difference", "loo_difference_se"]
RATE = ["careless_rate", "careless_rate_lower", "careless_rate_upper"]
SPREADS = ["ers_difference", "variance", "covariance", "ers_variance"]
GROUP_COLUMNS = ["scale", "group", "reference", "model", "converged", "difference", "sd", "lower", "upper"]
GROUP_COLUMNS += [*(f"{name}{suffix}" for name in SPREADS for suffix in ("", "_sd")), "skewness"]
MOST_SENTENCES = 5


def compare(fits: Iterable[Fit]) -> pd.DataFrame:
    """A row per fit. Converged fits of the same people and data are ranked, by LOO or else by BIC; two-step fits never.

    Criteria are on the deviance scale, and a difference is from the best fit of the set named in `ranked_with`.
    """
    fits = list(fits)
    rows = [_row(fit) for fit in fits]
    sets: dict[tuple[str, str], list[int]] = {}
    for place, fit in enumerate(fits):
        if fit.converged and not fit.name.startswith(TWO_STEP):
            sets.setdefault((fit.diagnostics["data"], "loo" if "loo" in fit.diagnostics else "bic"), []).append(place)
    for (_, criterion), places in sets.items():
        places.sort(key=lambda place: rows[place][criterion])
        for rank, place in enumerate(places, 1):
            rows[place] |= {"rank": rank, "ranked_by": criterion, "ranked_with": fits[places[0]].name}
            rows[place] |= _differences(fits[place], fits[places[0]]) if criterion == "loo" else {}
    ranks = ["rank", "ranked_by", "ranked_with"]
    # A narrow display keeps the first and last columns.
    numbers = ["min_ess", "seconds", *RATE, *CRITERIA, *DIFFERENCES]
    table = pd.DataFrame(rows, columns=["model", "converged", *ranks, *DIAGNOSTICS, *numbers])
    return table.astype(dict.fromkeys(numbers, float) | dict(zip(ranks, ["Int64", "str", "str"], strict=True)))


def compare_groups(fits: Iterable[Fit]) -> pd.DataFrame:
    """A row per scale, group and fit: the group's difference from the reference, in the reference's SDs.

    `disagreement` is "sign" or "significance" where the converged fits differ in that about the group.
    """
    rows = [row for fit in fits for design in fit.designs for row in _group_rows(fit, design)]
    table = pd.DataFrame(rows, columns=GROUP_COLUMNS).sort_values(["scale", "group"], kind="stable", ignore_index=True)
    table = table.astype(dict.fromkeys(GROUP_COLUMNS[5:], float) | {"converged": bool})
    usable = table[table["converged"] & table["sd"].notna()]
    verdicts = usable.assign(sign=np.sign(usable["difference"]), significance=usable["lower"] * usable["upper"] > 0)
    varied = verdicts.groupby(["scale", "group", "reference"])[["sign", "significance"]].transform("nunique") > 1
    kinds = pd.Series(np.where(varied["sign"], "sign", "significance"), usable.index, "str")
    return table.assign(disagreement=kinds[varied.any(axis=1)].reindex(table.index))


def group_findings(fits: Iterable[Fit]) -> list[str]:
    """Plain sentences on where the converged fits disagree about the groups, scale by scale."""
    fits = list(fits)
    table, sentences = compare_groups(fits), []
    for scale, rows in table[table["converged"] & table["sd"].notna()].groupby("scale", sort=False):
        if rows["model"].nunique() < 2:
            continue
        disputed = [part for _, part in rows.dropna(subset="disagreement").groupby(["group", "reference"])]
        disputed.sort(key=lambda part: -np.ptp(part["difference"]))
        sentences += [_dispute(part) for part in disputed[:MOST_SENTENCES]]
        if len(disputed) > MOST_SENTENCES:
            sentences.append(f"On {scale}, the models disagree about {len(disputed) - MOST_SENTENCES} more groups.")
        if not disputed:
            sentences.append(f"On {scale}, the models agree on the sign and significance of every group difference.")
        shape = next(fit for fit in fits if fit.name == rows["model"].iloc[0]).diagnostics["scales"][scale]
        sentences.append(
            f"Scores on {scale} have a mean of {shape['mean']:.2f} around a midpoint of {shape['midpoint']:g}, and a "
            f"skewness of {shape['skewness']:.2f}; the more skewed a scale, the more the choice of model matters."
        )
    return sentences


def _row(fit: Fit) -> dict[str, Any]:
    rate = fit.parameters.loc[fit.parameters["name"] == "careless_rate", ["estimate", "lower", "upper"]]
    return fit.diagnostics | {"model": fit.name} | dict(zip(RATE, rate.to_numpy().ravel(), strict=False))


def _differences(fit: Fit, best: Fit) -> dict[str, float]:
    own, other = (one.persons.dropna(subset="elpd_loo").set_index("person") for one in (fit, best))
    found = {}
    for criterion in ("loo", "waic"):
        by_person = -2 * (own[f"elpd_{criterion}"] - other[f"elpd_{criterion}"])
        found[f"{criterion}_difference"] = total = (own["weight"] * by_person).sum()
        found[f"{criterion}_difference_se"] = np.linalg.norm(own["weight"] * (by_person - total / len(own)))
    return found


def _group_rows(fit: Fit, design: Design) -> Iterator[dict[str, Any]]:
    table = fit.parameters.set_index("name").to_dict("index")
    for scale in design.scales:
        ers = f"ers[{scale}]" if design.model.by_scale else "ers"
        for group in design.groups[1:]:
            mean = table[f"mean[{scale},{group}]"]
            row = {"scale": scale, "group": group, "reference": design.groups[0], "model": fit.name}
            row |= mean | {"converged": fit.converged, "difference": mean["estimate"]}
            spreads = [f"mean[{ers}", f"variance[{scale}", f"covariance[{ers},{scale}", f"variance[{ers}"]
            for column, name in zip(SPREADS, spreads, strict=True):
                if found := table.get(f"{name},{group}]"):
                    row |= {column: found["estimate"], f"{column}_sd": found["sd"]}
            yield row | {"skewness": fit.diagnostics["scales"][scale]["skewness"]}


def _dispute(rows: pd.DataFrame) -> str:
    first = rows.iloc[0]
    each = [f"{row.model} {row.difference:+.2f} [{row.lower:+.2f}, {row.upper:+.2f}]" for row in rows.itertuples()]
    return (
        f"On {first['scale']}, the models disagree on the {first['disagreement']} of the difference between "
        f"{first['group']} and {first['reference']}: {'; '.join(each)}."
    )
