"""Time the indices against `insufficient-effort` on simulated people, and against R's timings on `psych::bfi`.

    python benchmarks/indices.py [--people 1000000] [--items 60] [--missing 0.02] [--bfi bfi_items.csv]

Each contender runs in a fresh process. Peak memory is that process's, imports and data included; times leave both out.
"""

import argparse
import multiprocessing
import resource
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
import pandas as pd

from heedful.screening import indices, screen
from heedful.screening.sample import Sample
from heedful.study.screening import Screening
from heedful.survey import Item, Survey

SCALE_ITEMS = 5
OPTIONS = 6
SETTINGS = Screening(synonyms_above=0.4, antonyms_below=-0.3)

# CPU seconds of `careless` 1.2.2 on bfi, taken once on another, busy machine: not side by side.
R_SECONDS = {"longstring": 0.08, "irv": 0.04, "evenodd": 3.66, "mahad": 0.15, "psychsyn": 0.19, "psychant": 0.20}

Work = Callable[[], object]


def simulate(people: int, items: int, missing: float) -> Survey:
    """Independent scales, each with one reversed item. Cells go missing at random, so most patterns are rare."""
    rng = np.random.default_rng(1)
    keys = np.where(np.arange(items) % SCALE_ITEMS == 0, -1, 1)
    options, seconds = np.empty((people, items), np.int8), np.empty((people, items), np.float32)
    for start in range(0, people, 10_000):
        shape = options[start : start + 10_000].shape
        traits = rng.normal(size=(shape[0], items // SCALE_ITEMS)).repeat(SCALE_ITEMS, axis=1)
        answered = rng.random(shape) >= missing
        latent = 3.5 + keys * traits + 0.8 * rng.normal(size=shape)
        options[start : start + 10_000] = np.rint(latent).clip(1, OPTIONS) * answered
        times = rng.lognormal(rng.normal(1.2, 0.4, (shape[0], 1)), 0.5, shape)
        seconds[start : start + 10_000] = np.where(answered, times, np.nan)
    return as_survey(options, keys, seconds)


def as_survey(options: np.ndarray, keys: np.ndarray, seconds: np.ndarray | None = None) -> Survey:
    items = tuple(Item(f"Q{i}", f"scale{i // SCALE_ITEMS}", OPTIONS, int(key)) for i, key in enumerate(keys))
    return Survey(pd.DataFrame({"person": np.arange(len(options))}).astype(str), items, options, seconds)


def their_indices(survey: Survey) -> Work:
    import ier
    from ier.longstring import longstring_scores

    answers = np.where(survey.options > 0, survey.options, np.nan)
    sizes = [len(columns) for columns in survey.scales.values()]
    return lambda: [
        ier.response_time(survey.seconds, metric="mean"),
        longstring_scores(answers, na_rm=True),
        ier.mahad(answers, na_rm=True),  # scores the complete rows only
        ier.irv(answers),
        ier.irv(answers, split=True, num_split=SETTINGS.irv_parts),
        ier.evenodd(answers, sizes),
        ier.psychsyn(answers, critval=SETTINGS.synonyms_above),
        ier.psychant(answers, critval=SETTINGS.antonyms_below),
        ier.person_total(answers),
    ]


def same_indices(survey: Survey) -> Work:
    ours_alone = (indices.long_string_by_scale, indices.same_option_share, indices.failed_checks)
    measures = [measure for measure in indices.MEASURES if measure not in ours_alone]
    return lambda: Sample.everyone(survey, SETTINGS, "keep").measure(measures)


def whole_screening(survey: Survey) -> Work:
    return partial(screen, survey, SETTINGS)


def read_bfi(path: str) -> Survey:
    answers = pd.read_csv(path, index_col="id").fillna(0)
    keys = np.where(answers.columns.isin(["A1", "C4", "C5", "E1", "E2", "O2", "O5"]), -1, 1)
    return as_survey(np.ascontiguousarray(answers, np.int8), keys)


def measure(contender: Callable[[Survey], Work], data: Callable[[], Survey], repeats: int) -> tuple[float, ...]:
    """Median wall and CPU seconds, and peak gigabytes."""
    work, timings = contender(data()), []
    for _ in range(repeats):
        wall, cpu = time.perf_counter(), time.process_time()
        work()
        timings.append((time.perf_counter() - wall, time.process_time() - cpu))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return *np.median(timings, axis=0), peak / 1e9


def report(label: str, contender: Callable[[Survey], Work], data: Callable[[], Survey], repeats: int) -> np.ndarray:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        wall, cpu, peak = pool.submit(measure, contender, data, repeats).result()
    print(f"  {label:<48}{wall:9.3f} s wall{cpu:9.3f} s CPU{peak:7.2f} GB", flush=True)
    return np.array([wall, cpu])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--people", type=int, default=1_000_000)
    parser.add_argument("--items", type=int, default=60, help=f"a multiple of {SCALE_ITEMS}")
    parser.add_argument("--missing", type=float, default=0.02, help="share of cells")
    parser.add_argument("--repeats", type=int, default=1)
    parser.add_argument("--bfi", help="CSV of `id` and the 25 items of psych::bfi")
    given = parser.parse_args()
    if given.items % SCALE_ITEMS:
        parser.error(f"--items must be a multiple of {SCALE_ITEMS}")
    everything = "heedful, all indices, hurdles and sweep"

    if given.bfi:
        print("psych::bfi, median of 21 runs")
        _, cpu = report(everything, whole_screening, partial(read_bfi, given.bfi), 21)
        r_seconds = sum(R_SECONDS.values())
        print(f"  {r_seconds / cpu:.0f} times less CPU than R's {r_seconds:.2f} s, which was not timed side by side")

    print(f"{given.people:,} people, {given.items} items, {given.missing:.0%} of cells missing")
    data = partial(simulate, given.people, given.items, given.missing)
    ours = report("heedful, the indices that both have", same_indices, data, given.repeats)
    report(everything, whole_screening, data, given.repeats)
    theirs = report("insufficient-effort, the indices that both have", their_indices, data, given.repeats)
    print("  {:.1f} times as fast by wall time, {:.1f} by CPU time".format(*theirs / ours))


if __name__ == "__main__":
    main()
