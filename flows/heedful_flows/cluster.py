"""An existing Dask cluster as the place where the ETL's units and the fits run."""

import operator
import secrets
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from heedful.errors import HeedfulError, StudyError
from heedful.output import local_folder
from heedful.study import Study
from heedful.workers import Job, Progress, WorkerDiedError, call_alone
from heedful_flows.server import prepare_prefect

T = TypeVar("T")
WAIT_FOR_WORKERS = 300


class Cluster:
    """Dask itself moves the work of a worker that dies to another."""

    def __init__(self, client: Any, out: Path) -> None:
        self._client, self._out = client, out
        self._shares_output = False

    def map(self, function: Callable[[Any], T], items: Iterable[Any]) -> list[T]:
        if not self._shares_output:
            self._require_shared_output()
        # Bound to its function, an item is opaque to Dask, which would otherwise take tuples and lists apart.
        futures = self._client.map(operator.call, [partial(function, item) for item in items], pure=False)
        for future in futures:  # wait for all, even after a failure: none may be writing when the lock is released
            future.exception()
        return self._gather(futures)

    def call(self, job: Job[T], seconds: float, progress: Progress) -> T:
        progress("on the cluster")
        return self._gather([self._client.submit(call_alone, job, seconds, pure=False)])[0]

    def _gather(self, futures: list[Any]) -> list[Any]:
        from distributed import KilledWorker

        try:
            return self._client.gather(futures)
        except KilledWorker:
            raise WorkerDiedError("every Dask worker that tried it died. Give the workers more memory.") from None

    def _require_shared_output(self) -> None:
        probe = self._out / f".probe-{secrets.token_hex(4)}"
        probe.touch()
        try:
            seen = self._client.run(Path.exists, probe, on_error="ignore")
        finally:
            probe.unlink()
        if blind := [worker for worker, sees in seen.items() if not sees]:
            raise HeedfulError(
                f"--dask: worker {blind[0]} cannot see {self._out}, where the ETL writes. Mount that folder at the "
                "same path on every worker, or run `heedful etl` without --dask first."
            )
        self._shares_output = True


@contextmanager
def connect(address: str, study: Study) -> Iterator[Cluster]:
    prepare_prefect(quiet=True)
    try:
        from prefect_dask.client import PrefectDaskClient
    except ImportError:
        raise StudyError("--dask needs prefect-dask. Install heedful[dask].") from None
    try:
        client = PrefectDaskClient(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise HeedfulError(f"--dask {address}: {error}. Give the address of a running scheduler.") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=WAIT_FOR_WORKERS)
        except TimeoutError:
            raise HeedfulError(f"--dask {address}: no worker joined in {WAIT_FOR_WORKERS} s. Start one.") from None
        yield Cluster(client, local_folder(study))
