"""Statistics and rules, on cases worked out on paper."""

import numpy as np
import pandas as pd
import pytest

from heedful.replication import ers_bias, experiment_named, published, recovery, two_step
from heedful.replication.summaries import performance


def results(estimates, statuses=None, name="x", truth=1.0, **columns):
    """One parameter over replications, with intervals of plus or minus 1."""
    estimates = np.array(estimates, float)
    return pd.DataFrame(
        {"name": name, "truth": truth, "estimate": estimates, "lower": estimates - 1, "upper": estimates + 1}
        | {"status": statuses or "converged", "replication": range(1, len(estimates) + 1), "cpu_seconds": 2.0}
        | {"condition": "all", "model": "joint"}
        | columns
    )


def test_statistics_use_converged_fits_and_count_the_rest():
    rows = results([0.5, 1.5, 4, 100, np.nan], ["converged"] * 3 + ["unconverged", "refused"])
    found = performance(rows, ["model"]).iloc[0]
    # Errors -0.5, 0.5 and 3: mean 1, variance 6.5 / 2, mean square 9.5 / 3. The last interval misses.
    expected = {"bias": 1, "mcse": (3.25 / 3) ** 0.5, "rmse": (9.5 / 3) ** 0.5, "median": 1.5, "q1": 1, "q3": 2.75}
    expected |= {"coverage": 2 / 3, "coverage_mcse": (2 / 27) ** 0.5, "converged": 3, "unconverged": 1, "refused": 1}
    assert found[list(expected)].to_dict() == pytest.approx(expected)


def test_a_cell_in_which_nothing_converged_stays_in_the_table():
    found = performance(results([7, np.nan], ["unconverged", "failed"]), ["model"]).iloc[0]
    assert np.isnan(found["bias"])
    assert found[["converged", "unconverged", "failed"]].tolist() == [0, 1, 1]


def test_an_estimate_without_an_interval_does_not_cover():
    assert performance(results([1, 1], lower=[0, np.nan]), ["model"])["coverage"].item() == 0.5


@pytest.mark.parametrize(
    ("median", "met"), [(0.0749, True), (0.0751, False), (0.036, True), (0.034, False), (np.nan, False)]
)
def test_a_median_agrees_within_the_quartiles_or_as_near_the_truth(median, met):
    row = {"median": median, "truth": 0.05, "published": 0.06, "published_q1": 0.05, "published_q3": 0.07}
    assert recovery.agrees(pd.DataFrame([row])).item() is met


@pytest.mark.parametrize(("baseline", "met"), [(41, True), (39, False), (None, pd.NA)])
def test_the_cost_rule_compares_a_hundred_data_sets_with_five_baseline_fits(baseline, met):
    rows = pd.concat([results([0.05, 0.06], name=name, truth=0.05) for name in ("careless_rate", "distance_effect")])
    rules = experiment_named("recovery", baseline_seconds=baseline).summarise(rows)["rules"]
    assert rules["found"].iloc[-1].startswith("200 s per 100")
    assert rules["met"].tolist()[-1] is met


def test_ers_tolerances_grow_with_the_published_bias_and_the_error():
    cells = {"mean_bias": [0.159, 0.161], "mean_mcse": 0.01, "mean_published": 0.1}
    cells |= {"variance_bias": [-0.66, -0.64], "variance_mcse": 0.02, "variance_published": -0.5}
    found = ers_bias.judged(pd.DataFrame(cells))
    assert found[["mean_tolerance", "variance_tolerance"]].iloc[0].tolist() == pytest.approx([0.06, 0.15])
    assert found["mean_met"].tolist() == [True, False]
    assert found["variance_met"].tolist() == [False, True]


def test_criteria_are_compared_only_where_all_three_models_have_one():
    cell = {"generating": "mnrm", "ers_difference": 0, "items": 10, "middle_threshold": 0}
    aic = {"mnrm": [1, 5, 1], "irtree": [2, 4, 2], "gpcm": [3, 6]}
    found = ers_bias.picks(pd.concat(results(aic[model], name="aic", model=model, **cell) for model in aic)).iloc[0]
    assert found[["data_sets", "aic", "aic_mcse"]].tolist() == pytest.approx([3, 0.5, (0.25 / 2) ** 0.5])


def test_coverage_is_judged_overall_and_for_each_structural_parameter():
    hits = {"time_sd": 89, "sd[ers]": 88} | {f"threshold[a,{k}]": 99 for k in (1, 2, 3)}
    rows = pd.concat(results([1] * n + [5] * (100 - n), name=name) for name, n in hits.items())
    tables = experiment_named("coverage").summarise(rows)
    assert tables["summary"].set_index("name")["met"].to_dict() == {"time_sd": True, "sd[ers]": False}
    assert tables["rules"]["found"][2].startswith("94.80%")
    assert tables["rules"]["met"].tolist() == [False, True, True, False]


def test_sensitivity_and_specificity():
    careless, flagged = pd.Series([True] * 4 + [False] * 5), pd.Series([True] * 3 + [False] * 5 + [True])
    assert two_step.detection(careless, flagged) == {"sensitivity": 0.75, "specificity": 0.8}


def test_the_style_variance_follows_from_its_sd():
    sd = pd.DataFrame([{"name": "sd[ers]", "truth": 0.5, "estimate": 0.6, "sd": 0.1, "lower": 0.4, "upper": 0.8}])
    found = two_step.with_style_variance(sd).set_index("name").loc["variance[ers]"]
    assert found[["truth", "estimate", "lower", "upper"]].tolist() == pytest.approx([0.25, 0.37, 0.16, 0.64])


def test_the_published_biases_match_a_separate_transcription(shared):
    theirs = pd.read_csv(shared / "papers" / "schoenmakers-tables-2-4.csv")
    assert published.ers_bias().to_numpy().tolist() == theirs.to_numpy().tolist()
