"""How and where steps run. The commands and the Prefect flow differ only in this."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from heedful.plan import Request
from heedful.study import Study
from heedful.workers import Executor, Workers, usable_cores

DEFAULT_MODELS = 6


class Observer:
    """Hears what happens, from any thread. This one says nothing."""

    def note(self, text: str) -> None: ...

    def progress(self, step: str, text: str) -> None: ...

    def ended(self, step: str, outcome: str) -> None: ...


@dataclass(frozen=True)
class Harness:
    """`executor` runs fits, `mapper` the units of the ETL, and `perform` wraps each named step."""

    executor: Executor
    mapper: Callable[..., Any] = map
    perform: Callable[[str, Callable[[], None]], None] = lambda name, work: work()
    observer: Observer = Observer()  # noqa: RUF009 (it holds no state)


def start_workers(study: Study, request: Request, count: int | None = None) -> Workers:
    """No more workers than the request has fits for. They load JAX while the earlier stages run."""
    fits = {"etl": 0, "screen": 0, "score": 1}.get(request.through)
    if fits is None:
        fits = len(request.models or study.analysis.models or ()) or DEFAULT_MODELS
    return Workers(min(fits, count or usable_cores()), preload="heedful.fitting")
