import io
import json

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from heedful.errors import InputError, StudyError
from heedful.readers import discover, read, read_frame

LOG = pd.DataFrame(
    {
        "person": ["007", "7", "NA", "1e5"],
        "time": [0.5, 1.125, 2, 3],
        "event": ["open", "answer", "answer", "close"],
        "item": [None, "Q1", "Q2", None],
        "value": [None, 2, 3, None],
    }
)
EXPECTED = [
    ("007", 500, "open", None, None, None),
    ("7", 1125, "answer", None, "Q1", "2"),
    ("NA", 2000, "answer", None, "Q2", "3"),
    ("1e5", 3000, "close", None, None, None),
]
FIELDS = ("person", "time", "event", "screen", "item", "value")


def workbook(frame):
    frame.to_excel(buffer := io.BytesIO(), index=False)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("log.csv", lambda frame: frame.to_csv(index=False, float_format="%g")),
        ("log.csv", lambda frame: frame.to_csv(index=False, float_format="%g", na_rep="NA")),
        ("log.parquet", pd.DataFrame.to_parquet),
        ("log.parquet", lambda frame: frame.astype("category").to_parquet()),
        ("log.jsonl", lambda frame: frame.to_json(orient="records", lines=True)),
        ("log.jsonl", lambda frame: frame.to_json(orient="records", lines=True).replace("\n", "\r\n\r\n")),
        ("log.xlsx", workbook),
    ],
)
def test_every_file_type_gives_the_same_events_and_keeps_ids_as_text(load, zipped, name, write):
    content = write(LOG)
    assert load({name: content}).rows("events", *FIELDS) == EXPECTED
    packed = load({"all.zip": zipped({f"in/{name}": content})})
    assert packed.rows("events", *FIELDS) == EXPECTED
    assert set(packed.rows("events", "file")) == {f"all.zip/in/{name}"}


@pytest.mark.parametrize("frame", [LOG, LOG.set_index("person"), LOG.astype(object), LOG.convert_dtypes()])
def test_a_data_frame_gives_the_same_events(study_in, reading, tmp_path, frame):
    assert reading(read_frame(frame, study_in(tmp_path))).rows("events", *FIELDS) == EXPECTED


def test_large_whole_floats_and_mixed_types_stay_readable(study_in, reading, tmp_path):
    frame = pd.DataFrame({"person": [123456789012345.0, None], "time": [1, 2], "item": "Q", "value": [1, "x"]})
    log = reading(read_frame(frame, study_in(tmp_path)))
    assert log.rows("events", "person", "event", "value") == [("123456789012345", "answer", "1")]
    assert log.rows("rejected", "row", "reason") == [(2, "blank_person")]


def test_each_bad_row_is_rejected_once_with_its_reason(load):
    rows = "a,1,open,1\n  ,x,open,2\na,,open,3\na,NA,open,4\na,soon,open,5\na,inf,open,6\na,1e30,open,7\na,2,open,\n"
    log = load("person,time,event,n\n" + rows, columns={"sequence": "n"})
    assert log.rows("events", "row", "sequence") == [(2, 1.0)]
    assert log.rows("rejected", "row", "reason", "value") == [
        (3, "blank_person", None),
        (4, "blank_time", None),
        (5, "blank_time", None),
        (6, "bad_time", "soon"),
        (7, "bad_time", "inf"),
        (8, "bad_time", "1e30"),
        (9, "bad_sequence", None),
    ]


@settings(max_examples=40)
@given(st.lists(st.tuples(*[st.text("a/\\", min_size=1, max_size=3)] * 3), min_size=1, max_size=40))
def test_ids_from_several_columns_never_collide(study_in, reading, tmp_path_factory, parts):
    frame = pd.DataFrame(parts, columns=["a", "b", "c"]).assign(time=1, event="open")
    study = study_in(tmp_path_factory.getbasetemp(), columns={"person": ["a", "b", "c"]})
    ids = reading(read_frame(frame, study)).rows("events", "person")
    assert len(set(ids)) == len(set(parts)) == len(set(zip(ids, parts, strict=True)))


