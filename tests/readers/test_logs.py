"""The formats with a fixed meaning: PISA XML, LogFSM and ODK."""

import pytest

from heedful.errors import InputError

PISA = {"input": {"format": "pisa-xml", "time_unit": None}, "events": {"answer": "pick"}}
XML = """<?xml version="1.0"?>
<log User="S1" Iso="xx-XX"><itemGroup code="A" epoch="1000"><variable code="v">x</variable><userEvents>
  <event type="pick" epoch="4200"><value>2</value><context>Q1</context><id>r2</id></event>
  <event type="pick" epoch="5000"><context>Q1</context><value>null</value></event>
</userEvents></itemGroup><itemGroup code="B"><userEvents>
  <event type="type" epoch="7000"><context>Q2</context><value>a\x02&#x1;&amp;b</value></event>
</userEvents></itemGroup></log>"""
FIELDS = ("person", "screen", "event", "time", "item", "value")
FROM_XML = [
    ("S1", "A", "open", 1_000_000, None, None),
    ("S1", "A", "pick", 4_200_000, "Q1", "2"),
    ("S1", "A", "clear", 5_000_000, "Q1", None),
    ("S1", "B", "open", 7_000_000, None, None),
    ("S1", "B", "type", 7_000_000, "Q2", "a&b"),
]


def test_the_layouts_of_all_three_cycles(load, zipped):
    answers = {"S1-data.xml": "<fte_data><variable name='Q1'/></fte_data>", "empty.xml": "", "notes.txt": "x"}
    layouts = [
        {"S1-log.xml": "\ufeff" + XML.replace("\n", "\r\n")},
        {"all.zip": zipped({"S1-Session2.zip": zipped({"S1_Data.zip": zipped({"S1-log.xml": XML, **answers})})})},
        {"all.zip": zipped({"S1-Session2.zip": zipped({"S1-log.xml": XML.replace("itemGroup", "ItemGroup")})})},
    ]
    for files in layouts:
        log = load(files, **PISA)
        assert (log.rows("events", *FIELDS), log.rows("rejected", "file")) == (FROM_XML, [])


def test_xml_columns_can_be_chosen(load):
    log = load({"S1-log.xml": XML}, columns={"person": ["iso", "person"], "item": "id"}, **PISA)
    assert log.rows("events", "person", "item")[1] == ("xx-XX/S1", "r2")


def test_damaged_files_are_rejected_by_name_and_the_rest_read(load, zipped):
    files = {
        "S0-log.xml": XML[:300],
        "S1-log.xml": XML,
        "S2.zip": zipped({"S2-log.xml": XML})[:90],
        "S3-log.xml": "<a/>",
    }
    log = load({"all.zip": zipped(files)}, **PISA)
    assert log.rows("events", *FIELDS) == FROM_XML
    names = ["all.zip/S0-log.xml", "all.zip/S2.zip", "all.zip/S3-log.xml"]
    assert log.rows("rejected", "file", "reason") == [(name, "damaged_file") for name in names]


@pytest.mark.parametrize(
    ("document", "message"),
    [
        ('<!DOCTYPE log [<!ENTITY a "aaaa">]><log User="&a;"/>', "DOCTYPE"),
        ("<log>" + "<a>" * 100_000, "nested more than 32"),
        ("<log>" + " " * (33 << 20), "larger than 32 MB"),
    ],
    ids=["entities", "depth", "size"],
)
def test_xml_past_a_limit_is_refused(load, document, message):
    with pytest.raises(InputError, match=message):
        load({"S1-log.xml": document}, **PISA)


def logfsm_table(*rows, attributes=()):
    names = ["PersonIdentifier", "Element", "TimeStamp", "EventID", "ParentEventID", "ParentPath", "EventName"]
    return "\ufeff" + "".join(";".join(f'"{cell}"' for cell in row) + "\r\n" for row in [[*names, *attributes], *rows])


