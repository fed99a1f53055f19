"""Say that a result is stale in the places where someone would look at it."""

import html
import re
from pathlib import Path

from heedful.store import atomic, read_json, read_table, write_json, write_table

STALE = "stale.json"
BANNER = re.compile(r'<p id="stale-report".*?</p>')
BODY = re.compile(r"<body[^>]*>|\Z")


def read_stale(out: Path) -> dict[str, str]:
    """Why each stale result is stale, by its path in the output, such as `indices.parquet` or `fits/joint`."""
    return read_json(out / STALE)["stale"] if (out / STALE).exists() else {}


def mark(out: Path, stale: dict[str, str], run: str) -> None:
    """Mark these results and unmark all others, rewriting only the files whose marks change."""
    if stale != read_stale(out):
        write_json({"run": run, "stale": stale}, out / STALE)
    for file in (out / "fits").rglob("fit.json"):
        _mark_fit(file, stale.get(file.parent.relative_to(out).as_posix()))
    if (out / "comparison.parquet").exists():
        _mark_comparison(out / "comparison.parquet", stale, run)
    if (out / "report.html").exists():
        _mark_report(out / "report.html", stale.get("report.html"))


def _mark_fit(file: Path, why: str | None) -> None:
    diagnostics = read_json(file)
    if diagnostics.pop("stale", None) != why:
        write_json(diagnostics | ({"stale": why} if why else {}), file)


def _mark_comparison(file: Path, stale: dict[str, str], run: str) -> None:
    comparison = read_table(file).to_pandas()
    marks = [folder in stale for folder in comparison["folder"]]
    if marks != comparison["stale"].tolist():
        write_table(comparison.assign(stale=marks), file, run)


def _mark_report(file: Path, why: str | None) -> None:
    """A banner, since drawing the report again would cost more than the ETL that made it stale."""
    page = file.read_text("utf-8")
    banner = (
        '<p id="stale-report" role="alert" style="padding:1em;background:#fde68a;color:#000">'
        f"This report is stale: {html.escape(why or '')}. Run <code>heedful report</code> to renew it.</p>"
    )
    marked = BODY.sub(lambda body: body[0] + (banner if why else ""), BANNER.sub("", page), count=1)
    if marked != page:
        with atomic(file) as draft:
            draft.write_text(marked, "utf-8")
