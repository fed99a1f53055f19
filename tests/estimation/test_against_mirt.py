"""`gpcm`, `mnrm` and `irtree` against R's mirt."""

import json

import numpy as np
import pytest

from estimation.references import mirt_survey
from heedful import fit_model
from heedful.estimation.grid import GridLikelihood
from heedful.estimation.likelihood import padded

FILES = {"sim": "sim_mnrm", "pisa": "pisa_st24"}
FINE_GRID_MAXIMA = {
    "sim": {"gpcm": -36014.0849, "mnrm": -34063.8662, "irtree": -34168.5375},
    "pisa": {"gpcm": -70554.1589, "mnrm": -68179.0235, "irtree": -67889.4669},
}
SLOPES = {"a_trait": "discrimination[{}]", "a_trait_node1": "discrimination[{}]"}
SLOPES |= {"a_trait_node23": "side_discrimination[{}]", "a_ers": "style_slope[{},ers[s]]"}


def by_our_names(tables):
    found = {}
    for item in tables["items"]:
        found |= {name.format(item["item"]): item[key] for key, name in SLOPES.items() if key in item}
        found |= {f"intercept[{item['item']},{k}]": value for k, value in enumerate(item["d"], 1)}
    for group in tables["groups"]:
        means, covariance = np.atleast_1d(group["mean"]), np.atleast_2d(group["cov"])
        for d, trait in enumerate(["s", "ers[s]"][: len(means)]):
            found |= {
                f"mean[{trait},{group['group']}]": means[d],
                f"variance[{trait},{group['group']}]": covariance[d, d],
            }
        if len(means) > 1:
            found[f"covariance[ers[s],s,{group['group']}]"] = covariance[0, 1]
    return found


@pytest.mark.parametrize("model", ["gpcm", "mnrm", "irtree"])
@pytest.mark.parametrize("data", ["sim", "pisa"])
def test_estimates_errors_criteria_and_scores(shared, data, model):
    oracle = json.loads((shared / "oracles" / "mirt" / f"{data}_{model}_tight.json").read_text())
    fit = fit_model(mirt_survey(shared, FILES[data]), model, {"reference_group": oracle["reference_group"]})
    assert fit.converged
    assert fit.diagnostics["log_likelihood"] == pytest.approx(FINE_GRID_MAXIMA[data][model], abs=0.05)
    assert fit.diagnostics["n_parameters"] == oracle["n_parameters"]
    for criterion in ("AIC", "BIC", "SABIC", "HQ"):
        penalty = fit.diagnostics[criterion.lower()] + 2 * fit.diagnostics["log_likelihood"]
        assert penalty == pytest.approx(oracle[criterion] + 2 * oracle["loglik"], abs=1e-4)

    estimates, errors = by_our_names(oracle), by_our_names(oracle["standard_errors"])
    for row in fit.parameters[~fit.parameters["name"].str.startswith("threshold")].itertuples():
        of_group = row.name.startswith(("mean", "variance", "covariance"))
        assert row.estimate == pytest.approx(estimates[row.name], abs=0.02 if of_group else 0.1), row.name
        # In this one fit mirt's coarse grid moves the intercepts, and their errors with them: see the next test.
        if (data, model) != ("pisa", "mnrm") or not row.name.startswith("intercept"):
            assert row.sd == pytest.approx(errors[row.name], rel=0.03), row.name

    eap = oracle["eap_first20_each_group"]
    scores, traits = fit.persons.iloc[np.array(eap["row"]) - 1], ["s", "ers[s]"][: 1 + (model != "gpcm")]
    np.testing.assert_allclose(scores[traits], np.reshape(eap["mean"], (40, -1)), atol=0.02)
    np.testing.assert_allclose(scores[[f"{one}_sd" for one in traits]], np.reshape(eap["sd"], (40, -1)), atol=0.02)


def test_on_mirts_own_grid_every_estimate_and_error_is_mirts(shared, monkeypatch):
    def use_mirts_grid(likelihood, flat):
        points = np.reshape(np.meshgrid(*[np.linspace(-6, 6, 31, dtype=np.float32)] * 2), (2, -1))
        likelihood.points = padded(points, likelihood.n_points)
        likelihood.unused = np.arange(likelihood.n_points) >= 31**2

    monkeypatch.setattr(GridLikelihood, "adapt", use_mirts_grid)
    oracle = json.loads((shared / "oracles" / "mirt" / "pisa_mnrm_tight.json").read_text())
    fit = fit_model(mirt_survey(shared, "pisa_st24"), "mnrm", {"reference_group": oracle["reference_group"]})
    assert fit.diagnostics["log_likelihood"] == pytest.approx(oracle["loglik"], abs=0.005)
    table = fit.parameters[~fit.parameters["name"].str.startswith("threshold")]
    np.testing.assert_allclose(table["estimate"], table["name"].map(by_our_names(oracle)), atol=0.003)
    np.testing.assert_allclose(table["sd"], table["name"].map(by_our_names(oracle["standard_errors"])), rtol=0.003)


@pytest.mark.parametrize("model", ["gpcm", "mnrm", "irtree"])
def test_items_as_chosen_and_listed_under_reverse_give_the_same_fit(shared, model):
    keyed, chosen = (fit_model(mirt_survey(shared, "pisa_st24", reverse), model) for reverse in ((), (1, 4, 6, 8, 9)))
    assert chosen.diagnostics["log_likelihood"] == pytest.approx(FINE_GRID_MAXIMA["pisa"][model], abs=0.05)
    np.testing.assert_allclose(chosen.structural[["estimate", "sd"]], keyed.structural[["estimate", "sd"]], atol=1e-4)
    np.testing.assert_allclose(chosen.persons["s"], keyed.persons["s"], atol=1e-4)
