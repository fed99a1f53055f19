"""Small studies, and ways to look at what a run left behind."""

import time

import numpy as np
import pandas as pd
import psutil

ITEMS = ["Q1", "Q2", "Q3", "Q4", "Q5", "Q6"]
STUDY = f"""
[input]
path = "logs"
time_unit = "ms"

[scales.trait]
items = {ITEMS}
options = [1, 2, 3, 4]
"""
QUICK = '[analysis]\nmodels = ["plain"]\nmethod = "ml"\n'
TABLES = ("persons", "responses", "screens", "indices.parquet")


def write_study(folder, settings=QUICK, people=120):
    """A study file and its first delivery."""
    deliver(folder, "first", range(people))
    return rewrite_study(folder, settings)


def rewrite_study(folder, settings):
    (folder / "study.toml").write_text(STUDY + settings)
    return folder / "study.toml"


def deliver(folder, name, people, shift=0.0):
    """A log in which each person's events depend only on their number. `shift` moves the trait."""
    rows = []
    for number in people:
        random, person = np.random.default_rng(number), f"respondent{number:05}"
        latent = shift + random.normal() + random.normal(size=len(ITEMS)) * 0.8
        options = np.digitize(latent, [-0.9, 0, 0.9]) + 1
        times = np.cumsum(np.exp(8.2 + 0.4 * random.normal() + 0.4 * random.normal(size=len(ITEMS)))).astype(int)
        rows.append((person, 0, "open", "page", "", ""))
        rows += [(person, at, "answer", "page", *answer) for at, *answer in zip(times, ITEMS, options, strict=True)]
        rows.append((person, times[-1] + 500, "close", "page", "", ""))
    (folder / "logs").mkdir(parents=True, exist_ok=True)
    log = pd.DataFrame(rows, columns=["person", "time", "event", "screen", "item", "value"])
    log.to_csv(folder / "logs" / f"{name}.csv", index=False)


def assert_same_tables(out, expected, tables=TABLES):
    for table in tables:
        pd.testing.assert_frame_equal(_sorted(out / table), _sorted(expected / table), obj=table)


def _sorted(path):
    table = pd.read_parquet(path)
    table = table.astype(dict.fromkeys(table.select_dtypes("category"), "str"))
    return table.sort_values([key for key in ("person", "screen", "item") if key in table], ignore_index=True)


def snapshot(folder):
    """Every file's bytes, but for the lock."""
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != ".lock")
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def wait_until(condition, seconds=600):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)
    return result


def is_running(process_id):
    try:
        return psutil.Process(process_id).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
