import pytest

from heedful.report import write_report
from heedful.report.results import Results
from heedful.simulation import write_study
from report.outputs import run_to_fits, write_wide_study
from report.pages import FORMULA, MATHS, SCRIPT

EVERY_KIND = '[analysis]\nmodels = ["plain", "ers", "careless", "joint", "two-step-liberal", "mnrm", "irtree"]'


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """A study from an event log, and its output folder with the report."""
    study, out = run_to_fits(write_study(tmp_path_factory.mktemp("demo"), people=200, scales=(4, 3)))
    write_report(study, out, "run-1")
    return study, out


@pytest.fixture(scope="session")
def hostile(tmp_path_factory):
    """Items, groups and scales named as a script, a formula and mathematics, under every kind of model."""
    names = {"s1_1": SCRIPT, "s1_2": FORMULA, "s1_3": MATHS, "s1": f"{MATHS}{SCRIPT}", "s2": "=2+2"}
    groups = {MATHS: 70, SCRIPT: 40, FORMULA: 40, "_$y^$\x07 \u65e5\u672c": 40}
    folder = tmp_path_factory.mktemp("hostile")
    study, out = run_to_fits(write_wide_study(folder, groups, names=names, settings=EVERY_KIND))
    write_report(study, out)
    return study, out


@pytest.fixture(scope="session")
def results(demo):
    return Results.load(*demo)


@pytest.fixture(scope="session")
def grouped(hostile):
    return Results.load(*hostile)
