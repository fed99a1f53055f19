"""Distances on the data that R's `mahad` gets wrong or refuses."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2

from heedful.screening import screen
from screening.surveys import direct_distances, likert, survey_of


def distances(options):
    result = screen(survey_of(options))
    return result.indices, " ".join(result.notes)


def in_forms(options, forms):
    """Each person keeps the blocks of ten items in one form."""
    shown = np.array([np.isin(np.arange(options.shape[1]) // 10, form) for form in forms])
    return options * shown[np.arange(len(options)) % len(forms)]


def test_an_incomplete_row_is_measured_on_its_own_items():
    options = likert(900, 24, missing=0.03)
    options[:24] *= np.tri(24, dtype=np.int8)  # every number of answers
    indices, _ = distances(options)
    np.testing.assert_allclose(indices["mahalanobis"], direct_distances(options), rtol=0, atol=1e-9)
    np.testing.assert_array_equal(indices["mahalanobis_df"], (options > 0).sum(axis=1))
    two = indices[indices["mahalanobis_df"] == 2]
    np.testing.assert_allclose(two["mahalanobis_p"], np.exp(-two["mahalanobis"] / 2))


@pytest.mark.parametrize("forms", [[[0], [1], [2], [3]], [[0, 1], [0, 2], [0, 3]], [[0, 1], [1, 2], [2, 3], [3, 0]]])
def test_rotated_forms_give_real_distances(forms):
    options = in_forms(likert(3600, 40, missing=0.005), forms)
    indices, notes = distances(options)
    np.testing.assert_allclose(
        indices["mahalanobis"][:200], direct_distances(options[:200], options), atol=1e-9, rtol=0
    )
    assert 0.03 < (indices["mahalanobis_p"] < 0.05).mean() < 0.07
    assert "rotated forms" in notes


def test_contradictory_covariances_give_no_negative_distance():
    a = [1, 2, 3, 4, 0, 0, 0, 0, 1, 2, 3, 4, 1]
    b = [1, 2, 3, 4, 1, 2, 3, 4, 0, 0, 0, 0, 4]
    c = [0, 0, 0, 0, 1, 2, 3, 4, 4, 3, 2, 1, 1]
    options = np.transpose([a, b, c])
    indices, notes = distances(options)
    assert direct_distances(options)[-1] == pytest.approx(-53.333, abs=1e-3)
    assert (indices["mahalanobis"] > 0).all()
    assert indices["mahalanobis"].idxmax() == 12
    assert "contradict" in notes


@pytest.mark.parametrize(
    ("people", "missing", "loading"), [(120, 0.3, 1), (300, 0.5, 2), (1000, 0.6, 3), (400, 0.8, 1)]
)
def test_sparse_data_give_nearly_the_distances_that_full_covariances_would(people, missing, loading):
    options = likert(people, 30, missing=missing, loading=loading)
    ideal = direct_distances(options, likert(people, 30, loading=loading))
    indices, _ = distances(options)
    assert indices["mahalanobis"].corr(pd.Series(ideal)) > 0.85
    assert 0.75 < indices["mahalanobis"].sum() / np.nansum(ideal) < 1.05
    assert (indices["mahalanobis_p"] < 0.05).mean() <= (chi2.sf(ideal, indices["answers"]) < 0.05).mean()


@pytest.mark.parametrize(
    ("extra", "note"),
    [
        (lambda options: 0 * options[:, 0] + 3, "constant: Q7."),
        (lambda options: 0 * options[:, 0], "fewer than two people answered: Q7."),
        (lambda options: options[:, 1], "duplicate another: Q7 (of Q2)."),
        (lambda options: 7 - options[:, 1], "duplicate another: Q7 (of Q2)."),
        (lambda options: options[:, 0] + options[:, 1], "follow exactly from others: Q7."),
    ],
)
def test_an_item_that_adds_nothing_is_named_and_left_out(extra, note):
    options = likert(100, 6)
    indices, notes = distances(np.column_stack([options, extra(options)]))
    np.testing.assert_allclose(indices["mahalanobis"], direct_distances(options), rtol=0, atol=1e-9)
    assert (indices["mahalanobis_df"] == 6).all()
    assert note in notes


def test_a_duplicate_stands_in_for_its_missing_original():
    whole = likert(2000, 6)
    options = np.column_stack([whole, 7 - whole[:, 0]])
    options[:20, 0] = options[20:40, 6] = 0
    indices, _ = distances(options)
    assert (indices["mahalanobis_df"] == 6).all()
    np.testing.assert_allclose(indices["mahalanobis"], direct_distances(whole), rtol=0.05)


def test_fewer_people_than_items_give_nulls():
    indices, notes = distances(likert(14, 25))
    assert (indices["mahalanobis_reason"] == "too_few_people").all()
    assert "too few people" in notes


def test_an_item_constant_in_one_group_is_named():
    options = likert(100, 6)
    options[50:, 2] = 1
    settings = {"sets": {"own": {"within_groups": True, "hurdles": [{"index": "mahalanobis", "quantile": 0.9}]}}}
    notes = screen(survey_of(options, group=["a"] * 50 + ["b"] * 50), settings).notes
    assert any("Set own" in note and "group 'b'" in note and "constant: Q3" in note for note in notes)


def test_the_order_of_people_changes_nothing():
    options = likert(200, 12, missing=0.4)
    forward, backward = distances(options)[0], distances(options[::-1])[0][::-1].reset_index(drop=True)
    pd.testing.assert_frame_equal(forward.drop(columns="person"), backward.drop(columns="person"), rtol=0, atol=1e-9)