def test_file_folder_attributes_and_guard_columns(load):
    log = load(
        {"DEU/s1.csv": "time,event,w,Kind,R2,R10,R1\n1,open,1.5, apply ,2,10,1\n"},
        extra=["kind"],
        columns={"person": ["folder", "file"], "group": "folder", "weight": "w", "replicate_weights": "R*"},
    )
    weights = [f"replicate_weight_{number}" for number in (1, 2, 3)]
    assert log.rows("events", "person", "group", "weight", "on:kind", *weights) == [
        ("DEU/DEU\\/s1.csv", "DEU", 1.5, "apply", 1, 2, 10)
    ]


@pytest.mark.parametrize(
    ("header", "columns", "message"),
    [
        ("person,tiem,event", {}, "no column 'time'. Did you mean 'tiem'"),
        ("person,time,evnet", {}, "no column 'event'. Did you mean 'evnet'"),
        ("person,time,event", {"group": "persno"}, "Did you mean 'person'. Check columns.group"),
        ("person,time,event", {"screen": "page"}, "no column 'page'"),
        ("person,time,evnet,item,value", {}, "Did you mean 'evnet'"),
        ("person,time,event,scren", {}, "Did you mean 'scren'"),
        ("person,time,time", {}, "2 columns are named 'time'"),
    ],
)
def test_a_wrong_column_is_named(load, header, columns, message):
    with pytest.raises(InputError, match=message):
        load(header + "\na,1,open\n", columns=columns)


def test_a_look_alike_column_can_be_disowned(load):
    assert load("person,time,event,screens\na,1,open,2\n", columns={"screen": ""}).rows("events", "screen") == [None]


def test_without_an_event_column_only_rows_with_an_item_are_answers(load):
    log = load("person,time,action,item,value\na,1,open,,\na,2,pick,Q1,3\n")
    assert log.rows("events", "event", "item") == [("answer", "Q1")]
    assert log.rows("rejected", "row", "reason") == [(2, "blank_item")]


def test_the_time_unit_is_never_guessed(load):
    with pytest.raises(StudyError, match="time_unit"):
        load("person,time,event\na,1,open\n", input={"time_unit": None})


def test_json_lines_may_mix_types_nest_and_break(load):
    records = [
        {"person": 7, "time": 1, "event": "open"},
        {"person": "007", "time": "2", "event": "answer", "data": {"item": "Q1"}, "value": "agree"},
        {"person": 7, "time": 3.5, "event": "answer", "data": {"item": "Q2"}, "value": 2.0},
    ]
    text = "\n".join([*map(json.dumps, records), "[1]", '{"a":' * 5000, '{"person": "\\ud800"}'])
    log = load({"log.jsonl": text}, columns={"item": "data.item"})
    assert log.rows("events", "person", "time", "item", "value") == [
        ("7", 1000, None, None),
        ("007", 2000, "Q1", "agree"),
        ("7", 3500, "Q2", "2"),
    ]
    assert log.rows("rejected", "row", "reason") == [(row, "bad_json") for row in (4, 5, 6)]


def test_the_real_pisa_log_agrees_with_pandas(shared, study_in, reading):
    folder, ids = shared / "data/pisa2012-cba-log-cp025", ["cnt", "schoolid", "StIDStd"]
    study = study_in(folder, "events.csv.gz", input={"time_unit": "s"}, columns={"person": ids})
    log = reading(read(discover(study)[0], study))
    plain = pd.read_csv(folder / "events.csv.gz", dtype=str).query("StIDStd.str.strip() != ''")
    assert len(log.rows("rejected", "row")) == 3636
    assert log.rows("events", "person") == list(plain.cnt + "/" + plain.schoolid + "/" + plain.StIDStd)
    assert log.rows("events", "time") == [round(float(time) * 1e6) for time in plain.time]
    assert log.rows("events", "event") == list(plain.event.str.strip())
