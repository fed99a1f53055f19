"""Run the data sets that a study's folder still lacks, then summarise all that it holds."""

import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pandas as pd

from heedful.errors import NotConvergedError, StudyError
from heedful.plan.harness import Observer
from heedful.replication.experiment import Condition, Experiment, Tables, label
from heedful.replication.folder import claimed
from heedful.replication.summaries import cpu_seconds
from heedful.store import read_table, write_json, write_table
from heedful.workers import Executor, Progress, TimeLimitError, WorkerDiedError

FITS_PER_JOB = 4  # a data set has at most three, which stop themselves at the time limit; one more is slack
SLACK_SECONDS = 600  # for starting a worker and compiling
OF_A_ROW = ["name", "truth", "estimate", "sd", "lower", "upper"]
Work = Callable[[], pd.DataFrame]


@dataclass(frozen=True, eq=False)
class Replicated:
    """`fits` has a row per fit, however it ended. `lost` names the jobs without a result, which a rerun tries again."""

    tables: Tables
    fits: pd.DataFrame
    cpu_seconds: float
    lost: list[str]


def replicate(
    experiment: Experiment,
    folder: str | Path,
    executor: Executor,
    *,
    replications: int | None = None,
    only: Sequence[str] = (),
    parallel: int = 1,
    observer: Observer | None = None,
) -> Replicated:
    """Bring the conditions chosen by `only` up to `replications` data sets each, `parallel` at a time."""
    conditions, folder = experiment.chosen(only), Path(folder)
    count = experiment.replications if replications is None else replications
    seconds = FITS_PER_JOB * experiment.settings.time_limit + SLACK_SECONDS
    run = partial(_run, executor, seconds, parallel, observer or Observer())
    with claimed(folder, experiment.identity):
        files = {label(one): folder / "calibrations" / f"{label(one)}.parquet" for one in conditions}
        needing = [one for one in conditions if count and experiment.needs_calibration(one)]
        lost = run("calibrations", {files[label(one)]: partial(experiment.calibrate, one) for one in needing})
        values = {
            name: dict(_read(file)[["name", "estimate"]].to_numpy()) for name, file in files.items() if file.exists()
        }
        ready = [one for one in conditions if one not in needing or label(one) in values]
        trials: dict[Path, Work] = {
            folder / "data-sets" / label(one) / f"{number:05d}.parquet": partial(
                _trial, experiment, one, number, values.get(label(one), {})
            )
            for number in range(1, count + 1)
            for one in ready
        }
        return _summarise(experiment, folder, lost + run("data sets", trials))


def _trial(experiment: Experiment, condition: Condition, number: int, calibration: Mapping[str, float]) -> pd.DataFrame:
    seed = experiment.seed_for(condition, number)
    rows = pd.concat(experiment.trial(condition, seed, calibration), ignore_index=True)
    return rows.assign(**condition, condition=label(condition), replication=number, seed=seed)


def _timed(work: Work, progress: Progress) -> pd.DataFrame:
    started = time.process_time()
    return work().assign(cpu_seconds=time.process_time() - started)


def _run(
    executor: Executor, seconds: float, parallel: int, observer: Observer, step: str, jobs: dict[Path, Work]
) -> list[str]:
    """Do, in order, the jobs whose file is missing. Returns what became of those that gave no result."""
    missing = {file: work for file, work in jobs.items() if not file.exists()}
    if not missing:
        return []
    lost, had = [], len(jobs) - len(missing)
    observer.progress(step, f"{had} of {len(jobs)}")
    threads = ThreadPoolExecutor(parallel)
    try:
        files = {
            threads.submit(executor.call, partial(_timed, work), seconds, lambda text: None): file
            for file, work in missing.items()
        }
        for done, future in enumerate(as_completed(files), had + 1):
            try:
                write_table(future.result(), files[future])
            except (WorkerDiedError, TimeLimitError, NotConvergedError) as error:
                lost.append(f"{files[future]}: {error}")
            observer.progress(step, f"{done} of {len(jobs)}")
            if 20 * done // len(jobs) > 20 * (done - 1) // len(jobs) and done < len(jobs):
                observer.note(f"{step}: {done} of {len(jobs)}")
    finally:
        threads.shutdown(wait=False, cancel_futures=True)  # an interrupt must not wait for the queue
    observer.ended(step, f"{len(jobs) - len(lost)} of {len(jobs)} done")
    return lost


def _summarise(experiment: Experiment, folder: Path, lost: list[str]) -> Replicated:
    places = [folder / "data-sets" / label(one) for one in experiment.conditions]
    files = [file for place in places for file in sorted(place.glob("[0-9]*.parquet"))]
    if not files:
        raise StudyError(" ".join([f"{folder}: no data set has finished. Run at least one replication.", *lost[:1]]))
    results = pd.concat(map(_read, files), ignore_index=True)
    fits = results.drop(columns=[*OF_A_ROW, "cpu_seconds"]).drop_duplicates(["condition", "replication", "model"])
    tables = experiment.summarise(results)
    for name, table in (tables | {"results": results, "fits": fits}).items():
        write_table(table, folder / f"{name}.parquet")
    calibrating = sum(_read(file)["cpu_seconds"].iloc[0] for file in folder.glob("calibrations/[!.]*.parquet"))
    spent = cpu_seconds(results) + calibrating
    record = {"data_sets": len(files), "fits": fits["status"].value_counts().to_dict(), "lost": lost}
    write_json(record | {"cpu_seconds": spent, "calibration_cpu_seconds": calibrating}, folder / "run.json")
    return Replicated(tables, fits, spent, lost)


def _read(file: Path) -> pd.DataFrame:
    return read_table(file).to_pandas()
