"""Fit a named model to a survey, and score people with a fit."""

import hashlib
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from heedful.errors import InputError, NotConvergedError, StudyError
from heedful.estimation.adaptive import AdaptiveLikelihood, radii_for
from heedful.estimation.budget import Budget
from heedful.estimation.by_scale import estimate_scale
from heedful.estimation.grid import GridLikelihood
from heedful.estimation.mixture import estimate_mixture
from heedful.estimation.nodes import person_keys
from heedful.estimation.result import Estimate
from heedful.estimation.runtime import precise_jax
from heedful.estimation.sampling_design import SamplingDesign
from heedful.estimation.scores import person_scores
from heedful.estimation.space import Space
from heedful.fit import Fit
from heedful.models.catalogue import TWO_STEP, model_named
from heedful.models.design import Design
from heedful.models.observed import Observed, group_fences, observe
from heedful.models.remarks import remarks, score_shape
from heedful.models.specify import FEWEST_PEOPLE, require_same_items, specify
from heedful.screening import passing, screen
from heedful.study import parse_settings
from heedful.study.analysis import Analysis
from heedful.survey import Survey


@dataclass(frozen=True)
class _Sample:
    """The survey's `rows` that a design can use, in the order of their ids, so that row order changes nothing."""

    rows: np.ndarray
    data: Observed
    keys: np.ndarray

    @classmethod
    def of(cls, design: Design, survey: Survey, fences: np.ndarray, keep: np.ndarray, weighed: bool) -> "_Sample":
        data, keys = observe(design, survey, fences), person_keys(survey.persons["person"])
        rows = np.flatnonzero(keep & data.informative & ((data.weight > 0) | (not weighed)))
        rows = rows[np.argsort(keys[rows], kind="stable")]
        return cls(rows, data.take(rows), keys[rows])


def fit_model(
    survey: Survey,
    name: str = "joint",
    analysis: Analysis | dict[str, Any] | None = None,
    *,
    keep: np.ndarray | None = None,
    progress: Callable[[str], None] | None = None,
) -> Fit:
    """Fit one model. `analysis` holds the keys of the study file's `[analysis]`.

    `keep` is a mask of the people to fit; a two-step model defaults to those who pass its built-in hurdles.
    A fit that does not converge is returned all the same, and says so.
    """
    analysis = parse_settings(Analysis, analysis or {}, "analysis")
    budget = Budget(analysis.time_limit, analysis.max_iterations, progress or (lambda _: None))
    model = model_named(name, survey)
    if keep is None and name.startswith(TWO_STEP):
        keep = passing(screen(survey, pauses=analysis.pauses).indices, name)
    keep = np.ones(len(survey), bool) if keep is None else np.asarray(keep, bool)
    designs, notes = specify(model, survey if keep.all() else survey.take(keep), analysis)
    fences = group_fences(designs[0], survey)

    estimates, fitted, used = [], [], np.zeros(len(survey), bool)
    shapes: dict[str, dict[str, float]] = {}
    fingerprint, n_parameters = hashlib.sha256(), 0
    with precise_jax():
        for design in designs:
            sample = _Sample.of(design, survey, fences, keep, weighed=True)
            _require_people(design, sample)
            sampling = SamplingDesign.of(survey, sample.rows, sample.data.weight, analysis.fay)
            data = sample.data._replace(weight=sampling.weights)
            space = Space(design, analysis.priors, np.bincount(data.group, data.weight) / len(data.group))
            if model.by_scale:
                budget.progress(f"scale {design.scales[0]}")
                design, estimate = estimate_scale(space, data, sampling, budget)
            else:
                likelihood = AdaptiveLikelihood(design, data, sample.keys, radii_for(len(sample.rows)))
                estimate = estimate_mixture(likelihood, space, data, sampling, analysis, budget)
                del likelihood  # its nodes are the largest thing in memory
            for array in (sample.keys, data.option, data.log_time, data.weight):
                fingerprint.update(array.tobytes())
            notes += [*remarks(design, data), *estimate.notes]
            shapes |= score_shape(design, data)
            used[sample.rows] = True
            n_parameters += space.size
            fitted.append(design)
            estimates.append(estimate)

    diagnostics = _pooled([estimate.diagnostics for estimate in estimates])
    diagnostics |= {"n_persons": int(used.sum()), "n_parameters": n_parameters, "errors": sampling.name}
    diagnostics |= _criteria(diagnostics, estimate, data.weight)
    diagnostics |= {
        "data": fingerprint.hexdigest()[:16],
        "scales": shapes,
        "notes": notes + _weight_notes(survey, keep),
    }
    parameters = pd.concat([one.parameters for one in estimates], ignore_index=True)
    anchors = pd.concat([one.anchors for one in estimates], axis=1)
    fit = Fit(name, tuple(fitted), fences, parameters, survey.persons[["person"]], anchors, diagnostics, estimate.draws)

    budget.progress("scoring people")
    persons, plausible, screens = _scores(fit, survey, keep, analysis.plausible_values, analysis.seed)
    absent = [column for design in designs for trait in design.traits for column in (trait, f"{trait}_sd")]
    persons = persons.reindex(columns=list(dict.fromkeys([*persons, *absent])))
    if estimate.pointwise:
        persons = persons.join(pd.DataFrame(estimate.pointwise | {"weight": data.weight}, index=sample.rows))
    diagnostics = _for_json(diagnostics | {"seconds": budget.elapsed})
    return replace(fit, persons=persons, plausible_values=plausible, screens=screens, diagnostics=diagnostics)


