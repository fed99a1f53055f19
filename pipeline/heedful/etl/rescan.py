"""Scan the stored rows of everyone, or of some people, and stage the files of their buckets."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from heedful.etl.buckets import BUCKETS, bucket_of, bucket_starts
from heedful.etl.ledger import Folders, Ledger
from heedful.etl.published import bucket_file, read_rows, stage
from heedful.etl.rows import Rows, grouped, size, stack, take
from heedful.etl.scan import Parts, scan
from heedful.etl.segments import Segment, people_in
from heedful.etl.tally import Tally, crowded_screens
from heedful.schemas import replicate_weights, schema_of
from heedful.study import Study

UNIT_ROWS = 300_000  # enough to outweigh a scan's fixed costs, few enough to stay in the processor's cache

Mapper = Callable[[Callable[[Any], Any], list[Any]], Iterable[Any]]


@dataclass(frozen=True)
class Unit:
    """A unit of work: some buckets, for everyone or, given the `earlier` segments, for `people` only."""

    study: Study
    folders: Folders
    run: str
    segments: list[Segment]
    buckets: range = range(BUCKETS)
    crowded: frozenset[str] = frozenset()
    people: pa.Array | None = None
    earlier: tuple[Segment, ...] = ()
    earlier_crowded: frozenset[str] = frozenset()


class Outcome(NamedTuple):
    """`tally` is what the unit adds to the totals."""

    staged: list[str]
    tally: Tally
    taken_for_one_item: frozenset[str]


def rescan_everyone(work: Unit, mapper: Mapper) -> tuple[list[str], Tally]:
    """The staged files and the totals."""
    units = list(_split(work))
    outcomes = list(mapper(run_unit, units))
    # Only now is it known which screens hold one item. A unit whose own people misled it runs again.
    crowded = crowded_screens(work.study, _combine(outcomes, Counter())[1])
    misled = [at for at, outcome in enumerate(outcomes) if outcome.taken_for_one_item & crowded]
    if misled:
        again = mapper(run_unit, [replace(units[at], crowded=crowded) for at in misled])
        for at, outcome in zip(misled, again, strict=True):
            outcomes[at] = outcome
    return _combine(outcomes, Counter())


def rescan_people(work: Unit, people: pa.Array, earlier: Ledger, mapper: Mapper) -> tuple[list[str], Tally]:
    """As `rescan_everyone`, where only `people` have rows that differ from the `earlier` ones."""
    was_crowded = crowded_screens(work.study, earlier.tally)
    work = replace(work, earlier=tuple(earlier.segments), earlier_crowded=was_crowded)

    def attempt(people: pa.Array, crowded: frozenset[str]) -> list[Outcome]:
        return list(mapper(run_unit, list(_split(replace(work, people=people, crowded=crowded)))))

    staged, tally = _combine(attempt(people, was_crowded), earlier.tally)
    crowded = crowded_screens(work.study, tally)
    if not (flipped := {screen.casefold() for screen in crowded ^ was_crowded}):
        return staged, tally
    visitors = people_in(work.segments, work.folders.segments, screen=lambda name: name.casefold() in flipped)
    return _combine(attempt(pa.concat_arrays([people, visitors]).unique(), crowded), earlier.tally)


def _combine(outcomes: list[Outcome], start: Tally) -> tuple[list[str], Tally]:
    total = start.copy()
    for outcome in outcomes:
        total.update(outcome.tally)
    return [name for outcome in outcomes for name in outcome.staged], total


def _split(work: Unit) -> Iterator[Unit]:
    count = min(max(sum(map(len, work.segments)) // UNIT_ROWS, 1), BUCKETS)
    if work.people is not None:
        count = -(-count // 4)  # the people are a fraction of everyone, and so are their rows
        buckets = bucket_of(work.people)
    for start, stop in pairwise(BUCKETS * at // count for at in range(count + 1)):
        unit = replace(work, buckets=range(start, stop))
        if work.people is None:
            yield unit
        elif len(people := work.people.filter((start <= buckets) & (buckets < stop))):
            yield replace(unit, people=people)


def run_unit(unit: Unit) -> Outcome:
    scanned = scan(unit.study, _load(unit, unit.segments), unit.crowded)
    if unit.people is not None:
        scanned.tally.subtract(scan(unit.study, _load(unit, unit.earlier), unit.earlier_crowded).tally)
    staged = []
    code_starts = bucket_starts(bucket_of(scanned.tables["persons"]["person"].names))
    for table, rows in scanned.tables.items():
        rows = {name: rows[name] for name in schema_of(table, rows).names}
        starts = np.searchsorted(rows["person"].codes, code_starts)
        for bucket in unit.buckets if unit.people is None else np.unique(bucket_of(unit.people)).tolist():
            name = bucket_file(table, bucket)
            if (content := _content(unit, name, take(rows, slice(starts[bucket], starts[bucket + 1])))) is not None:
                stage(unit.folders, name, content, unit.run)
                staged.append(name)
    return Outcome(staged, scanned.tally, scanned.taken_for_one_item)


def _load(unit: Unit, segments: Iterable[Segment]) -> Parts:
    parts: dict[str, list[Rows]] = defaultdict(list)
    for segment in segments:
        if segment.kind != "rejected":
            parts[segment.kind].append(segment.read(unit.folders.segments, unit.buckets, unit.people))
        # Every bucket's file needs every weight column, even if nobody in it has that weight.
        parts["roster"].append({name: np.empty(0) for name in replicate_weights(segment.columns)})
    return parts


def _content(unit: Unit, name: str, rows: Rows) -> Rows | None:
    """What a bucket's file should now hold; None if it needs no writing.

    An emptied file is kept, since a reader may have listed it, and so is the first, which gives a table its columns.
    """
    exists = (unit.folders.out / name).exists()
    if unit.people is None or not exists:
        return rows if size(rows) or exists or name.endswith("/00.parquet") else None
    earlier = read_rows(unit.folders.out, name)
    others = take(earlier, ~earlier["person"].among(unit.people))
    if not size(rows):
        return None if size(others) == size(earlier) else others
    merged = stack([others, rows])
    return take(merged, grouped(merged["person"].codes))
