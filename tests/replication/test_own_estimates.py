"""`--from` asks for the same design as the fit had."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from heedful.errors import StudyError
from heedful.fit import Fit
from heedful.models.specify import specify
from heedful.replication import experiment_named, own_estimates
from heedful.simulation import simulate
from heedful.study.analysis import Analysis


def saved_fit(folder, model, analysis, converged=True):
    """A fit whose estimates are a simulation's truth."""
    data = simulate(200, (5,), 5, model=model, reverse=["s1_2"], analysis=analysis)
    designs, _ = specify(data.design.model, data.survey, Analysis(**analysis))
    parameters = data.truth.rename("estimate").rename_axis("name").reset_index()
    diagnostics = {"converged": converged, "method": "importance", "n_persons": 200}
    fit = Fit(model, tuple(designs), np.zeros(0), parameters, data.persons, pd.DataFrame(), diagnostics)
    return fit.save(folder), designs


@pytest.mark.parametrize(
    ("model", "analysis"),
    [
        ("joint", {"pauses": "keep"}),
        ("joint-irtree", {}),
        ("ers", {"styles": ["free"], "times": "none"}),
        ("ers", {"styles": ["acquiescent", "mine"], "scoring": {"mine": [1, 0, 2, 0, 1]}}),
        ("mnrm", {"styles": ["extreme", "midpoint"]}),
    ],
)
def test_the_refit_has_the_fits_design(tmp_path, monkeypatch, model, analysis):
    folder, designs = saved_fit(tmp_path, model, analysis)
    monkeypatch.setattr(own_estimates, "outcome", lambda *call: call)
    ((survey, name, choices, *_),) = experiment_named("recovery", from_fit=folder).trial({}, 1, {})
    assert (name, len(survey)) == (model, 200)
    assert specify(designs[0].model, survey, Analysis(**choices))[0] == designs


def test_other_estimates_are_other_settings(tmp_path):
    experiment = experiment_named("recovery", from_fit=saved_fit(tmp_path, "joint", {})[0])
    assert replace(experiment, truth=experiment.truth | {"time_sd": 0.6}).identity != experiment.identity


def test_an_unconverged_fit_gives_no_truth(tmp_path):
    with pytest.raises(StudyError, match="did not converge"):
        experiment_named("recovery", from_fit=saved_fit(tmp_path, "joint", {}, converged=False)[0])
