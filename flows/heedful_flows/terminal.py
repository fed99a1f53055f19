"""What the commands show: progress and failures on standard error, results on standard output."""

import threading
from typing import TYPE_CHECKING, Any, Self

from rich.console import Console
from rich.progress import Progress, SpinnerColumn, TaskID, TextColumn, TimeElapsedColumn
from rich.table import Table
from rich.text import Text

from heedful.plan.failures import Failure
from heedful.plan.harness import Observer
from heedful.text import printable

if TYPE_CHECKING:
    from heedful.plan.record import Record

COUNTS = ("input", "used", "ignored", "rejected", "persons", "responses")
COLUMNS = {  # column of the comparison: heading and format
    "n_persons": ("people", ",.0f"),
    "loo": ("LOO", ",.1f"),
    "loo_difference": ("diff.", ",.1f"),
    "loo_difference_se": ("SE", ",.1f"),
    "aic": ("AIC", ",.1f"),
    "bic": ("BIC", ",.1f"),
    "rank": ("rank", ".0f"),
    "careless_rate": ("careless", ".1%"),
}


def plain(text: str, style: str = "") -> Text:
    """Text that is shown as it is written: never markup, never a terminal command."""
    return Text(printable(text), style)


def say(text: str, *, error: bool = False, style: str = "") -> None:
    Console(stderr=error).print(plain(text, style), soft_wrap=True)


class Display(Observer):
    """A spinner per running step on a terminal, and a line per finished step anywhere."""

    def __init__(self) -> None:
        console = Console(stderr=True)
        columns = SpinnerColumn(), TextColumn("{task.description}", markup=False), TimeElapsedColumn()
        self._live = Progress(*columns, console=console, transient=True, redirect_stdout=False)
        self._rows: dict[str, TaskID] = {}
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        if self._live.console.is_terminal:
            self._live.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._live.console.is_terminal:
            self._live.stop()

    def note(self, text: str) -> None:
        self._live.console.print(plain(text), soft_wrap=True)

    def progress(self, step: str, text: str) -> None:
        line = plain(f"{step}: {text}").plain
        with self._lock:
            if step not in self._rows:
                self._rows[step] = self._live.add_task(line)
                if not self._live.console.is_terminal:
                    self.note(line)
            self._live.update(self._rows[step], description=line)

    def ended(self, step: str, outcome: str) -> None:
        with self._lock:
            if step in self._rows:
                self._live.remove_task(self._rows.pop(step))
        self.note(f"{step}: {outcome}")


def comparison_rows(record: "Record") -> list[dict[str, str]]:
    """The comparison as it is shown, without the columns that no model fills."""
    filled = {
        name: shown for name, shown in COLUMNS.items() if any(row.get(name) is not None for row in record.comparison)
    }
    if len({row["ranked_with"] for row in record.comparison} - {None}) > 1:  # or two models would both seem first
        filled["ranked_with"] = ("ranked against", "s")
    return [
        {"model": row["model"], "status": _status(row, record.stale)}
        | {heading: "" if row[name] is None else format(row[name], spec) for name, (heading, spec) in filled.items()}
        for row in record.comparison
    ]


def _status(row: dict[str, Any], stale: dict[str, str]) -> str:
    return ("converged" if row["converged"] else "NOT CONVERGED") + (", stale" if row["folder"] in stale else "")


def counts(record: "Record") -> dict[str, int]:
    """The run's headline counts."""
    changed = {f"earlier {flag} changed": count for flag, count in record.flags_changed.items() if count}
    return {name: record.etl["counts"][name] for name in COUNTS} | record.screening.get("flagged", {}) | changed


def show_record(record: "Record", place: str) -> None:
    say(", ".join(f"{name}: {count:,}" for name, count in counts(record).items()))
    for warning in _etl_warnings(record.etl["counts"]):
        say(warning, style="yellow")
    if rows := comparison_rows(record):
        _show_table(rows)
        say("Lower is better. Ranks and differences are among converged fits of the same people and data.", style="dim")
    for note in record.notes:
        say(note)
    for result, why in record.stale.items():
        say(f"Stale: {result}: {why}.", style="yellow")
    say(f"Results are in {place}")
    for failure in record.failures:
        show_failure(failure)


def _etl_warnings(found: dict[str, Any]) -> list[str]:
    """What did not fail the ETL, but may be a mistake in the study file."""
    unmatched = found["unmatched_in_data"]
    lists = {
        "Rejected, and listed in rejected/": [f"{why} {count:,}" for why, count in found["rejected_by_reason"].items()],
        "Ignored event types": [f"{name} {count:,}" for name, count in found["unmapped_events"].items()],
        "Items that nobody answered": found["unanswered_items"],
        "People missing from the persons file": [f"{unmatched:,}"] if unmatched else [],
    }
    return [f"{what}: {', '.join(some[:8])}{', ...' * (len(some) > 8)}" for what, some in lists.items() if some]


def _show_table(rows: list[dict[str, str]]) -> None:
    table = Table(box=None, pad_edge=False)
    for heading in rows[0]:
        table.add_column(heading, justify="left" if heading in ("model", "status") else "right")
    for row in rows:
        table.add_row(*map(plain, row.values()), style=None if row["status"] == "converged" else "yellow")
    Console(width=200).print(table)  # a narrow terminal may wrap a row, but no digit is cut off


def show_failure(failure: Failure) -> None:
    if failure.trace:
        say(failure.trace, error=True)
    say(": ".join(filter(None, ["Error", failure.step, failure.message])), error=True, style="red")
