"""Dirty answers, names and ids: the right result, or a message that says what to do."""

import pandas as pd
import pyarrow.parquet as pq
import pytest

from etl.logs import COLUMNS, SCALE, TABLES, deliver, log, published, rows_of, study_of, tables
from heedful.errors import InputError, StudyError
from heedful.etl import update_tables

VISIT = "open 0, Q1=1 5, Q2=2 6, Q3=3 7, Q4=4 8, close 9"


def options(values, **scale):
    events = pd.concat([log("open 0, Q1=x 5", f"p{at}").assign(value=value) for at, value in enumerate(values)])
    result = tables(events, scales={"main": {"items": ["Q1"], "options": [1, 2, 3, 4]} | scale})
    return result.responses["option"].tolist(), result.rejected["value"].tolist()


def test_a_number_matches_however_it_is_written():
    assert options(["2", "2.0", "2,0", " 2 ", "02", "+2"]) == ([2] * 6, [])


def test_labels_match_in_any_case():
    assert options(["AGREE", "disagree", "agre"], options=["Disagree", "Agree"]) == ([2, 1], ["agre"])


def test_a_stray_value_is_rejected_and_never_becomes_an_option():
    strays = ["0", "5", "2.5", "-2", "two", "2a", "inf", "nan?"]
    assert options(strays) == ([], strays)


def test_missing_codes_are_no_answer_and_a_scale_may_override_them():
    assert options(["9", "9.0", "NA", "", None]) == ([], [])
    assert options(["9", "8"], missing=[8]) == ([], ["9"])
    assert options(["9", "0"], options=[0, 5, 9], missing=[]) == ([3, 1], [])


def test_stored_reversed_answers_are_mirrored_back():
    assert options(["1", "2", "4"], stored_reversed=["Q1"]) == ([4, 3, 1], [])


@pytest.mark.parametrize("listed", [[1, "1.0"], [1, "9.0"], ["yes", "NA"]])
def test_options_that_cannot_be_told_apart_are_refused(listed):
    with pytest.raises(StudyError, match=r"scales\.main\.options"):
        options(["1"], options=listed)


def test_names_match_in_any_case():
    result = tables(log(VISIT).map(lambda cell: cell.swapcase() if isinstance(cell, str) else cell), screens={"A": {}})
    pd.testing.assert_frame_equal(
        result.responses.drop(columns="person"), tables(VISIT).responses.drop(columns="person")
    )


def test_ids_are_text_and_blank_ones_are_rejected(tmp_path):
    deliver(tmp_path, "a.csv", pd.concat([log("open 0", person) for person in ["007", "7", "NA", "1e5", " ", "7 "]]))
    (tmp_path / "logs/empty.csv").touch()
    counts = update_tables(study_of(tmp_path, scales={}), tmp_path / "out").counts
    result = published(tmp_path / "out")
    assert sorted(result["persons"]["person"]) == ["007", "1e5", "7", "NA"]
    assert rows_of(result["rejected"], ["file", "row"], ["reason"]) == {("a.csv", 6): ("blank_person",)}
    assert [counts[name] for name in ("input", "used", "duplicates", "rejected")] == [6, 4, 1, 1]


def test_every_table_is_plain_and_versioned_even_with_no_rows(tmp_path):
    deliver(tmp_path, "a.csv", pd.DataFrame(columns=COLUMNS))
    update_tables(study_of(tmp_path), tmp_path / "out")
    assert all(table.empty for table in published(tmp_path / "out").values())
    deliver(tmp_path, "a.csv", log(VISIT + ", Q1=7 10"))
    update_tables(study_of(tmp_path), tmp_path / "out")
    in_memory = tables(VISIT + ", Q1=7 10")
    for name in TABLES:
        table = pd.read_parquet(tmp_path / "out" / name)
        columns = table.columns.difference(["file", "row"])
        pd.testing.assert_frame_equal(table[columns], getattr(in_memory, name)[columns])
        assert pd.api.types.is_string_dtype(table["person"].dtype)
        assert all(
            pq.read_schema(file).metadata[b"heedful.format"] == b"1" for file in (tmp_path / "out" / name).iterdir()
        )


