"""Agreement with R's `careless` 1.2.2 and with the authors of a published study."""

import numpy as np
import pandas as pd
import pytest

from heedful.screening import screen
from heedful.screening.indices.consistency import item_pairs
from heedful.screening.sample import Sample
from heedful.study.screening import Screening
from screening.surveys import direct_distances, survey_of

TOLERANCE = {"rtol": 0, "atol": 1e-9}
SETTINGS = Screening(synonyms_above=0.4, antonyms_below=-0.3)
REVERSED = (0, 8, 9, 10, 11, 21, 24)  # A1, C4, C5, E1, E2, O2, O5
R_NAMES = {
    "long_string": "longstring_max",
    "long_string_average": "longstring_avg",
    "irv": "irv",
    "irv[1]": "irv_split1",
    "irv[2]": "irv_split2",
    "irv[3]": "irv_split3",
    "even_odd": "evenodd_keyed",
    "synonyms": "psychsyn",
    "synonym_pairs": "psychsyn_n_pairs",
    "antonyms": "psychant",
    "antonym_pairs": "psychant_n_pairs",
}


@pytest.fixture(scope="module", params=["bfi", "edge"])
def oracle(request, shared):
    """The answers, R's values for their last rows, our values for those rows, and R's item pairs."""
    folder = shared / "oracles/careless"
    files = ["bfi_items.csv"] + ["edge_cases.csv"] * (request.param == "edge")
    answers = pd.concat([pd.read_csv(folder / file, index_col="id") for file in files]).fillna(0).astype(int)
    expected = pd.read_csv(folder / f"{request.param}_expected.csv")
    ours = screen(survey_of(answers, [5] * 5, reverse=REVERSED), SETTINGS).indices
    pairs = pd.read_csv(folder / "item_pairs.csv")
    pairs = pairs[(pairs["sample"] == "bfi") == (request.param == "bfi")]
    return answers, expected, ours.tail(len(expected)).reset_index(drop=True), pairs


@pytest.mark.parametrize("name", R_NAMES)
def test_an_index_equals_r(oracle, name):
    _, expected, ours, _ = oracle
    wanted = expected[R_NAMES[name]]
    if name.startswith("long_string"):
        wanted = wanted.mask(expected["id"] == "all_missing")  # R gives an empty row a run of 1
    np.testing.assert_allclose(ours[name], wanted, **TOLERANCE)


def test_even_odd_without_keys_equals_r(oracle):
    answers, expected, _, _ = oracle
    ours = screen(survey_of(answers, [5] * 5)).indices["even_odd"].tail(len(expected))
    np.testing.assert_allclose(ours, expected["evenodd_raw"], **TOLERANCE)


def test_mahalanobis_equals_r_on_complete_rows_and_the_definition_on_the_rest(oracle):
    answers, expected, ours, _ = oracle
    complete = ours["answers"] == 25
    np.testing.assert_allclose(ours["mahalanobis"][complete], expected["mahad_d_sq"][complete], **TOLERANCE)
    assert ((ours["mahalanobis_p"] < 0.01) == expected["mahad_flag_99"])[complete].all()
    direct = direct_distances(answers.to_numpy()[-len(ours) :], answers.to_numpy())
    np.testing.assert_allclose(ours["mahalanobis"], direct, **TOLERANCE)
    assert (ours["mahalanobis_df"] == ours["answers"]).all()


def test_item_pairs_and_their_orientation_equal_r(oracle):
    answers, _, _, expected = oracle
    pairs = item_pairs(Sample.everyone(survey_of(answers), SETTINGS, "discount"))
    ours = {(kind[:-1], *answers.columns[pair]) for kind, mask in pairs.items() for pair in np.argwhere(mask)}
    assert ours == set(zip(expected["kind"], expected["x_item"], expected["y_item"], strict=True))


def test_mahalanobis_equals_the_sciops_authors(shared):
    folder = shared / "data/grid-clicks-sciops"
    authors = pd.read_csv(folder / "metrics.csv.gz", index_col="subject")
    wide = pd.read_csv(folder / "surveys.csv.gz", index_col="subject").loc[authors.index]
    sizes = {"mania": 7, "depression": 7, "anxiety": 7, "artistic": 6, "greed": 6}
    answers = wide[[f"{scale}_q{item + 1:02}" for scale, size in sizes.items() for item in range(size)]]
    ours = screen(survey_of(answers + 1, list(sizes.values()), n_options=7)).indices
    assert answers.shape == (393, 33)
    np.testing.assert_allclose(np.sqrt(ours["mahalanobis"]), authors["mahalanobis"], **TOLERANCE)
