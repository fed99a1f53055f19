"""The report: one HTML page made from the output folder."""

from dataclasses import asdict
from pathlib import Path

from jinja2 import Environment, PackageLoader

from heedful.etl import read_summary
from heedful.plan.marks import read_stale
from heedful.store import atomic, read_table
from heedful.study import Study


def write_report(study: Study, out: Path, run: str = "") -> None:
    """Write `report.html` with the counts, the comparison of the models and whatever is stale."""
    comparison = out / "comparison.parquet"
    template = Environment(loader=PackageLoader(__name__, "."), autoescape=True).get_template("report.html.jinja")
    page = template.render(
        title=study.label,
        run=run,
        counts=asdict(read_summary(out))["counts"],
        models=read_table(comparison).to_pylist() if comparison.exists() else [],
        stale={result: why for result, why in read_stale(out).items() if result != "report.html"},
    )
    with atomic(out / "report.html") as draft:
        draft.write_text(page, "utf-8")
