"""The joint model against long runs of plain NUTS on every person's traits."""

import json

import pytest

from estimation.references import baseline_survey
from heedful import fit_model

LONE = {"lambda": "distance_effect", "sd_tau": "sd[speed]", "sd_gamma": "sd[ers]", "sigma_a": "time_sd"}
LONE |= {"beta_c": "careless_time_mean", "sigma_c": "careless_time_sd", "careless_rate": "careless_rate"}
TRAITS = ["speed", "ers", "s1", "s2"]


def our_name(theirs, items):
    family, _, rest = theirs.partition("[")
    at = json.loads(f"[{rest}") if rest else []
    match family:
        case "alpha":
            return f"discrimination[{items[at[0]]}]"
        case "delta":
            return f"threshold[{items[at[0]]},{at[1] + 1}]"
        case "beta":
            return f"time_intensity[{items[at[0]]}]"
        case "kappa":
            return f"careless_share[{at[0] + 1} of 4]"
        case "cor":
            return f"cor[{TRAITS[min(at)]},{TRAITS[max(at)]}]"
    return LONE[family]


@pytest.mark.parametrize(
    ("data", "method"),
    [("pisa_size", "auto"), ("recovery_size", "auto"), pytest.param("recovery_size", "nuts", marks=pytest.mark.slow)],
)
def test_means_within_a_quarter_sd_and_sds_within_a_fifth(shared, data, method):
    survey = baseline_survey(shared, data)
    fit = fit_model(survey, "joint", {"pauses": "keep", "draws": 2000, "method": method})
    assert fit.converged
    assert fit.diagnostics["min_ess"] >= 2000
    assert method == "auto" or fit.diagnostics["method"] == "nuts"
    reference = json.loads((shared / "baselines" / f"{data}.numpyro.json").read_text())["posterior"]
    reference = {our_name(name, [item.name for item in survey.items]): row for name, row in reference.items()}
    assert set(reference) == set(fit.parameters["name"])
    for row in fit.parameters.itertuples():
        expected = reference[row.name]
        assert abs(row.estimate - expected["mean"]) < 0.25 * expected["sd"], row.name
        assert row.sd == pytest.approx(expected["sd"], rel=0.2), row.name
