"""Schoenmakers et al.'s study: the bias in a group's mean and variance when the wrong model corrects for ERS."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from heedful.errors import NotConvergedError
from heedful.fit import Fit
from heedful.replication import published
from heedful.replication.experiment import Condition, Experiment, Tables
from heedful.replication.outcome import outcome
from heedful.replication.published import ERS_FACTORS, ERS_MODELS
from heedful.replication.rules import all_converge, every, full_size, rule_table
from heedful.replication.summaries import of_items, performance, side_by_side
from heedful.simulation import Simulated, simulate

SLOPE = 1.5
STYLE = "ers[s1]"
TARGETS = {"mean": "mean[s1,focal]", "variance": "variance[s1,focal]"}
CRITERIA = ("aic", "bic", "sabic", "hq")
SCORES = ("score_bias", "score_bias_low_ers", "score_bias_high_ers", "score_rmse")
CELL = [*ERS_FACTORS, "model"]


@dataclass(frozen=True)
class ErsBias(Experiment):
    """`people` is the size of each group."""

    name, replications, people = "ers-bias", 100, 1000
    conditions = published.ERS_CONDITIONS

    def needs_calibration(self, condition: Condition) -> bool:
        return bool(condition["generating"] == "irtree")

    def calibrate(self, condition: Condition) -> pd.DataFrame:
        """The tree's item parameters that come nearest to the MNRM's in this condition."""
        from heedful.fitting import fit_model  # only workers need JAX

        seed = self.seed_for(condition, 0)
        data = draw({**condition, "generating": "mnrm"}, self.settings.tree_people, seed)
        fit = fit_model(data.survey, "irtree", self.analysis(seed, reference_group="reference"))
        if not fit.converged:
            raise NotConvergedError("the fit that gives the tree's true values did not converge. Raise --time-limit.")
        return fit.parameters[of_items(fit.parameters)]

    def trial(self, condition: Condition, seed: int, calibration: Mapping[str, float]) -> Iterator[pd.DataFrame]:
        data = draw(condition, self.settings.people, seed, calibration)
        analysis, truth = self.analysis(seed, reference_group="reference"), data.truth[list(TARGETS.values())]
        for model in ERS_MODELS:
            yield outcome(data.survey, model, analysis, truth, partial(_measures, data.persons))

    def summarise(self, results: pd.DataFrame) -> Tables:
        table = performance(results, CELL)
        biases = {f"{of}_{what}": (name, what) for of, name in TARGETS.items() for what in ("bias", "mcse")}
        summary = judged(side_by_side(table, CELL, biases).merge(published.ers_bias()))
        scores = {f"{name}{end}": (name, what) for name in SCORES for end, what in (("", "mean"), ("_mcse", "mcse"))}
        rules = rule_table(
            full_size(self, results),
            all_converge(results),
            every("each mean bias is within 0.03 + 3 errors of the paper's", summary["mean_met"]),
            every("each variance bias is within 0.04 + 10% + 3 errors of the paper's", summary["variance_met"]),
        )
        return {
            "summary": summary,
            "criteria": picks(results),
            "scores": side_by_side(table, CELL, scores),
            "rules": rules,
        }


def draw(condition: Condition, people: int, seed: int, tree_items: Mapping[str, float] | None = None) -> Simulated:
    model = condition["generating"]
    truth = dict(tree_items or {}) if model == "irtree" else _divide_by_total_items(condition)
    truth |= {"style_slope": SLOPE} if model == "mnrm" else {}
    truth |= {} if model == "gpcm" else {f"mean[{STYLE},focal]": condition["ers_difference"]}
    return simulate({"reference": people, "focal": people}, [condition["items"]], model=model, truth=truth, seed=seed)


def _divide_by_total_items(condition: Condition) -> dict[str, float]:
    truth = {"discrimination": SLOPE}
    for item, shift in enumerate(np.linspace(-0.5, 0.5, condition["items"]), 1):
        thresholds = condition["middle_threshold"] + shift + np.array([-1, 0, 1])
        for family, values in (("threshold", thresholds), ("intercept", -SLOPE * thresholds.cumsum())):
            truth |= {f"{family}[s1_{item},{step}]": value for step, value in enumerate(values, 1)}
    return truth


def _measures(persons: pd.DataFrame, fit: Fit) -> dict[str, float]:
    error = fit.persons["s1"] - persons["s1"]
    focal, style = error[persons["group"] == "focal"], persons.reindex(columns=[STYLE])[STYLE]
    scores = focal.mean(), error[style < -1].mean(), error[style > 1].mean(), np.sqrt((error**2).mean())
    return dict(zip(SCORES, scores, strict=True)) | {name: fit.diagnostics[name] for name in CRITERIA}


def judged(summary: pd.DataFrame) -> pd.DataFrame:
    """Each bias gets its tolerance and verdict. With one replication there is no error, and the rule is not met."""
    allowed = {"mean": 0.03, "variance": 0.04 + 0.1 * summary["variance_published"].abs()}
    blocks = []
    for of, margin in allowed.items():
        own = summary[[f"{of}_bias", f"{of}_mcse", f"{of}_published"]]
        bias, error, printed = (own[column] for column in own)
        tolerance = margin + 3 * error
        blocks.append(own.assign(**{f"{of}_tolerance": tolerance, f"{of}_met": (bias - printed).abs() <= tolerance}))
    return pd.concat([summary.loc[:, ~summary.columns.str.startswith(tuple(allowed))], *blocks], axis=1)


def picks(results: pd.DataFrame) -> pd.DataFrame:
    """How often each criterion is lowest for the generating model, in data sets where all three fits converged."""
    rows = []
    for levels, cell in results.groupby(ERS_FACTORS, sort=False):
        row = dict(zip(ERS_FACTORS, levels, strict=True)) | {"data_sets": cell["replication"].nunique()}
        for name in CRITERIA:
            values = cell[cell["name"] == name].pivot(index="replication", columns="model", values="estimate")
            values = values.reindex(columns=ERS_MODELS).dropna()
            picked = (values[row["generating"]] == values.min(axis=1)).astype(float)
            row |= {"compared": len(picked), name: picked.mean(), f"{name}_mcse": picked.sem(ddof=0)}
        rows.append(row)
    return pd.DataFrame(rows)
