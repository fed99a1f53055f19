import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from heedful import simulate
from heedful.models import response
from heedful.models.parameters import shared_params, step_mirror
from models import longhand


def test_ers_moves_only_the_outer_thresholds_as_worked_on_paper():
    thresholds = {f"threshold[s1_1,{step}]": value for step, value in zip((1, 2, 3), (-1, 0, 1), strict=True)}
    made = simulate(1, (3,), model="ers", truth=thresholds | {"discrimination": 2}, analysis={"times": "none"})
    # Trait 0.5, ERS 1: thresholds (0, 0, 0), so every step is 2 * 0.5 = 1.
    found = response.probabilities(made.design, shared_params(made.design, made.truth), np.array([[1.0], [0.5]]))
    np.testing.assert_allclose(found[:, 0, 0], np.exp([0, 1, 2, 3]) / np.exp([0, 1, 2, 3]).sum())


@st.composite
def questionnaires(draw):
    model = draw(st.sampled_from(["joint", "joint-mnrm", "joint-irtree"]))
    counts = st.integers(4, 7) if model == "joint-irtree" else st.integers(2, 11)
    options = [draw(st.sampled_from([5, 7])), draw(counts)]
    styles = draw(st.sampled_from([["extreme"], ["extreme", "midpoint", "acquiescent"], ["free"]]))
    if styles == ["free"] and options[1] != 2:
        options[1] = options[0]
    reverse = ["s1_2", *draw(st.sets(st.sampled_from(["s1_3", "s2_1", "s2_2"])))]
    return simulate(1, (3, 2), options, model=model, reverse=reverse, analysis={"styles": styles})


@given(questionnaires(), st.integers(0, 1000))
def test_probabilities_and_distances_equal_the_equations(made, seed):
    rng, design = np.random.default_rng(seed), made.design
    of_items = made.truth.index.str.contains("discrimination|threshold|intercept|slope")
    truth = made.truth + of_items * rng.uniform(-0.4, 0.4, len(made.truth))
    traits, params = rng.normal(size=(len(design.traits), 7)), shared_params(design, truth)
    probabilities = response.probabilities(design, params, traits)
    distances = response.distance(design, params, traits[:, None])[:, 0]
    for j, item in enumerate(design.items):
        expected = longhand.option_probabilities(design, truth, item, dict(zip(design.traits, traits, strict=True)))
        np.testing.assert_allclose(probabilities[: item.n_options, j], expected[0], atol=1e-12)
        np.testing.assert_allclose(distances[j], expected[1], atol=1e-12)
    np.testing.assert_allclose(probabilities.sum(axis=0), 1)
    np.testing.assert_allclose(step_mirror(design) @ step_mirror(design), np.eye(len(design.steps)))


@pytest.mark.parametrize("model", ["joint", "joint-irtree"])
def test_more_ers_means_more_extreme_answers_whatever_the_key(model):
    made = simulate(1, (3,), 5, model=model, reverse=["s1_2"])
    traits = np.array([[0, 0], [-1, 1], [0.3, 0.3]])
    extreme = response.probabilities(made.design, shared_params(made.design, made.truth), traits)[[0, -1]].sum(axis=0)
    assert (extreme[:, 1] > extreme[:, 0]).all()


def test_simulated_attention_follows_the_chain():
    made = simulate(40_000, (3, 3, 3), model="fading", truth={"first_careless_rate": 0.1, "fade_rate": 0.2})
    # 0.1; 0.1 * 0.8 + 0.9 * 0.2 = 0.26; 0.26 * 0.8 + 0.74 * 0.2 = 0.356
    np.testing.assert_allclose(made.truth.filter(like="careless_rate_at"), [0.1, 0.26, 0.356])
    np.testing.assert_allclose(made.persons.filter(like="careless[").mean(), [0.1, 0.26, 0.356], atol=0.01)
