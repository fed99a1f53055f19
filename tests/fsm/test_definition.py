"""Unsound machines are refused, and sound ones are drawn."""

import io

import pytest

from heedful_fsm import Machine, MachineError, Range, Transition
from heedful_fsm.drawing import draw_machine


@pytest.mark.parametrize(
    ("moves", "final", "message"),
    [
        ([("a", "b"), ("c", "b")], "b", "'c' is unreachable"),
        ([("a", "b")], (), "'b' is a dead end"),
        ([("a", "b", "x"), ("a", "c", "y"), ("c", "d"), ("d", "c")], "b", "'c' is a dead end"),
        ([("a", "b")], ("b", "typo"), "'typo' is unreachable"),
        ([("a", "*")], (), "Name the state"),
        ([("a", "b", "x", {"n": Range(2, 1)})], "b", "No event can fire"),
    ],
)
def test_unsound_machines_are_refused(moves, final, message):
    with pytest.raises(MachineError, match=message):
        Machine("a", [Transition(*move) for move in moves], final)


@pytest.mark.parametrize(
    ("one", "other", "ambiguous"),
    [
        ({"on": "x"}, {"on": "y"}, False),
        ({"on": "x"}, {"on": ["y", "X"]}, True),
        ({"on": "x"}, {}, True),
        ({"when": {"n": 1}}, {"when": {"m": 2}}, True),
        ({"when": {"n": 1}}, {"when": {"n": "1.0"}}, True),
        ({"when": {"n": 1}}, {"unless": {"n": 1}}, False),
        ({"unless": {"n": 1}}, {"unless": {"n": 2}}, True),
        ({"when": {"n": Range(max=0.1)}}, {"when": {"n": Range(min=0.1)}}, True),
        ({"when": {"n": Range(max=0.1)}}, {"when": {"n": 0.1}}, True),
        ({"when": {"n": Range(max=1)}}, {"when": {"n": Range(min=1.5)}}, False),
        ({"when": {"n": Range(0, 5)}}, {"unless": {"n": Range(0, 4)}}, True),
        ({"when": {"n": Range(0, 4)}}, {"unless": {"n": Range(0, 5)}}, False),
    ],
)
def test_transitions_are_ambiguous_when_one_event_can_fire_both(one, other, ambiguous):
    moves = [Transition("a", "b", **one), Transition("*", "c", **other)]
    if ambiguous:
        with pytest.raises(MachineError, match="ambiguous"):
            Machine("a", moves, ("b", "c"))
    else:
        assert Machine("a", moves, ("b", "c")).states == ("a", "b", "c")


def test_the_drawing_shows_names_as_text_and_counts():
    machine = Machine("$\\a$", [Transition("$\\a$", "b_1", on="$x^$"), Transition("b_1", "b_1")], final="b_1")
    figure = draw_machine(machine, {"$\\a$": {"b_1": 1200}})
    figure.savefig(io.BytesIO(), format="svg")
    assert {text.get_text() for text in figure.axes[0].texts} == {
        "start",
        "$\\a$",
        "b_1",
        "$x^$\n1,200",
        "any event\n0",
    }
