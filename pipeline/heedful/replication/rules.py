"""The rules by which a study is judged, as rows of a table."""

from typing import NamedTuple

import pandas as pd

from heedful.replication.experiment import Experiment


class Rule(NamedTuple):
    """`met` is None where the run gives no way to tell."""

    rule: str
    found: str
    met: bool | None


def rule_table(*rules: Rule) -> pd.DataFrame:
    return pd.DataFrame(rules).astype({"met": "boolean"})


def every(rule: str, met: pd.Series) -> Rule:
    return Rule(rule, f"{met.sum()} of {len(met)}", bool(met.all()))


def full_size(experiment: Experiment, results: pd.DataFrame) -> Rule:
    counts = results.groupby("condition")["replication"].nunique()
    conditions, people = len(experiment.conditions), experiment.settings.people
    fewest = int(counts.min()) if len(counts) == conditions else 0
    return Rule(
        f"at least {experiment.replications} data sets in every condition, with people = {experiment.people}",
        f"{counts.min()} in {len(counts)} of {conditions} conditions, with people = {people}",
        fewest >= experiment.replications and people == experiment.people,
    )


def all_converge(results: pd.DataFrame) -> Rule:
    fits = results.drop_duplicates(["condition", "replication", "model"])
    return every("every fit converges", fits["status"] == "converged")