def score(fit: Fit, survey: Survey) -> pd.DataFrame:
    """Score a survey's people with a fit's parameters and pause fences, without fitting again."""
    if not fit.converged:
        raise NotConvergedError(f"the fit of {fit.name} did not converge, so it scores nobody. Fit it again first.")
    for design in fit.designs:
        require_same_items(design, survey)
    return _scores(fit, survey, np.ones(len(survey), bool), 0, 0)[0]


def _scores(
    fit: Fit, survey: Survey, keep: np.ndarray, n_plausible: int, seed: int
) -> tuple[pd.DataFrame, pd.DataFrame | None, pd.DataFrame | None]:
    def by_design() -> Iterator[list[pd.DataFrame]]:
        for design in fit.designs:
            sample = _Sample.of(design, survey, fit.fences, keep, weighed=False)
            if not len(sample.rows):
                raise InputError(
                    f"nobody has answers to {design.scales[0]} and a group that the fit knows. Check both."
                )
            likelihood = (
                GridLikelihood(design, sample.data, fit.diagnostics["integration_nodes"])
                if design.model.by_scale
                else AdaptiveLikelihood(design, sample.data, sample.keys, radii_for(fit.diagnostics["n_persons"]))
            )
            tables = person_scores(design, likelihood, sample.data, fit.anchors, n_plausible, seed)
            yield [table.reindex(range(len(sample.rows))).set_axis(sample.rows) for table in tables]

    ids = survey.persons[["person"]].reset_index(drop=True)
    with precise_jax():
        scores, plausible, by_screen = (
            pd.concat([ids, *(table.reindex(ids.index) for table in tables)], axis=1)
            for tables in zip(*by_design(), strict=True)
        )
    screens = None
    if fit.designs[0].model.fading:
        screens = (
            by_screen.set_index("person").rename_axis(columns="screen").stack().dropna().reset_index(name="p_careless")
        )
    return scores, plausible if n_plausible else None, screens


def _require_people(design: Design, sample: _Sample) -> None:
    sizes = np.bincount(sample.data.group, minlength=len(design.groups))
    if len(sample.rows) < FEWEST_PEOPLE or sizes.min() == 0:
        where = f" in group {design.groups[sizes.argmin()]}" if len(sizes) > 1 else ""
        raise StudyError(
            f"scales.{design.scales[0]}: only {sizes.min()} people{where} have answers and a weight above zero. "
            "Check the weights, or leave them out with `keep` under [persons]."
        )


def _pooled(by_design: list[dict[str, Any]]) -> dict[str, Any]:
    """Scales fitted one by one: their log likelihoods add, and the worst of each diagnostic stands for all."""
    combine: dict[str, Any] = {"converged": all, "log_likelihood": sum}
    return {"min_ess": None} | {key: combine.get(key, max)(one[key] for one in by_design) for key in by_design[0]}


def _criteria(diagnostics: dict[str, Any], estimate: Estimate, weights: np.ndarray) -> dict[str, float]:
    """All on the deviance scale: lower is better."""
    if diagnostics["method"] != "ml":
        return {name.removeprefix("elpd_"): -2 * values @ weights for name, values in estimate.pointwise.items()}
    n = diagnostics["n_persons"]
    penalties = {"aic": 2, "bic": math.log(n), "sabic": math.log((n + 2) / 24), "hq": 2 * math.log(math.log(n))}
    deviance = -2 * diagnostics["log_likelihood"]
    return {name: deviance + penalty * diagnostics["n_parameters"] for name, penalty in penalties.items()}


def _weight_notes(survey: Survey, keep: np.ndarray) -> list[str]:
    unweighted = int((keep & ~(survey.persons["weight"] > 0)).sum()) if "weight" in survey.persons else 0
    return [f"{unweighted} people have no weight above zero: they are scored, but not fitted."] * bool(unweighted)


def _for_json(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _for_json(inner) for key, inner in value.items()}
    value = value.item() if isinstance(value, np.generic) else value
    return None if isinstance(value, float) and not math.isfinite(value) else value
