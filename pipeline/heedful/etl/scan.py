"""From everything that was read about some people to their rows in every table. No files are involved."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow.compute as pc

from heedful.etl.answers import with_study_spelling
from heedful.etl.buckets import by_bucket
from heedful.etl.from_answers import scan_answers
from heedful.etl.from_events import scan_events
from heedful.etl.machines import is_log
from heedful.etl.people import describe_people, is_attribute
from heedful.etl.rows import Rows, Text, size, stack, take
from heedful.etl.tally import Scanned, Tally, count_names
from heedful.study import Study

_TEXT, _WHOLE, _REAL = Text.repeat("", 0), np.empty(0, np.int64), np.empty(0)
_ORIGIN = {"person": _TEXT, "file": _TEXT, "row": _WHOLE}
_ANSWER = {"screen": _TEXT, "item": _TEXT, "value": _TEXT}
NO_ROWS: dict[str, Rows] = {
    "events": _ORIGIN | _ANSWER | {"time": _WHOLE, "event": _TEXT},
    "persons": _ORIGIN,
    "answers": _ORIGIN | _ANSWER | {"column": _TEXT, "seconds": _REAL, "position": _REAL},
    "screens": _ORIGIN | {"screen": _TEXT, "seconds": _REAL},
    "roster": _ORIGIN,
    "rejected": _ORIGIN | {"column": _TEXT, "reason": _TEXT, "value": _TEXT},
}

Parts = Mapping[str, Sequence[Rows]]
"""Rows as they were read, by kind."""


def gather(parts: Parts, kind: str) -> Rows:
    pieces = [{name: column for name, column in part.items() if name != "delivery"} for part in parts.get(kind, ())]
    return stack([NO_ROWS[kind], *pieces])


def scan(study: Study, parts: Parts, crowded: frozenset[str] = frozenset()) -> Scanned:
    """People come out bucket by bucket, and by id within a bucket."""
    tally: Tally = Counter()
    main = "events" if is_log(study) else "persons"
    rows = gather(parts, main)
    rows["person"], _ = by_bucket(rows["person"].compact())
    persons, kept = describe_people(study, rows, gather(parts, "roster"), tally)

    def of_kept(own: Rows) -> Rows:
        own = {name: column for name, column in own.items() if not is_attribute(name)}
        return with_study_spelling(study, own if kept.all() else take(own, kept[own["person"].codes]))

    if is_log(study):
        units, given = of_kept(rows), size(rows)
        scanned = scan_events(study, units, crowded, tally)
    else:
        answers, screens = (_coded_like(gather(parts, kind), rows["person"]) for kind in ("answers", "screens"))
        units, given = of_kept(answers), size(answers)
        scanned = scan_answers(study, units, of_kept(screens), tally)
    tally["ignored", "person_not_kept"] += given - size(units)
    count_names(tally, "rejected", scanned.tables["rejected"]["reason"])
    count_names(tally, "time_status", scanned.tables["responses"]["time_status"])
    scanned.tables["persons"] = persons
    return scanned


def _coded_like(rows: Rows, people: Text) -> Rows:
    person = rows["person"].compact()
    return rows | {"person": Text(pc.index_in(person.names, people.names).to_numpy().take(person.codes), people.names)}


def unread_rows(parts: Parts) -> Rows:
    """What the readers rejected, by file and row."""
    rows = gather(parts, "rejected")
    return take(rows, np.lexsort((rows["column"].codes, rows["row"], rows["file"].codes)))
