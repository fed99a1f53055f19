"""The rules of docs/item-times.md, one by one and against a plain loop."""

from random import Random

import pandas as pd
import pytest

from etl.logs import ITEMS, log, random_log, rows_of, seconds, tables
from etl.plain_loop import plain_tables

SCREEN = ["order", "visits", "seconds", "seconds_to_first_answer"]


def screens(result, columns=("visits", "seconds", "time_status")):
    return {screen: row for (screen,), row in rows_of(result.screens, ["screen"], columns).items()}


def test_the_worked_example():
    result = tables("open 0, Q1=2 9, Q3=1 12, Q2=4 14, Q3=2 15, close 16, open 40, Q4=3 45, Q2=3 47, close 48")
    assert rows_of(result.responses, ["item"], ["option", "order", "changes", "seconds", "time_status"]) == {
        ("Q1",): (2, 1, 0, None, "first_answer"),
        ("Q3",): (2, 2, 1, 4, "ok"),
        ("Q2",): (3, 3, 1, 4, "ok"),
        ("Q4",): (3, 4, 0, None, "first_answer"),
    }
    assert screens(result, SCREEN) == {"A": (1, 2, 24, 9)}
    assert result.counts["null_times"] == {"first_answer": 2}
    assert result.counts["transitions"]["questionnaire"] == {
        "away": {"reading": 2},
        "reading": {"answering": 2},
        "answering": {"answering": 4, "away": 2},
    }


@pytest.mark.parametrize(
    ("events", "expected"),
    [
        pytest.param("open 0, Q1=1 5, Q2=1 7, Q1=2 10", {"Q1": "first_answer", "Q2": 2}, id="first, then changed"),
        pytest.param(
            "open 0, Q1=1 5, Q2=1 7, open 20, Q2=2 29", {"Q1": "first_answer", "Q2": 2}, id="change on return"
        ),
        pytest.param("open 0, Q1=1 5, Q1=2 7, close 9", {"Q1": 7}, id="one item"),
        pytest.param("open 0, open 4, Q1=1 5, close 9", {"Q1": 1}, id="two opens"),
        pytest.param("Q1=1 5, close 9", {"Q1": "no_open"}, id="one item, no open"),
        pytest.param("open 0, Q1=1 5, Q2=1 5, Q3=1 6", {"Q1": "first_answer", "Q2": "not_positive", "Q3": 1}, id="tie"),
        pytest.param("open 0, age=40 5, Q2=1 8", {"age": "first_answer", "Q2": 3}, id="outside the study"),
        pytest.param("open 0, Q1=9 5, Q2=1 8, Q3=7 9, Q4=1 13", {"Q2": 3, "Q4": 4}, id="missing and rejected"),
        pytest.param("open 0, Q1=1 5, Q2=1 8, clear Q1 9, Q3=1 13", {"Q2": 3, "Q3": 4}, id="cleared"),
        pytest.param("open 0, Q1=9 5, Q2=1 8, clear Q2 9, Q2=3 13", {"Q2": 8}, id="cleared and answered again"),
        pytest.param("open 0, Q1=9 5, hover 6, Q2=1 8", {"Q2": 3}, id="other events end no interval"),
        pytest.param(
            "Q1=1 A 5, Q2=1 8, Q3=1 B 20, Q4=1 22",
            {"Q1": "first_answer", "Q2": 3, "Q3": "first_answer", "Q4": 2},
            id="answers only",
        ),
    ],
)
def test_item_times(events, expected):
    assert seconds(tables(events)) == expected


def test_a_screen_holds_what_anyone_answered_unless_declared():
    alone, other = log("open 0, Q1=1 5, close 6"), log("open 0, Q2=9 5, close 6", "bob")
    assert seconds(tables(pd.concat([alone, other]))) == {"Q1": "first_answer"}
    assert seconds(tables(alone, screens={"A": {"items": ["Q1", "Q2"]}})) == {"Q1": "first_answer"}
    assert seconds(tables(pd.concat([alone, other]), screens={"A": {"items": ["Q1"]}})) == {"Q1": 5}