def test_zoned_and_unzoned_files_are_refused_together_whenever_they_arrive(tmp_path):
    study = study_of(tmp_path)
    stamps = ["2021-11-07T01:59:58-05:00", "2021-11-07T01:00:03-06:00"]
    deliver(tmp_path, "a.csv", log("open 0, Q1=1 0").assign(time=stamps))
    update_tables(study, tmp_path / "out")
    assert published(tmp_path / "out")["responses"]["seconds"].tolist() == [5]
    deliver(tmp_path, "b.csv", log("open 0", "bob").assign(time="2021-11-07T01:00:03"))
    with pytest.raises(InputError, match=r"a\.csv.*time zone.*b\.csv"):
        update_tables(study, tmp_path / "out")


@pytest.mark.parametrize(
    ("logged", "events", "message"),
    [
        ({"answer": "response"}, {"answer": ["responce"]}, "events.answer.*Did you mean 'response'"),
        ({"close": "closed"}, {}, "events.close.*Did you mean 'closed'"),
        ({"answer": "radio"}, {}, r"none of the log's events.*'radio' \(4\)"),
        ({}, {"clear": ["Answer"]}, "also stands under events.answer"),
    ],
)
def test_wrong_event_names_are_explained(logged, events, message):
    with pytest.raises(StudyError, match=message):
        tables(log(VISIT).replace({"event": logged}), events=events)


def test_clicks_about_no_item_need_no_mapping():
    assert tables("open 0, click 1, close 2").counts["unmapped_events"] == {"click": 1}
    with pytest.raises(StudyError, match=r"'start' \(1\)"):
        tables("start 0, finish 2", scales={})


def test_a_misspelt_item_gets_the_nearest_name():
    with pytest.raises(StudyError, match=r"scales\.main.*'Q_4'.*Did you mean 'Q4'"):
        tables(VISIT, scales={"main": SCALE | {"items": ["Q1", "Q2", "Q3", "Q_4"]}})


def test_an_item_that_few_people_have_not_reached_is_only_counted():
    scales = {"main": SCALE | {"items": ["Q1", "Q11"]}}
    assert tables("open 0, Q1=1 1, Q10=1 2", scales=scales).counts["unanswered_items"] == ["Q11"]
    with pytest.raises(StudyError, match="Did you mean 'Q10'"):
        tables(pd.concat([log("open 0, Q1=1 1, Q10=1 2", str(at)) for at in range(50)]), scales=scales)


def test_exactly_the_allowed_share_may_be_rejected():
    assert tables("open 0, Q1=1 1, Q2=7 2, close 3", input={"max_rejected": 0.25}).counts["rejected"] == 1
    with pytest.raises(InputError, match="not_an_option"):
        tables("open 0, Q1=1 1, Q2=7 2, close 3", input={"max_rejected": 0.24})


def test_in_a_wide_table_the_unit_is_the_cell():
    table = pd.DataFrame(
        [["a", 1, 7, 9, None], ["b", None, None, None, None], ["c", 1, 2, 3, 4], ["c", 1, 2, 3, 1]],
        columns=["person", "Q1", "Q2", "Q3", "Q4"],
    )
    result = tables(table, input={"format": "wide"}, columns={"person": "person"})
    assert result.persons["person"].tolist() == ["a", "b", "c"]
    assert result.survey().options.tolist() == [[1, 0, 0, 0], [0, 0, 0, 0], [1, 2, 3, 4]]
    assert rows_of(result.rejected, ["person"], ["column", "value", "reason"]) == {
        ("a",): ("Q2", "7", "not_an_option"),
        ("c",): ("Q4", "1", "conflicting_answer"),
    }
    counts = result.counts
    assert (counts["input"], counts["used"], counts["ignored_by_reason"]) == (16, 6, {"empty": 5, "duplicate": 3})
