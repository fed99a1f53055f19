"""A run that dies at any point is made good by the next, even if the input has changed again meanwhile."""

import errno
import multiprocessing
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from itertools import count
from pathlib import Path

import pandas as pd
import pytest

from etl.logs import assert_same_tables, deliver, log, published, study_of
from heedful.errors import HeedfulError
from heedful.etl import is_current, read_survey, rescan, update, update_tables

VISIT = "open 0, Q1=1 5, Q2=2 7, close 8"


def test_a_failure_at_every_rename_loses_nothing(tmp_path, monkeypatch):
    study, out, rename = study_of(tmp_path), tmp_path / "out", Path.replace
    deliver(tmp_path, "a.csv", pd.concat([log(VISIT, name) for name in "abcd"]))
    update_tables(study, tmp_path / "clean")
    update_tables(study, out)

    for fatal in count():
        renames = count()

        def failing(path, target, renames=renames, fatal=fatal):
            if next(renames) == fatal:
                raise OSError(errno.ENOSPC, "No space left on device")
            return rename(path, target)

        deliver(tmp_path, "b.csv", pd.concat([log("open 20, Q1=4 21", "a"), log("open 0, Q1=4 1", "z")]))
        with monkeypatch.context() as patch:
            patch.setattr(Path, "replace", failing)
            patch.setattr(update, "_tidy", lambda *_: None)  # a killed process cleans nothing up
            try:
                update_tables(study, out)
                break
            except OSError:
                pass
        assert len(published(out)["persons"]) in (4, 5)
        with pytest.raises(HeedfulError, match="unfinished"):
            read_survey(study, out)

        (tmp_path / "logs/b.csv").unlink()
        assert not is_current(study, out)
        update_tables(study, out)
        assert_same_tables(out, tmp_path / "clean")
        assert len(list((out / "_etl/segments").iterdir())) == 1
    assert fatal >= 6


@pytest.mark.slow
def test_units_of_work_run_in_other_processes(tmp_path, monkeypatch):
    monkeypatch.setattr(rescan, "UNIT_ROWS", 10)
    study = study_of(tmp_path)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        for file, names in (("a.csv", "abcdefgh"), ("b.csv", "z")):
            deliver(tmp_path, file, pd.concat([log(VISIT, name) for name in names]))
            update_tables(study, tmp_path / "out", mapper=pool.map)
    update_tables(study, tmp_path / "clean")
    assert_same_tables(tmp_path / "out", tmp_path / "clean")


def test_a_run_with_nothing_new_loads_no_heavy_library(tmp_path):
    deliver(tmp_path, "a.csv", log(VISIT))
    (tmp_path / "study.toml").write_text('[input]\npath = "logs"\ntime_unit = "s"\n')
    update_tables(study_of(tmp_path, scales={}, input={"missing": []}), tmp_path / "out")
    script = """
import sys, pathlib, heedful, heedful.etl
assert not heedful.etl.update_tables(heedful.load_study("study.toml"), pathlib.Path("out")).changed
assert not {"numba", "jax", "prefect", "matplotlib", "networkx"} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
