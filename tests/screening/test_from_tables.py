"""Screening what the ETL produces, where order and keys come from the study's settings."""

from itertools import groupby

import numpy as np
import pandas as pd
import pytest

from heedful.etl import rebuild
from heedful.screening import screen

ITEMS = list("abcde")


def test_a_scale_stored_reversed_gives_the_long_string_seen_on_screen(shared):
    folder = shared / "data/grid-clicks-sciops"
    answers = pd.read_csv(folder / "answers.csv.gz").query("page == 'artistic'")
    items = [f"artistic_q0{number}" for number in range(1, 7)]
    mirrored = [items[2], items[4], items[5]]
    tables = rebuild(
        answers,
        input={"format": "long"},
        columns={"person": "subject", "position": "row_position"},
        scales={"artistic": {"items": items, "options": range(7), "stored_reversed": mirrored}},
        checks={"artistic_q07": {"passes": [3]}},
    )
    indices = screen(tables.survey()).indices.set_index("person")

    answers["column"] = answers["value"].mask(answers["item"].isin(mirrored), 6 - answers["value"])
    recorded = pd.read_csv(folder / "surveys.csv.gz", index_col="subject")["artistic_sl"].sort_index()
    commonest = answers.groupby("subject")["column"].agg(lambda columns: columns.value_counts().max() / 7)
    np.testing.assert_allclose(commonest, recorded, atol=5e-4)  # the browser saw these same columns
    rows = answers[answers["item"].isin(items)].sort_values("row_position").groupby("subject")
    runs = rows[["column", "value"]].agg(lambda row: max(len(list(run)) for _, run in groupby(row)))
    assert (indices["long_string"] == runs["column"]).all()
    assert (runs["column"] != runs["value"]).any()
    failed = pd.read_csv(folder / "metrics.csv.gz", index_col="subject")["infreq_artistic"]
    assert (indices["failed_checks"][failed.index] == failed).all()


@pytest.mark.parametrize(
    ("answers", "positions", "longest"),
    [
        ([2, 2, 2, 2, 1], [1, 2, 4, 5, 3], 2),
        ([2, 2, 2, 2, None], [1, 2, 4, 5, 3], 2),
        ([2, 2, 2, None, None], [1, 3, 5, 2, 4], 1),
        ([2, 2, 2, None, None], [10, 20, 30, 40, 50], 3),
        ([2, 2, 2, 2, None], [1, 2, 4, 5, None], 2),
    ],
)
def test_a_skipped_item_ends_a_run_where_it_was_shown(answers, positions, longest):
    row = dict(zip(ITEMS + [f"{item}_at" for item in ITEMS], answers + positions, strict=True))
    tables = rebuild(
        pd.DataFrame([row], dtype="Int64"),
        input={"format": "wide"},
        columns={"position": "{item}_at"},
        scales={"s": {"items": ITEMS, "options": [1, 2]}},
    )
    assert screen(tables.survey()).indices["long_string"].tolist() == [longest]


def test_a_run_follows_the_screens_order():
    tables = rebuild(
        pd.DataFrame([[1, 2, 1, 2, 1]], columns=ITEMS),
        input={"format": "wide"},
        scales={"s": {"items": ITEMS, "options": [1, 2]}},
        screens={"first": {"items": list("bac")}, "second": {"items": list("ed")}},
    )
    assert screen(tables.survey()).indices["long_string"].tolist() == [3]


def test_a_two_day_break_in_a_log_is_a_pause():
    log = pd.DataFrame({"person": "p", "screen": "s", "event": ["open", *["answer"] * 3], "time": [0, 0, 5, 172_805]})
    log = log.assign(item=[None, *"abc"], value=[None, "1", "2", "1"])
    tables = rebuild(log, input={"time_unit": "s"}, scales={"s": {"items": list("abc"), "options": [1, 2]}})
    assert screen(tables.survey()).indices["time_per_item"].tolist() == [5]
