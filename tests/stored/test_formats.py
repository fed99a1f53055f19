"""What a released version stored still opens and still scores people as it did. Never regenerate these files.

Each folder holds results for 550 simulated people, cut down to the ten in people.csv.
"""

from pathlib import Path

import pandas as pd
import pytest

import heedful

pytestmark = pytest.mark.parametrize("folder", sorted(Path(__file__).parent.glob("format-*")), ids=lambda one: one.name)


def people(folder):
    scales = {name: {"items": [f"{name}_{j}" for j in range(1, 5)], "options": [1, 2, 3, 4]} for name in ("s1", "s2")}
    scales["s1"]["reverse"] = ["s1_2"]
    columns = {"person": "person", "group": "group", "time": "{item}_time"}
    table = pd.read_csv(folder / "people.csv")
    return heedful.rebuild(table, input={"format": "wide", "time_unit": "ms"}, columns=columns, scales=scales).survey()


@pytest.mark.parametrize("model", ["joint", "gpcm"])
def test_a_stored_fit_scores_as_it_did(folder, model):
    fit = heedful.Fit.load(folder / model)
    scores = heedful.score(fit, people(folder))
    pd.testing.assert_frame_equal(scores, fit.persons[scores.columns], atol=0.03)
    assert model == "gpcm" or list(fit.draws) == list(fit.parameters["name"])


def test_a_stored_screening_reference_still_screens(folder):
    stored = heedful.Screened.load(folder)
    again = heedful.screen(people(folder), reference=stored.reference).indices
    kept = ["person", "time_per_item", "mahalanobis", "flag_conservative", "flag_liberal"]
    pd.testing.assert_frame_equal(again[kept], stored.indices[kept])
