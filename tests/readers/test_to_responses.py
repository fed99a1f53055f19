"""What the formats imply, seen in the published tables."""

import pandas as pd
import pytest

from heedful.etl import update_tables


@pytest.fixture
def responses(tmp_path, study_in):
    def run(name, content, format, items):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(content)
        study = study_in(tmp_path, input={"format": format}, scales={"s": {"items": items, "options": [1, 2, 3]}})
        (tmp_path / "out").mkdir()
        update_tables(study, tmp_path / "out")
        table = pd.read_parquet(tmp_path / "out/responses").fillna({"seconds": -1})
        return {row.item: (row.option, row.seconds) for row in table.itertuples()}

    return run


def test_odk_times_a_lone_question_but_none_of_a_shared_screen(responses):
    rows = [
        "q1,0,4000,,1",
        "g/q2,4000,9000,,2",
        "g/q3,4000,9000,,3",
        "q4,9000,9500,,1",
        "q1,9500,11500,1,2",
        "q4,11500,12000,1,",
    ]
    audit = "event,node,start,end,old-value,new-value\n" + "".join(f"question,/data/{row}\n" for row in rows)
    found = responses("u1/audit.csv", audit, "odk-audit", ["q1", "q2", "q3", "q4"])
    assert found == {"q1": (2, 6), "q2": (2, -1), "q3": (3, -1)}


def test_pisa_xml_times_run_from_answer_to_answer(responses):
    answers = [(9000, "Q1", 2), (12000, "Q3", 1), (14000, "Q2", 3), (15000, "Q3", "null")]
    events = "".join(
        '<event type="answer" epoch="{}"><context>{}</context><value>{}</value></event>'.format(*row) for row in answers
    )
    xml = f'<log User="a"><itemGroup code="A" epoch="0"><userEvents>{events}</userEvents></itemGroup></log>'
    assert responses("a-log.xml", xml, "pisa-xml", ["Q1", "Q2", "Q3"]) == {"Q1": (2, -1), "Q2": (3, 2)}
