"""How often 95% intervals hold the truth, on data drawn from the joint model itself."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import pandas as pd

from heedful.replication.experiment import Condition, Experiment, Tables
from heedful.replication.outcome import STATUSES, outcome
from heedful.replication.recovery import SCALES
from heedful.replication.rules import Rule, all_converge, every, full_size, rule_table
from heedful.replication.summaries import of_items, performance, scored
from heedful.simulation import simulate

OVERALL = (0.93, 0.97)
LEAST = 0.89


@dataclass(frozen=True)
class Coverage(Experiment):
    name, replications, people = "coverage", 200, 500

    def trial(self, condition: Condition, seed: int, calibration: Mapping[str, float]) -> Iterator[pd.DataFrame]:
        data = simulate(self.settings.people, SCALES, seed=seed)
        yield outcome(data.survey, "joint", self.analysis(seed), data.truth)

    def summarise(self, results: pd.DataFrame) -> Tables:
        parameters = performance(results, ["model"])
        structural = parameters[~of_items(parameters)]
        summary = structural[["name", "truth", "bias", "mcse", "coverage", "coverage_mcse", *STATUSES]]
        summary = summary.assign(met=summary["coverage"] >= LEAST)
        # One data set's intervals miss together, so the error comes from the spread between data sets.
        shares = scored(results).groupby("replication")["covered"].mean()
        overall = Rule(
            f"all intervals together cover {OVERALL[0]:.0%} to {OVERALL[1]:.0%} of the time",
            f"{shares.mean():.2%}, Monte Carlo error {shares.sem():.2%}",
            bool(OVERALL[0] <= shares.mean() <= OVERALL[1]),
        )
        each = every(f"each structural parameter is covered at least {LEAST:.0%} of the time", summary["met"])
        rules = rule_table(full_size(self, results), all_converge(results), overall, each)
        return {"summary": summary, "parameters": parameters, "rules": rules}
