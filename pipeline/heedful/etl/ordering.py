"""Put each person's events in order, whatever order they arrived in, and find the exact duplicates."""

import numpy as np
import pandas as pd

from heedful.etl.rows import Rows, comparable, grouped
from heedful_fsm.scan import first_of_each


def event_order(events: Rows, opens: np.ndarray, closes: np.ndarray, one_clock: bool) -> np.ndarray:
    """Row numbers by person, sequence if there is one, time, file and row; without duplicates."""
    person, time = events["person"].codes, events["time"]
    if one_clock or "sequence" in events:
        lead = events["sequence" if "sequence" in events else "time"]
        order = np.argsort(lead)
        order = order[grouped(person[order])]
        begins = first_of_each(person[order], lead[order])
    else:
        # A screen's clock starts at its open and stops at its close, so these enclose whatever ties with them.
        visit, edge = _visits_by_row(events, opens, closes), closes.astype(np.int8) - opens
        order = np.lexsort((edge, time, visit))
        begins = first_of_each(visit[order], time[order], edge[order])

    # Only ties need the remaining keys, and only they can be duplicates. They are few, so they get the slow sorts.
    tied = np.flatnonzero(~(begins & np.roll(begins, -1)))
    rows, tie = order[tied], np.cumsum(begins[tied])
    rows = order[tied] = rows[np.lexsort((events["row"][rows], events["file"].codes[rows], time[rows], tie))]
    content = [tie, *(comparable(events[name][rows]) for name in _content_columns(events))]
    alike = np.lexsort(content)
    return np.delete(order, tied[alike[~first_of_each(*(column[alike] for column in content))]])


def _content_columns(events: Rows) -> list[str]:
    return ["time", "event", "screen", "item", "value", *(name for name in events if name.startswith("on:"))]


def _visits_by_row(events: Rows, opens: np.ndarray, closes: np.ndarray) -> np.ndarray:
    """For a clock that restarts on each screen: per event, the number of its visit, rising person by person.

    Times cannot order such visits, so the order of the rows does.
    """
    order = np.lexsort((events["row"], events["file"].codes, events["person"].codes))
    log = pd.DataFrame({name: comparable(events[name])[order] for name in ["person", *_content_columns(events)]})
    content = pd.util.hash_pandas_object(log, index=False)
    named = log["screen"].where(events["screen"].filled()[order] | opens[order])
    screen = log.groupby([log["person"], named.groupby(log["person"]).ffill().fillna(-1)]).ngroup()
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
