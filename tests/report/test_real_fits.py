import pandas as pd

from heedful.etl import read_survey
from heedful.simulation import write_study
from heedful.study import load_study
from report.outputs import run_to_fits
from report.pages import downloads, text


class Here:
    def call(self, job, seconds, progress):
        return job(progress)


def test_a_real_fit_reaches_the_page(tmp_path):
    study_file = write_study(tmp_path, people=300, scales=(6,), careless_rate=0.15)
    study_file.write_text(study_file.read_text() + '[analysis]\nmodels = ["careless"]\ndraws = 50')
    _, out = run_to_fits(study_file, Here(), "report")
    rate = pd.read_parquet(out / "fits/careless/parameters.parquet").set_index("name").loc["careless_rate"]
    assert f"{rate['estimate']:.1%} of people answered carelessly (95% interval {rate['lower']:.1%}" in text(out)
    assert "careless converged" in text(out, "diagnostics")
    assert "predictive-checks" in downloads(out, "svg")


def test_the_three_country_study_has_its_keys_right(shared, tmp_path, pytestconfig):
    settings = (pytestconfig.rootpath / "data/pisa2009.toml").read_text()
    (tmp_path / "study.toml").write_text(
        settings.replace("../../shared", str(shared)).replace("../out/pisa2009", "out")
    )
    survey = read_survey(load_study(tmp_path / "study.toml"), run_to_fits(tmp_path / "study.toml", through="etl")[1])
    keyed = pd.DataFrame(survey.options).where(survey.options > 0) * [item.key for item in survey.items]
    assert survey.persons["group"].nunique() == 3
    assert (keyed.corr() > 0).all(axis=None)
