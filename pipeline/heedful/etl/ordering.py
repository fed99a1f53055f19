"""Put each person's events in order, whatever order they arrived in, and find the exact duplicates."""

import numpy as np
import pandas as pd

from heedful.etl.rows import Rows, comparable, grouped
from heedful_fsm.scan import first_of_each


def event_order(events: Rows, visit: np.ndarray | None = None) -> np.ndarray:
    """Row numbers by person, then by sequence or `visit` if there is one, time, file and row; without duplicates."""
    person, time = events["person"].codes, events["time"]
    lead = np.nan_to_num(events["sequence"], nan=np.inf) if "sequence" in events else time
    if visit is None:
        order = np.argsort(lead)
        order = order[grouped(person[order])]
        begins = first_of_each(person[order], lead[order])
    else:
        order = np.lexsort((time, visit, person))
        begins = first_of_each(visit[order], time[order])

    # Only ties need the remaining keys, and only they can be duplicates. They are few, so they get the slow sorts.
    tied = np.flatnonzero(~(begins & np.roll(begins, -1)))
    rows, tie = order[tied], np.cumsum(begins[tied])
    rows = order[tied] = rows[np.lexsort((events["row"][rows], events["file"].codes[rows], time[rows], tie))]
    content = [tie, *(comparable(events[name][rows]) for name in _content_columns(events))]
    alike = np.lexsort(content)
    return np.delete(order, tied[alike[~first_of_each(*(column[alike] for column in content))]])


def _content_columns(events: Rows) -> list[str]:
    return ["time", "event", "screen", "item", "value", *(name for name in events if name.startswith("on:"))]


def visits_by_row(events: Rows, opens: np.ndarray, closes: np.ndarray) -> np.ndarray:
    """For a clock that restarts on each screen: per event, a number that puts its visit among the person's others.

    Times cannot order such visits, so the order of the rows does.
    """
    order = np.lexsort((events["row"], events["file"].codes, events["person"].codes))
    log = pd.DataFrame({name: comparable(events[name])[order] for name in ["person", *_content_columns(events)]})
    content = pd.util.hash_pandas_object(log, index=False)
    screen = log.groupby(["person", "screen"]).ngroup()
    opened = pd.Series(opens[order]).groupby(screen).cumsum().clip(lower=1)
    # A screen that closed once was visited once: its rows may come in any order, and a second open is no return.
    closed_once = log["time"].where(closes[order]).groupby(screen).transform("nunique") == 1
    visit = log.groupby([screen, opened.mask(closed_once, 1)]).ngroup()
    # A visit that repeats another event for event is a second delivery of it.
    repeated = pd.DataFrame({"visit": visit, "content": content}).duplicated()
    whole = content.mask(repeated, np.uint64(0)).groupby(visit).transform("sum")
    numbers = np.empty(len(order), np.int64)
    numbers[order] = log.groupby([screen, whole], sort=False).ngroup()
    return numbers
