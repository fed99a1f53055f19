"""Saving a result, and screening later people by the same standard."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from heedful.errors import InputError, StudyError
from heedful.screening import Screened, screen
from screening.surveys import direct_distances, likert, survey_of

HURDLES = [
    {"index": "time_per_item", "worst_share": 0.1},
    {"index": "synonyms", "worst_share": 0.1},
    {"index": "person_total", "below": -0.3},
    {"index": "mahalanobis", "worst_share": 0.1},
]
SETTINGS = {"sets": {"own": {"hurdles": HURDLES, "within_groups": True}}, "sweep": {"refit": True}}


@pytest.fixture(scope="module")
def survey():
    """The last 200 people are slower and answer at random."""
    options = np.vstack([likert(300, 10, missing=0.1, loading=2), likert(200, 10, seed=1, loading=0)])
    seconds = np.random.default_rng(2).lognormal(0.7, 0.8, (500, 10)) * np.repeat([[1], [3]], [300, 200], axis=0)
    return survey_of(options, [5, 5], seconds=seconds, group=["a", "b"] * 225 + ["c"] * 50)


def assert_same(left, right):
    left, right = (table.astype(dict.fromkeys(table.select_dtypes("category"), str)) for table in (left, right))
    pd.testing.assert_frame_equal(left.reset_index(drop=True), right.reset_index(drop=True), rtol=0, atol=1e-9)


def test_a_saved_result_comes_back_whole(survey, tmp_path):
    result = screen(survey, SETTINGS)
    result.save(tmp_path, run="one")
    loaded = Screened.load(tmp_path)
    for table in ("indices", "sweep", "funnel"):
        assert_same(getattr(loaded, table), getattr(result, table))
    assert loaded.notes == result.notes
    assert_same(pd.read_parquet(tmp_path / "indices.parquet"), result.indices)


def test_nothing_drifts_as_people_arrive(survey, tmp_path):
    first = screen(survey.take(np.arange(300)), SETTINGS)
    first.save(tmp_path)
    reference = Screened.load(tmp_path).reference
    later = screen(survey, SETTINGS, reference=reference)
    assert_same(later.indices[:300], first.indices)
    assert (screen(survey, SETTINGS).indices["flag_liberal"][:300] != first.indices["flag_liberal"]).any()

    assert "reference lacked" in later.notes[-1]  # group c
    assert reference.estimates.keys() == first.reference.estimates.keys()
    for row in (0, 350, 499):
        alone = screen(survey.take(np.array([row])), SETTINGS, reference=later.reference)
        assert_same(alone.indices, later.indices[row : row + 1])


def test_a_small_reference_does_not_make_newcomers_outliers():
    options = likert(600, 30)
    reference = screen(survey_of(options[:100])).reference
    later = screen(survey_of(options[100:]), reference=reference).indices
    assert later["flag_conservative"].mean() < 0.05
    as_members = [direct_distances(row[None], np.vstack([options[:100], row]))[0] for row in options[100:110]]
    np.testing.assert_allclose(later["mahalanobis"][:10], as_members, rtol=0, atol=1e-9)


def test_a_cut_off_waits_for_people_who_can_be_judged(survey):
    by_time = {"sets": {"own": {"hurdles": HURDLES[:1]}}}
    untimed = screen(replace(survey, seconds=None), by_time)
    assert screen(survey, by_time, reference=untimed.reference).indices["flag_own"].sum() == 50


def test_screen_fences_are_kept_by_name():
    options = likert(40, 2)
    first = survey_of(options, screens=("b",), screen_sizes=(2,), screen_seconds=np.full((40, 1), 10))
    later = survey_of(options, screens=("a", "b"), screen_sizes=(1, 2), screen_seconds=np.tile([50, 100], (40, 1)))
    assert (screen(later, reference=screen(first).reference).indices["time_per_item"] == 50).all()


def test_a_reference_for_other_settings_is_refused(survey):
    reference = screen(survey).reference
    with pytest.raises(StudyError, match="scales: not the same"):
        screen(survey_of(likert(20, 9)), reference=reference)
    with pytest.raises(StudyError, match=r"analysis\.pauses: not the same"):
        screen(survey, pauses="keep", reference=reference)


def test_loading_nothing_says_what_to_run(tmp_path):
    with pytest.raises(InputError, match="heedful screen"):
        Screened.load(tmp_path)


@settings(max_examples=25)
@given(arrays(np.int8, st.tuples(st.integers(1, 30), st.integers(1, 5)), elements=st.integers(0, 3), fill=st.nothing()))
def test_degenerate_data_screen_the_same_by_their_saved_reference(tmp_path_factory, options):
    survey = survey_of(options, group=np.arange(len(options)) % 2)
    own, out = {"sets": SETTINGS["sets"]}, tmp_path_factory.mktemp("out")
    first = screen(survey, own)
    first.save(out)
    again = screen(survey, own, reference=Screened.load(out).reference)
    assert_same(again.indices, first.indices)
    assert again.notes == first.notes
