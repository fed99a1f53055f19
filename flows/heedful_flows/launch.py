"""Starting the stages: directly, as a Prefect flow, or on a schedule."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING, Any
from zoneinfo import ZoneInfo

from heedful.errors import StudyError
from heedful.plan import Request
from heedful.plan.harness import Harness, start_workers
from heedful.study import Study, load_study

if TYPE_CHECKING:
    from heedful.plan.record import Record


@contextmanager
def open_harness(study: Study, request: Request, workers: int | None, dask: str | None) -> Iterator[Harness]:
    if dask:
        from heedful_flows.cluster import connect

        with connect(dask, study) as cluster:
            yield Harness(cluster, cluster.map)
    else:
        with start_workers(study, request, workers) as pool:
            yield Harness(pool)


def carry_out_and_show(study: Study, request: Request, harness: Harness) -> "Record":
    from heedful.output import location
    from heedful.output.urls import without_secrets
    from heedful.plan.order import carry_out
    from heedful_flows.terminal import Display, show_record

    with Display() as display:
        record = carry_out(study, request, replace(harness, observer=display))
    show_record(record, without_secrets(location(study)))
    return record


def run_stages(file: Path, request: Request, workers: int | None, dask: str | None) -> int:
    """Without Prefect. Returns the exit code."""
    study = load_study(file)
    with open_harness(study, request, workers, dask) as harness:
        return carry_out_and_show(study, request, harness).exit_code


def run_flow(file: Path, **options: Any) -> int:
    """On the user's Prefect server or a temporary one. Returns the exit code."""
    from heedful_flows.server import prepare_prefect, some_server

    study = load_study(file)
    prepare_prefect(quiet=True)
    # The workers start first, and warm up while Prefect loads.
    with open_harness(study, Request(), options["workers"], options["dask"]) as harness, some_server():
        from heedful_flows.flow import READY_HARNESS, RunFailedError, run_study

        READY_HARNESS.set(harness)
        try:
            run_study(str(study.file), **options)
        except RunFailedError as error:
            return error.exit_code
    return 0


def serve_flow(file: Path, cron: str, timezone: str, **options: Any) -> None:
    from heedful.models.catalogue import check_model_name
    from heedful_flows.server import configured_server, prepare_prefect

    study = load_study(file)
    for model in study.analysis.models or ():
        check_model_name(model, study)
    prepare_prefect(quiet=False)
    from prefect.client.schemas.objects import ConcurrencyLimitConfig, ConcurrencyLimitStrategy
    from prefect.schedules import Cron
    from prefect.types.entrypoint import EntrypointType

    from heedful_flows.flow import run_study

    try:
        schedule = Cron(cron, timezone=timezone)
        ZoneInfo(timezone)
    except (ValueError, KeyError):
        raise StudyError(
            f"--cron {cron!r} in time zone {timezone!r} is not a schedule. "
            "Give five fields, such as '*/15 * * * *', and a zone such as Europe/Berlin."
        ) from None
    if not configured_server():
        raise StudyError(
            "`heedful serve` needs a Prefect server, since the temporary one never schedules. Start one with "
            "`prefect server start`, and set PREFECT_API_URL=http://127.0.0.1:4200/api."
        )
    run_study.serve(
        name=study_name(study),
        schedule=schedule,
        parameters={"study": str(study.file), **options},
        # A run that falls due during another is dropped: queued, such runs would pile up.
        global_limit=ConcurrencyLimitConfig(limit=1, collision_strategy=ConcurrencyLimitStrategy.CANCEL_NEW),
        entrypoint_type=EntrypointType.MODULE_PATH,
    )


def study_name(study: Study) -> str:
    """A name that Prefect accepts for deployments and artifacts, and that no other study file shares."""
    file = study.file or Path()
    words = re.findall(r"[a-z0-9]+", f"{file.parent.name} {file.stem}".lower())
    return "-".join([*words, sha256(bytes(file)).hexdigest()[:6]])