EXPORT = {
    "Log.csv": logfsm_table(
        ["S1", "A", "02.01.1970 00:00:01.200", 0, -1, "(no parent)", "open"],
        ["S1", "A", "02.01.1970 00:00:02.000", 1, -1, "(no parent)", "answer"],
        ["S2", "A", "02.01.1970 12:00:03.000 AM", 1, -1, "(no parent)", "answer"],
    ),
    "Log.answer.csv": logfsm_table(
        ["S2", "A", "02.01.1970 00:00:03.000", 0, 1, "Log", "answer", "Q2", "(attribute not defined)"],
        ["S1", "A", "02.01.1970 00:00:02.000", 0, 1, "Log", "answer", "Q1", "4"],
        attributes=["a_Context", "a_Value"],
    ),
}
FROM_EXPORT = [
    ("S1", "A", "open", 86_401_200_000, None, None),
    ("S1", "A", "answer", 86_402_000_000, "Q1", "4"),
    ("S2", "A", "answer", 86_403_000_000, "Q2", None),
]


def test_logfsm_joins_attributes_and_reads_the_day_first(load, zipped):
    for files in ({"export.zip": zipped(EXPORT)}, EXPORT):
        assert load(files, input={"format": "logfsm"}).rows("events", *FIELDS) == FROM_EXPORT


def test_logfsm_without_its_main_table(load, zipped):
    log = load({"export.zip": zipped({"Log.answer.csv": EXPORT["Log.answer.csv"]})}, input={"format": "logfsm"})
    assert sorted(log.rows("events", *FIELDS)) == FROM_EXPORT[1:]


def test_logfsm_attributes_of_no_event_are_rejected(load):
    files = EXPORT | {"Log.answer.csv": EXPORT["Log.answer.csv"].replace('"S2"', '"S9"')}
    rejected = load(files, input={"format": "logfsm"}).rows("rejected", "file", "row", "reason")
    assert rejected == [("Log.answer.csv", 2, "no_such_event")]


AUDIT = """event,node,start,end,old-value,new-value
form start,,0,,,
question,/data/q1,1,4,,agree
question,/data/grid/q2,4,9,,1
question,/data/grid/q3,4,9,,2
question,/data/q1,9,10,,
question,/data/q1,10,12,agree,
"""


def odk(*items):
    return {"input": {"format": "odk-audit", "time_unit": None}, "scales": {"s": {"items": items, "options": [1, 2]}}}


def test_odk_rows_become_visits(load, zipped):
    log = load(
        {"kobo.zip": zipped({"attachments/u1/audit.csv": AUDIT, "attachments/u1/x.csv": "?"})}, **odk("q1", "q2")
    )
    assert set(log.rows("events", "person")) == {"u1"}
    assert log.rows("events", "sequence") == list(range(13))
    assert log.rows("events", "event", "time", "screen", "item", "value") == [
        ("form start", 0, None, None, None),
        ("open", 1000, "q1", None, None),
        ("answer", 4000, "q1", "q1", "agree"),
        ("close", 4000, "q1", None, None),
        ("open", 4000, "grid", None, None),
        ("answer", 9000, "grid", "q2", "1"),
        ("answer", 9000, "grid", "grid/q3", "2"),
        ("close", 9000, "grid", None, None),
        ("open", 9000, "q1", None, None),
        ("close", 10000, "q1", None, None),
        ("open", 10000, "q1", None, None),
        ("clear", 12000, "q1", "q1", None),
        ("close", 12000, "q1", None, None),
    ]


def test_a_repeated_odk_row_gives_exact_duplicates(load):
    fields = ("sequence", "event", "time", "item")
    once = load({"u1/audit.csv": AUDIT}, **odk("q1")).rows("events", *fields)
    twice = load({"u1/audit.csv": AUDIT + AUDIT.splitlines()[2]}, **odk("q1")).rows("events", *fields)
    assert set(twice) == set(once)


def test_an_odk_item_must_fit_one_node(load):
    files = {"u1/audit.csv": AUDIT + "question,/data/other/q2,20,21,,1\n"}
    with pytest.raises(InputError, match="'q2' could be /data/grid/q2 or /data/other/q2"):
        load(files, **odk("q2"))
    assert "grid/q2" in load(files, **odk("grid/q2")).rows("events", "item")


def test_an_audit_without_answers_says_why(load):
    with pytest.raises(InputError, match="tracks changes"):
        load({"u1/audit.csv": "event,node,start,end\nquestion,/data/q1,1,4\n"}, **odk("q1"))
