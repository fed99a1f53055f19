"""Run a set of hurdles, each on the survivors of the one before."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from heedful.screening.indices import RELATIVE
from heedful.screening.indices.sameness import FEWEST_ANSWERS
from heedful.screening.sample import Sample
from heedful.screening.score import Scores
from heedful.study.screening import Hurdle, HurdleSet


@dataclass(frozen=True)
class Outcome:
    """Per person: the hurdle that stopped them or -1, their value there, and a bit for each that could not judge."""

    hurdle_set: HurdleSet
    stopped_by: np.ndarray
    stopped_at: np.ndarray
    unjudged: np.ndarray
    distance_samples: list[Sample] = field(default_factory=list)  # those that met a Mahalanobis hurdle

    def unjudged_at(self, step: int) -> int:
        return int(np.count_nonzero(self.unjudged >> step & 1))

    def columns(self, name: str) -> dict[str, object]:
        labels, stopped = self.hurdle_set.labels, self.stopped_by >= 0
        never_judged = ~stopped & (self.unjudged == 2 ** len(labels) - 1)
        codes, patterns = pd.factorize(self.unjudged, sort=True)
        texts = ["; ".join(label for bit, label in enumerate(labels) if pattern >> bit & 1) for pattern in patterns]
        unjudged = pd.Categorical.from_codes(codes, texts).set_categories(pd.Index(filter(None, texts), dtype=str))
        return {
            f"flag_{name}": pd.arrays.BooleanArray(stopped, never_judged),
            f"stopped_by_{name}": pd.Categorical.from_codes(self.stopped_by, labels),
            f"stopped_at_{name}": self.stopped_at,
            f"unjudged_{name}": unjudged,
        }

    def funnel(self, name: str) -> Iterator[dict[str, object]]:
        entered = len(self.stopped_by)
        for step, (hurdle, label) in enumerate(zip(self.hurdle_set.hurdles, self.hurdle_set.labels, strict=True)):
            stopped = int(np.count_nonzero(self.stopped_by == step))
            which = {"set": name, "step": step + 1, "hurdle": label, "rule": hurdle.rule, "cutoff": hurdle.cutoff}
            yield which | {"entered": entered, "stopped": stopped, "unjudged": self.unjudged_at(step)}
            entered -= stopped


def run_hurdles(hurdle_set: HurdleSet, everyone: Sample, scores: Scores) -> Outcome:
    """`scores` are everyone's, and are measured again where they depend on the sample."""
    n = len(everyone.rows)
    outcome = Outcome(hurdle_set, np.full(n, -1, np.int8), np.full(n, np.nan), np.zeros(n, np.int32))
    for sample in _groups(everyone) if hurdle_set.within_groups else [everyone]:
        for step, hurdle in enumerate(hurdle_set.hurdles):
            if not len(sample.rows):  # an estimate from nobody must not enter the reference
                break
            if hurdle.index in RELATIVE and not sample.is_everyone:
                own, rows = sample.measure([RELATIVE[hurdle.index]]), np.arange(len(sample.rows))
            else:
                own, rows = scores, sample.rows
            if hurdle.index == "mahalanobis":
                outcome.distance_samples.append(sample)
            suspicion = suspicion_by(hurdle, own)[rows]
            unjudged = np.isnan(suspicion)
            stopped = stops(hurdle, suspicion, sample) | (unjudged & (hurdle.unjudged == "stop"))
            outcome.unjudged[sample.rows[unjudged]] |= 1 << step
            outcome.stopped_by[sample.rows[stopped]] = step
            outcome.stopped_at[sample.rows[stopped]] = own[hurdle.index].values[rows[stopped]]
            sample = sample.after(str(hurdle), stopped)
    return outcome


def suspicion_by(hurdle: Hurdle, scores: Scores) -> np.ndarray:
    """The hurdle's index, turned so that it stops high values; NaN for those it cannot judge."""
    if hurdle.index == "mahalanobis" and hurdle.rule in ("quantile", "worst_share"):
        return -scores["mahalanobis_p"].values  # comparable between people who answered different numbers of items
    values = scores[hurdle.index].values
    if hurdle.index.startswith("long_string"):
        values = np.where(scores["answers"].values < FEWEST_ANSWERS, np.nan, values)
    return -values if hurdle.stops_low else values


def stops(hurdle: Hurdle, suspicion: np.ndarray, sample: Sample) -> np.ndarray:
    """Who is past the cut-off."""
    if hurdle.rule == "worst_share":
        if np.isnan(suspicion).all():  # no cut-off to keep for later people
            return np.zeros(len(suspicion), bool)
        limit = float(sample.recall(str(hurdle), lambda: {"limit": _limit(suspicion, hurdle.cutoff)})["limit"])
    elif hurdle.rule == "quantile":
        limit = hurdle.cutoff - 1
    else:
        limit = -hurdle.cutoff if hurdle.stops_low else hurdle.cutoff
    # Times are stored in single precision: 1.9 s and 2.1 s must average to 2 s, not to just under.
    margin = 2e-7 * abs(limit) or 1e-12
    return suspicion >= limit - margin if hurdle.rule in ("at_least", "at_most") else suspicion > limit + margin


def _limit(suspicion: np.ndarray, share: float) -> np.ndarray:
    """The value that at most this share of the judged exceed. Ties stay, so row order plays no part."""
    judged = np.sort(suspicion[~np.isnan(suspicion)])
    allowed = min(int(share * len(judged) + 1e-9), len(judged) - 1)
    return np.array(judged[-1 - allowed])


def _groups(everyone: Sample) -> Iterator[Sample]:
    """Each group's people. Those without a group form one of their own."""
    groups = everyone.survey.persons["group"].astype("string").fillna("")
    for group, rows in groups.groupby(groups).indices.items():
        yield replace(everyone, rows=rows, group=str(group))
