"""The studies simulate what their methods say."""

import numpy as np
import pytest

from heedful.errors import StudyError
from heedful.models.parameters import shared_params
from heedful.models.response import probabilities
from heedful.replication import ers_bias, experiment_named, two_step

MNRM = {"generating": "mnrm", "ers_difference": -1, "items": 10, "middle_threshold": 1}
CARELESS = {"careless_percent": 30, "pattern": "straight", "separated": "well", "pauses": "yes"}


def test_the_mnrm_has_the_papers_item_parameters():
    data = ers_bias.draw(MNRM, 60, seed=1)
    found = probabilities(data.design, shared_params(data.design, data.truth), np.array([[1.0], [0.5]]))[:, 0, 0]
    # The first item's thresholds are -0.5, 0.5 and 1.5, so at trait 0.5 its steps are 1.5, 0 and -1.5.
    odds = np.exp([0 + 1.5, 1.5, 1.5, 0 + 1.5])
    assert found == pytest.approx(odds / odds.sum())
    assert data.truth[["threshold[s1_10,3]", "mean[ers[s1],focal]", "variance[s1,focal]"]].tolist() == [2.5, -1, 1]


def test_careless_people_are_fast_and_commoner_in_the_focal_group_and_only_others_pause():
    data = two_step.draw(CARELESS, 20_000, seed=1)
    careless, seconds = data.persons["careless"], data.survey.seconds
    assert careless.groupby(data.persons["group"]).mean().to_dict() == pytest.approx(
        {"reference": 0.15, "focal": 0.45}, abs=0.015
    )
    assert np.ptp(data.survey.options[careless], axis=1).max() == 0
    assert np.log(seconds[careless]).mean() == pytest.approx(-0.3, abs=0.01)
    assert (seconds[~careless] > 60).sum(axis=1).mean() == pytest.approx(0.15, abs=0.01)
    assert seconds[careless].max() < 60


@pytest.mark.filterwarnings("error")
def test_nobody_is_careless_at_a_rate_of_zero():
    (condition,) = experiment_named("two-step").chosen(["careless_percent=0", "pauses=no"])
    assert not two_step.draw(condition, 500, seed=1).persons["careless"].any()


def test_no_condition_is_run_twice():
    assert len(experiment_named("ers-bias").conditions) == 28
    assert len(experiment_named("two-step").conditions) == 3 * 3 * 2 * 2 + 2
    assert len(experiment_named("two-step").chosen(["careless_percent=0"])) == 2


def test_only_takes_any_level_of_a_factor_and_all_factors():
    chosen = experiment_named("ers-bias").chosen(["generating=gpcm", "generating=mnrm", "items=10"])
    assert [one["generating"] for one in chosen] == ["gpcm"] * 2 + ["mnrm"] * 6


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: experiment_named("recover"), "Did you mean 'recovery'"),
        (lambda: experiment_named("coverage", draws=3), "draws"),
        (lambda: experiment_named("two-step", from_fit="out"), "--from is only for recovery"),
        (lambda: experiment_named("recovery", tree_people=5000), "only for ers-bias"),
        (lambda: experiment_named("ers-bias").chosen(["item=10"]), "Did you mean 'items=10'"),
        (lambda: experiment_named("ers-bias").chosen(["generating=gpcm", "ers_difference=1"]), "Leave one out"),
    ],
)
def test_wrong_settings_are_refused(call, message):
    with pytest.raises(StudyError, match=message):
        call()
