"""Real logs, against the times that their authors published."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from heedful import load_study
from heedful.etl import read_survey, rebuild, update_tables

DATA = Path(__file__).parents[2] / "data"


def shipped_study(name, shared):
    study = load_study(DATA / name)
    path = shared / study.input.path[0].removeprefix("../../shared/")
    return study.model_copy(update={"input": study.input.model_copy(update={"path": (str(path),)})})


@pytest.fixture(scope="module")
def fti(shared):
    table = pd.read_csv(shared / "data/openpsych-fti/data.tsv.gz", sep="\t")
    return {part: table[[f"Q{number}{part}" for number in range(1, 57)]].to_numpy() for part in "AEI"}


def test_the_fti_study_gives_the_files_own_answers_times_and_positions(shared, fti, tmp_path):
    study = shipped_study("fti.toml", shared)
    counts = update_tables(study, tmp_path).counts
    survey = read_survey(study, tmp_path)
    survey = survey.take(np.argsort([int(person.rpartition(":")[2]) for person in survey.persons["person"]]))
    assert (counts["persons"], counts["used"], counts["null_times"]) == (4967, 4967 * 56, {"not_positive": 3})
    assert [len(items) for items in survey.scales.values()] == [14] * 4
    np.testing.assert_array_equal(survey.options, fti["A"])
    np.testing.assert_array_equal(survey.position, fti["I"])
    np.testing.assert_array_equal(survey.seconds, np.where(fti["E"] > 0, fti["E"] / 1000, np.nan).astype(np.float32))


def test_fti_as_an_event_log_gets_its_times_back(shared, fti):
    shown = np.argsort(fti["I"], axis=1)
    value, spent = (np.take_along_axis(fti[part], shown, axis=1) for part in "AE")
    opened = np.cumsum(spent + 250, axis=1) - spent
    visits = pd.DataFrame({"person": np.repeat([f"{row:04}" for row in range(len(shown))], 56)})
    visits["screen"] = "Q" + pd.Series(shown.ravel() + 1).astype(str)
    step = 3 * np.arange(len(visits))
    events = pd.concat(
        [
            visits.assign(event="open", time=opened.ravel(), step=step),
            visits.assign(
                event="answer", time=(opened + spent).ravel(), step=step + 1, item=visits["screen"], value=value.ravel()
            ),
            visits.assign(event="close", time=(opened + spent).ravel() + 100, step=step + 2),
        ]
    ).sample(frac=1, random_state=1)
    scales = load_study(DATA / "fti.toml").model_dump()["scales"]
    result = rebuild(events, input={"time_unit": "ms"}, columns={"sequence": "step"}, scales=scales)
    survey = result.survey()
    assert result.counts["null_times"] == {"not_positive": 3}
    np.testing.assert_array_equal(survey.options, fti["A"])
    np.testing.assert_array_equal(survey.seconds, np.where(fti["E"] > 0, fti["E"] / 1000, np.nan).astype(np.float32))
    np.testing.assert_array_equal(survey.position, np.argsort(shown, axis=1) + 1)


def test_a_user_machine_gives_the_pisa_authors_times(shared, tmp_path):
    counts = update_tables(shipped_study("pisa2012-machine.toml", shared), tmp_path).counts
    assert counts["used"] + counts["ignored"] + counts["rejected"] == 45_792
    assert counts["rejected_by_reason"] == {"blank_person": 3636}
    assert len(pd.read_parquet(tmp_path / "rejected")) == 3636

    authors = pd.read_csv(shared / "data/pisa2012-cba-log-cp025/authors_times.csv.gz", dtype=str)
    ids = authors[["cnt", "schoolid", "StIDStd"]].agg("/".join, axis=1)
    assert len(ids) == 1460
    for machine, working in (("item", ["working"]), ("phase", ["reading", "trying", "drawing"])):
        states = pd.read_parquet(tmp_path / "machines" / machine / "states")
        spent = states[states["state"].isin(working)].groupby("person")["seconds"].sum(skipna=False)[ids]
        if machine == "phase":  # where the clock ran backward across a change of phase, that phase has no time
            assert spent.isna().sum() < 187
        else:
            assert spent.notna().all()
        known = spent.notna().to_numpy()
        np.testing.assert_allclose(spent[known] / 60, authors["CP025Q01.TOT"].astype(float)[known], rtol=0, atol=1e-8)


@pytest.mark.parametrize("clicks", [["radio"], ["radio", "mouse", "key"]])
def test_clicks_that_name_no_item_give_screen_times_and_no_item_times(shared, clicks):
    folder = shared / "data/grid-clicks-sciops"
    pages, stream = pd.read_csv(folder / "pages.csv.gz"), pd.read_csv(folder / "clicks.csv.gz")
    visits = pages[["subject", "page"]]
    events = [
        visits.assign(stream="close", time_ms=pages["page_rt_ms"]),
        stream,
        visits.assign(stream="open", time_ms=0),
    ]
    result = rebuild(
        pd.concat(events),
        input={"time_unit": "ms", "clock": "screen"},
        columns={"person": "subject", "screen": "page", "event": "stream", "time": "time_ms"},
        events={"answer": clicks},
    )
    screens = result.screens.set_index(["person", "screen"]).loc[pd.MultiIndex.from_frame(visits)]
    assert len(result.screens) == screens["visits"].sum() == 2000
    np.testing.assert_allclose(screens["seconds"], pages["page_rt_ms"] / 1000, rtol=0, atol=1e-6)
    assert result.responses.empty
    assert result.rejected.empty
