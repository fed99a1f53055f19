"""A survey's people as the arrays that the parts read."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from heedful.models.design import Array, Design
from heedful.models.timing import clock_rows
from heedful.pauses import without_pauses
from heedful.survey import Survey

OTHER_GROUPS = "(other)"


class Observed(NamedTuple):
    """The last axis of every array is the person."""

    option: Array  # [item]: from 0, in the scale's direction; -1 for no answer
    chosen_counts: Array  # how often each option was chosen, for each number of options in turn
    log_time: Array  # [item or screen]: log seconds per item; 0 where there is none
    timed: Array  # [item or screen]: 1 where there is a time that is no pause
    log_fence: Array  # [item or screen]
    group: Array  # place in the design's groups; -1 for none of them
    weight: Array

    def take(self, rows: np.ndarray) -> "Observed":
        return Observed(*(array[..., rows] for array in self))

    @property
    def informative(self) -> np.ndarray:
        """The people about whom the model can say anything."""
        return ((self.option >= 0).any(axis=0) | self.timed.any(axis=0)) & (self.group >= 0)


def clock_seconds(design: Design, survey: Survey) -> np.ndarray:
    """[person, clock]: the seconds of each timed item or screen."""
    if design.times == "screen":
        names, seconds = list(survey.screens), survey.screen_seconds
    else:
        names, seconds = [item.name for item in survey.items], survey.seconds
    found = np.full((len(survey), len(design.clocks)), np.nan, np.float32)
    for column, clock in enumerate(design.clocks):
        if seconds is not None and clock.name in names:
            found[:, column] = seconds[:, names.index(clock.name)]
    return np.where((found > 0) & np.isfinite(found), found, np.nan)


def chosen_options(design: Design, survey: Survey) -> np.ndarray:
    """[person, item]: the survey's options for the design's items."""
    names = [item.name for item in survey.items]
    return survey.options[:, [names.index(item.name) for item in design.items]]


def group_numbers(design: Design, survey: Survey) -> np.ndarray:
    if design.groups == ("",):
        return np.zeros(len(survey), np.int32)
    numbers = pd.Index(design.groups).get_indexer(survey.persons.get("group", pd.Series([None] * len(survey))))
    if OTHER_GROUPS in design.groups:
        numbers[numbers < 0] = design.groups.index(OTHER_GROUPS)
    return numbers.astype(np.int32)


def observe(design: Design, survey: Survey, fences: np.ndarray) -> Observed:
    """`fences` gives each clock's pause fence in seconds, and counts only if the design is truncated."""
    chosen = chosen_options(design, survey).T.astype(np.int8) - 1
    counts = design.option_counts[:, None]
    mirrored = design.reversed_items[:, None] & (chosen >= 0)
    tallies = [(chosen[counts[:, 0] == n] == k).sum(axis=0) for n in design.distinct_option_counts for k in range(n)]

    seconds, sizes = clock_seconds(design, survey), np.array([clock.size for clock in design.clocks], np.float32)
    log_time = np.log((without_pauses(seconds, fences) if design.truncated else seconds) / sizes).T
    rows = clock_rows(design).astype(np.float32) if design.times else np.zeros((0, 0), np.float32)
    log_fence = (rows @ np.log(fences / sizes)).astype(np.float32)
    weight = survey.persons["weight"].fillna(0).to_numpy(float) if "weight" in survey.persons else np.ones(len(survey))
    return Observed(
        option=np.where(mirrored, counts - 1 - chosen, chosen).astype(np.int8),
        chosen_counts=np.array(tallies, np.float32),
        log_time=rows @ np.nan_to_num(log_time),
        timed=rows @ np.isfinite(log_time),
        log_fence=np.broadcast_to(log_fence[:, None], (len(rows), len(survey))),
        group=group_numbers(design, survey),
        weight=weight,
    )
