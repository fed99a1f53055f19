"""Order, resuming and accounting, with a study that needs no fits."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from filelock import FileLock

from heedful.errors import HeedfulError, StudyError
from heedful.replication import replicate
from heedful.replication.experiment import Experiment, Settings
from heedful.replication.outcome import outcome
from heedful.replication.summaries import performance
from heedful.simulation import simulate
from heedful.store import read_json
from heedful.workers import WorkerDiedError


@dataclass(frozen=True)
class Toy(Experiment):
    name, replications, people = "toy", 2, 60
    conditions = ({"level": "a"}, {"level": "b"})

    def needs_calibration(self, condition):
        return condition["level"] == "b"

    def calibrate(self, condition):
        return pd.DataFrame({"name": ["x"], "estimate": [7.0]})

    def trial(self, condition, seed, calibration):
        row = {"name": "x", "truth": calibration.get("x", 0.0), "estimate": np.random.default_rng(seed).normal()}
        yield pd.DataFrame([row | {"sd": 1.0, "lower": -2.0, "upper": 2.0, "model": "m", "status": "converged"}])

    def summarise(self, results):
        return {"summary": performance(results, ["level"])}


class Here:
    """Runs jobs in this process, remembers which, and raises `error` at the `failing` one."""

    def __init__(self, failing=None, error=None):
        self.done, self.failing, self.error = [], failing, error

    def call(self, job, seconds, progress):
        table = job(progress)
        which = f"{table['level'][0]}{table['replication'][0]}" if "level" in table else "calibration"
        if which == self.failing:
            raise self.error
        self.done.append(which)
        return table


TOY = Toy(Settings(people=60))


def estimates(folder):
    return pd.read_parquet(folder / "results.parquet")["estimate"].tolist()


def test_jobs_go_replication_by_replication_and_are_never_redone(tmp_path):
    first, second = Here(), Here()
    replicate(TOY, tmp_path, first)
    done = replicate(TOY, tmp_path, second, replications=3)
    assert first.done == ["calibration", "a1", "b1", "a2", "b2"]
    assert second.done == ["a3", "b3"]
    assert done.tables["summary"][["truth", "converged"]].to_numpy().tolist() == [[0, 3], [7, 3]]
    assert read_json(tmp_path / "run.json")["cpu_seconds"] == done.cpu_seconds > 0


def test_an_interrupted_run_continues_to_the_same_results(tmp_path):
    replicate(TOY, tmp_path / "whole", Here(), parallel=2)
    with pytest.raises(KeyboardInterrupt):
        replicate(TOY, tmp_path / "parts", Here("b2", KeyboardInterrupt()), only=["level=b"])
    assert len(replicate(TOY, tmp_path / "parts", Here(), replications=0).fits) == 1
    replicate(TOY, tmp_path / "parts", rest := Here())
    assert rest.done == ["a1", "a2", "b2"]
    assert estimates(tmp_path / "parts") == estimates(tmp_path / "whole")
    assert len(set(estimates(tmp_path / "whole"))) == 4


def test_another_seed_gives_other_data(tmp_path):
    replicate(TOY, tmp_path / "one", Here())
    replicate(Toy(Settings(people=60, seed=2)), tmp_path / "two", Here())
    assert not set(estimates(tmp_path / "one")) & set(estimates(tmp_path / "two"))


@pytest.mark.parametrize(("failing", "again"), [("a1", ["a1"]), ("calibration", ["calibration", "b1", "b2"])])
def test_a_lost_job_is_reported_and_tried_again(tmp_path, failing, again):
    (lost,) = replicate(TOY, tmp_path, Here(failing, WorkerDiedError("it died"))).lost
    assert "it died" in lost
    assert not replicate(TOY, tmp_path, rest := Here()).lost
    assert rest.done == again


def test_changed_settings_never_mix_with_old_results(tmp_path):
    replicate(TOY, tmp_path, Here())
    with pytest.raises(StudyError, match="draws = 400, not 100"):
        replicate(Toy(Settings(people=60, draws=100)), tmp_path, Here(), replications=3)
    assert len(list(tmp_path.glob("data-sets/*/*"))) == 4


@pytest.mark.parametrize("file", ["summary.parquet", "settings.json"])
def test_someone_elses_files_are_left_alone(tmp_path, file):
    (tmp_path / file).write_text("{}")
    with pytest.raises(StudyError, match="Name a new folder"):
        replicate(TOY, tmp_path, Here())
    assert (tmp_path / file).read_text() == "{}"


def test_one_run_at_a_time(tmp_path):
    with FileLock(tmp_path / ".lock"), pytest.raises(HeedfulError, match="another run"):
        replicate(TOY, tmp_path, Here())


def test_a_refused_fit_keeps_its_rows_and_its_reason():
    data = simulate(20, (4, 4))
    rows = outcome(data.survey, "joint", {}, data.truth)
    assert rows["name"].tolist() == data.truth.index.tolist()
    assert set(rows["status"]) == {"refused"}
    assert rows["estimate"].isna().all()
    assert "at least 30 people" in rows["note"][0]