def test_choosing_the_same_option_again_is_no_change():
    result = tables("open 0, Q1=2 1, Q1=2.0 2, Q1=3 3, clear Q1 4, Q1=3 5")
    assert result.responses[["option", "changes", "seconds"]].to_numpy().tolist() == [[3, 2, 5]]


def test_a_missing_close_ends_at_the_next_open_or_is_unknown():
    result = tables(
        "open A 0, Q1=1 5, open B 8, close A 8, Q2=1 B 10, close B 11, open C 12, Q3=1 13, Q4=1 D 20, close 21"
    )
    assert screens(result) == {
        "A": (1, 8, "ok"),
        "B": (1, 3, "ok"),
        "C": (1, None, "no_close"),
        "D": (1, None, "no_open"),
    }


def test_a_clock_that_runs_backward_gives_null_and_is_never_clipped():
    events = log("open 0, Q1=1 5, Q2=1 9, Q3=1 7, Q4=1 10, Q2=2 8").assign(step=range(6)).iloc[::-1]
    result = tables(events, columns={"sequence": "step"})
    assert seconds(result) == {"Q1": "first_answer", "Q2": "not_positive", "Q3": "not_positive", "Q4": 3}


@pytest.mark.parametrize("copies", [1, 2])
@pytest.mark.parametrize("answers_name_the_screen", [True, False])
def test_a_screen_clock_with_a_return(copies, answers_name_the_screen):
    events = log("open B 0, Q1=1 5, Q2=1 7, close 8, open A 0, Q3=1 4, close 6, open B 0, Q1=3 1, Q2=2 2, close 3")
    if not answers_name_the_screen:
        events.loc[events["event"] == "answer", "screen"] = None
    result = tables(pd.concat([events] * copies), input={"clock": "screen"})
    assert seconds(result) == {"Q1": "first_answer", "Q2": 3, "Q3": 4}
    assert result.responses["option"].tolist() == [3, 2, 1]
    assert screens(result, SCREEN) == {"B": (1, 2, 11, 5), "A": (2, 1, 6, 4)}
    assert result.counts["duplicates"] == len(events) * (copies - 1)


def test_a_screen_clock_needs_no_row_order_for_single_visits():
    events = log("open B 0, Q1=1 5, Q2=1 7, close 8, open A 0, Q3=1 4, close 6")
    for seed in range(5):
        result = tables(pd.concat([events, events]).sample(frac=1, random_state=seed), input={"clock": "screen"})
        assert seconds(result) == {"Q1": "first_answer", "Q2": 2, "Q3": 4}
        assert screens(result) == {"B": (1, 8, "ok"), "A": (1, 6, "ok")}


def test_a_screen_clock_cannot_end_a_visit_at_the_next_open():
    result = tables("open A 0, Q1=1 5, open B 0, Q2=1 4, close 6", input={"clock": "screen"})
    assert screens(result) == {"A": (1, None, "no_close"), "B": (1, 6, "ok")}


@pytest.mark.parametrize("seed", range(60))
def test_the_fast_path_equals_a_plain_loop(seed):
    random, sequence = Random(seed), seed % 3 == 0
    events = random_log(random, [f"p{number}" for number in range(random.randint(1, 25))], sequence)
    declared = {"C": ["Q4", "Q5"], "B": ["Q3"]} if seed % 4 == 0 else {}
    result = tables(
        pd.DataFrame(events),
        columns={"sequence": "sequence"} if sequence else {},
        screens={name: {"items": items} for name, items in declared.items()},
    )
    responses, visits, counts = plain_tables(events, dict.fromkeys(ITEMS, tuple("1234")), (None, "9"), declared)

    columns = ["screen", "value", "option", "order", "changes", "seconds"]
    assert rows_of(result.responses, ["person", "item"], columns) == responses
    assert rows_of(result.screens, ["person", "screen"], SCREEN) == visits
    for table in (result.responses, result.screens):
        assert (table["seconds"].isna() == (table["time_status"] != "ok")).all()
    assert result.counts["duplicates"] == counts["duplicates"]
    assert result.counts["ignored"] == counts["duplicates"] + counts["unmapped"]
    assert result.counts["rejected"] == len(result.rejected) == counts["rejected"]
    assert sum(result.counts[fate] for fate in ("used", "ignored", "rejected")) == result.counts["input"] == len(events)
