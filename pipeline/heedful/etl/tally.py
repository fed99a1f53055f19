"""Counts that add over people, so that a rescan of a few people can correct the totals."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from heedful.etl.rows import Rows, Text
from heedful.study import Study

Tally = Counter[tuple[str, ...]]


@dataclass(frozen=True)
class Scanned:
    """Tables by their path under the output folder, each in the order of its person codes.

    taken_for_one_item: the screens that were timed as if they held one item, on these people's evidence alone.
    """

    tables: dict[str, Rows]
    tally: Tally
    taken_for_one_item: frozenset[str] = field(default_factory=frozenset)


def count_names(tally: Tally, topic: str, column: Text) -> None:
    tally.update({(topic, name): count for name, count in column.tally().items()})


def count_answers(tally: Tally, screen: Text, item: Text) -> None:
    """Count which items were answered on which screens."""
    width = len(item.names)
    key = screen.codes.astype(np.intp) * width + item.codes
    if len(screen.names) * width <= 4 * len(key):
        counts = np.bincount(key)
        keys, counts = np.flatnonzero(counts), counts[counts > 0]
    else:
        keys, counts = np.unique(key, return_counts=True)
    screens, items = screen.names.to_pylist(), item.names.to_pylist()
    for pair, count in zip(keys.tolist(), counts.tolist(), strict=True):
        tally["answers", screens[pair // width], items[pair % width]] += count


def under(tally: Tally, topic: str) -> dict[str, int]:
    """The counts on one topic, by the last part of their key, largest first."""
    found: Counter[str] = Counter()
    for key, count in sorted(tally.items()):
        if key[0] == topic and count:
            found[key[-1]] += count
    return dict(found.most_common())


def screen_items(study: Study, tally: Tally) -> dict[str, tuple[str, ...]]:
    """The items that each screen holds: those declared, else all that anyone answered on it."""
    found: dict[str, tuple[str, ...]] = {}
    for _, screen, item in sorted(key for key, count in tally.items() if key[0] == "answers" and count):
        found[screen] = (*found.get(screen, ()), item)
    declared = {name: screen.items for name, screen in study.screens.items() if screen.items}
    return declared | {screen: items for screen, items in found.items() if screen not in declared}


def crowded_screens(study: Study, tally: Tally) -> frozenset[str]:
    return frozenset(screen for screen, items in screen_items(study, tally).items() if len(items) > 1)
