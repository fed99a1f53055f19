"""The compiled scan and its summaries, against a machine stepped by hand."""

from collections import Counter, defaultdict
from random import Random

import numpy as np
import pytest

from heedful_fsm import Machine, Range, Transition
from heedful_fsm.scan import label
from heedful_fsm.summaries import state_visits, transition_counts

MACHINE = Machine(
    "off",
    [
        Transition("off", "low", on="start"),
        Transition(["low", "high"], "high", on="set", when={"level": Range(min=5)}, unless={"mode": "locked"}),
        Transition("high", "low", on="set", unless={"level": Range(min=5)}),
        Transition("*", "off", on=["stop", "fail"]),
    ],
)
TEXTS = {"event": ["start", "set", "stop", "fail", "noise"], "level": ["1", "5", "7.5", ""], "mode": ["locked", ""]}


def step(state, event, level, mode):
    high = level in ("5", "7.5")
    if event in ("stop", "fail"):
        return "off"
    if (state, event) == ("off", "start") or ((state, event) == ("high", "set") and not high):
        return "low"
    return "high" if state != "off" and event == "set" and high and mode != "locked" else None


@pytest.mark.parametrize("seed", range(20))
def test_the_scan_equals_stepping_by_hand(seed):
    random, size = Random(seed), seed * 15
    person = np.sort(np.array(random.choices(range(8), k=size), int))
    time = np.cumsum(np.array(random.choices([-2, 0, 1, 3, 9, 9], k=size), int))
    codes = {name: np.array(random.choices(range(len(texts)), k=size), int) for name, texts in TEXTS.items()}

    after, moves, stays = [], Counter(), defaultdict(list)
    for who in np.unique(person):
        rows = np.flatnonzero(person == who)
        state, entered = "off", time[rows[0]]
        for row in rows:
            if target := step(state, *(TEXTS[name][codes[name][row]] for name in TEXTS)):
                moves[who, state, target] += 1
                if target != state:
                    stays[who, state].append(time[row] - entered)
                    state, entered = target, time[row]
            after.append(state)
        stays[who, state].append(None)

    labels, names = label(MACHINE, person, {name: (codes[name], TEXTS[name]) for name in TEXTS}), MACHINE.states
    assert [names[state] for state in labels.after] == after
    counted = zip(*transition_counts(labels, person, 3).values(), strict=True)
    assert {(who, names[source], names[target]): count for who, source, target, count in counted} == moves
    visited = list(zip(*state_visits(labels, person, time, 3).values(), strict=True))
    assert len(visited) == len(stays)
    for who, state, visits, duration, ends_here in visited:
        own = stays[who, names[state]]
        finished = [stay for stay in own if stay is not None]
        assert (visits, ends_here) == (len(own), None in own)
        np.testing.assert_equal(duration, sum(finished) if finished and min(finished) >= 0 else np.nan)
