"""Machines of the user's, from settings to tables."""

import pandas as pd
import pytest

from etl.logs import log, rows_of, settings, tables
from heedful.errors import StudyError
from heedful.etl import describe_machines, study_machines
from heedful.study import Study, parse_settings
from heedful_fsm import Machine, Range, Transition

ZOOM = {
    "start": "far",
    "transitions": [
        {"from": "far", "on": "zoom", "when": {"level": {"min": 2}}, "to": "near"},
        {"from": "near", "on": "zoom", "unless": {"level": {"min": 2}}, "to": "far"},
    ],
}
EVENTS = log("zoom 10, zoom 12, zoom 12, hover 15, zoom 19, zoom 20").assign(level=["1", "2,5", "3", None, "0", "4"])


def test_states_transitions_and_labelled_events():
    result = tables(EVENTS, scales={}, machines={"zoom": ZOOM | {"label_events": True}})
    own = result.machines["zoom"]
    assert rows_of(own["states"], ["state"], ["visits", "seconds", "ends_here"]) == {
        ("far",): (2, 3, False),
        ("near",): (2, 7, True),
    }
    assert rows_of(own["transitions"], ["source", "target"], ["count"]) == {
        ("far", "near"): (2,),
        ("near", "far"): (1,),
    }
    assert own["events"]["state"].tolist() == ["far", "near", "near", "near", "far", "near"]
    assert own["events"]["seconds"].tolist() == [0, 2, 2, 5, 9, 10]
    assert (result.counts["used"], result.counts["unmapped_events"]) == (5, {"hover": 1})
    assert result.counts["transitions"]["zoom"] == {"far": {"near": 2}, "near": {"far": 1}}


def test_a_machine_written_in_python_is_the_same_machine():
    near = {"level": Range(min=2)}
    machine = Machine("far", [Transition("far", "near", "zoom", near), Transition("near", "far", "zoom", unless=near)])
    machines = tables(EVENTS, scales={}, machines={"python": machine, "file": ZOOM}).machines
    assert machines["python"].keys() == {"states", "transitions"}
    pd.testing.assert_frame_equal(machines["python"]["states"], machines["file"]["states"])


def test_on_a_screen_clock_no_time_passes_at_a_restart():
    machine = Machine("early", [Transition("early", "late", when={"item": "Q2"})], final="late")
    result = tables("open A 0, Q1=1 5, close 6, open B 0, Q2=1 4", input={"clock": "screen"}, machines={"m": machine})
    assert result.machines["m"]["states"]["seconds"][0] == 10


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"machines": {"m": ZOOM | {"start": "faar"}}}, "machines.m: .*unreachable"),
        ({"machines": {"m": ZOOM | {"transitions": [{"form": "a", "to": "b"}]}}}, "Did you mean 'from'"),
        (
            {"machines": {"m": {"start": "a", "transitions": [{"from": "a", "to": "a", "when": {"x": {"mn": 1}}}]}}},
            "'min'",
        ),
        ({"machines": {"../m": ZOOM}}, "becomes a folder"),
        ({"machines": {"m": ZOOM, "M": ZOOM}}, "has this name"),
        ({"machines": {"questionnaire": ZOOM}}, "has this name"),
        ({"machines": {"m": ZOOM}, "input": {"format": "wide"}}, "no events"),
        ({"machines": {"m": Machine("a", [Transition("a", "a", "zooom")], "a")}}, "machines.m: .*Did you mean 'zoom'"),
    ],
)
def test_wrong_machines_are_explained(changes, message):
    with pytest.raises(StudyError, match=message):
        tables(EVENTS, scales={}, **changes)


def test_the_description_covers_every_machine():
    study = parse_settings(Study, settings(machines={"zoom": ZOOM}, events={"answer": ["radio", "key"]}))
    assert list(study_machines(study)) == ["questionnaire", "zoom"]
    assert "answer: radio, key" in describe_machines(study)
    assert "far -> near on zoom when level is 2 or more" in describe_machines(study)
    assert parse_settings(Study, study.model_dump()) == study
