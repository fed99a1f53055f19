"""Ulitzsch et al.'s parameter recovery study."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial

import pandas as pd

from heedful.fit import Fit
from heedful.replication import published
from heedful.replication.experiment import Condition, Experiment, Tables
from heedful.replication.outcome import STATUSES, outcome
from heedful.replication.rules import Rule, all_converge, every, full_size, rule_table
from heedful.replication.summaries import cpu_seconds, performance
from heedful.simulation import simulate

SCALES = (4, 4)
BASELINE_FITS = 5
MEDIANS = ["name", "truth", "median", "median_mcse", "q1", "q3"]


@dataclass(frozen=True)
class Recovery(Experiment):
    """`baseline_seconds` is the CPU time of one plain NUTS fit of this size, measured on the same machine."""

    name, replications, people = "recovery", 100, 500

    baseline_seconds: float | None = None

    def trial(self, condition: Condition, seed: int, calibration: Mapping[str, float]) -> Iterator[pd.DataFrame]:
        data = simulate(self.settings.people, SCALES, patterns=("random", "straight", "diagonal"), seed=seed)
        analysis = self.analysis(seed, pauses="keep")
        yield outcome(data.survey, "joint", analysis, data.truth, partial(correlations_with, data.truth))

    def summarise(self, results: pd.DataFrame) -> Tables:
        parameters = performance(results, ["model"])
        summary = published.recovery().merge(parameters, how="left")
        summary["met"] = agrees(summary)
        printed = {correlation_name(family): value for family, value in published.CORRELATIONS_WITH_TRUTH.items()}
        correlations = pd.DataFrame(printed.items(), columns=["name", "published"])
        medians = every("each median is within the paper's quartiles, or as close to the truth", summary["met"])
        return {
            "summary": summary[[*MEDIANS, "published", "published_q1", "published_q3", "met", *STATUSES]],
            "correlations": correlations.merge(parameters, how="left")[["name", "median", "median_mcse", "published"]],
            "parameters": parameters,
            "rules": rule_table(full_size(self, results), all_converge(results), medians, self._cost(results)),
        }

    def _cost(self, results: pd.DataFrame) -> Rule:
        rule = f"{self.replications} data sets cost less CPU time than {BASELINE_FITS} plain NUTS fits"
        cost = cpu_seconds(results) * self.replications / results["replication"].nunique()
        found = f"{cost:,.0f} s per {self.replications}"
        if self.baseline_seconds is None:
            return Rule(rule, f"{found}; give --baseline-seconds", None)
        allowed = BASELINE_FITS * self.baseline_seconds
        return Rule(rule, f"{found}, against {allowed:,.0f} s", cost < allowed)


def agrees(summary: pd.DataFrame) -> pd.Series:
    """In whole hundredths, so that a tie is not lost to floating point."""
    ours, truth, theirs, low, high = (
        (summary[column] * 100).round() for column in ("median", "truth", "published", "published_q1", "published_q3")
    )
    return ours.between(low, high) | ((ours - truth).abs() <= (theirs - truth).abs())


def correlation_name(family: str) -> str:
    return f"correlation_with_truth[{family}]"


def correlations_with(truth: pd.Series, fit: Fit) -> dict[str, float]:
    """The paper's time offsets are the intensities less one constant, so they have the same correlation."""
    families = {family: truth[truth.index.str.startswith(f"{family}[")] for family in published.CORRELATIONS_WITH_TRUTH}
    return {correlation_name(family): true.corr(fit.estimates) for family, true in families.items() if len(true)}
