"""Input rows as they were read, kept in immutable files that are sorted by bucket.

A segment holds part of a large delivery or many small ones. It is an uncompressed Arrow file, so reading some
buckets touches only their pages.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from heedful.etl.buckets import BUCKETS, bucket_starts, by_bucket
from heedful.etl.rows import Rows, Text, from_arrow, grouped, narrowest, size, stack, take

SEGMENT_ROWS = 2_000_000
MOST_SMALL_SEGMENTS = 24
EVERY_BUCKET = range(BUCKETS)


@dataclass(frozen=True)
class Segment:
    """`kind` names the table that the rows belong to; `starts` is the first row of each bucket, then the total."""

    name: str
    kind: str
    starts: list[int]
    deliveries: list[str]
    columns: list[str]
    bytes: int

    def __len__(self) -> int:
        return self.starts[-1]

    def read(self, folder: Path, buckets: range = EVERY_BUCKET, people: pa.Array | None = None) -> Rows:
        """The rows in these buckets, of everyone or only of `people`."""
        start, stop = self.starts[buckets.start], self.starts[buckets.stop]
        if start == stop:
            return {}
        with pa.memory_map(str(folder / self.name)) as file:
            table = pa.ipc.open_file(file).read_all().slice(start, stop - start)
        if people is None:
            return from_arrow(table)
        person = from_arrow(table.select(["person"]))["person"]
        nearby = person.names[int(person.codes.min()) : int(person.codes.max()) + 1]
        if not pc.any(pc.is_in(nearby, people)).as_py():
            return {}
        return take(from_arrow(table), person.compact().among(people))


class SegmentWriter:
    """Collects rows of each kind, and writes a segment whenever there are enough."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._waiting: dict[str, list[Rows]] = defaultdict(list)
        self._sizes: dict[str, int] = defaultdict(int)
        self._written: list[Segment] = []

    def add(self, kind: str, rows: Rows) -> None:
        if size(rows):
            self._waiting[kind].append(rows)
            self._sizes[kind] += size(rows)
            if self._sizes[kind] >= SEGMENT_ROWS:
                self._write(kind)

    def finish(self) -> list[Segment]:
        for kind in list(self._waiting):
            self._write(kind)
        return self._written

    def _write(self, kind: str) -> None:
        rows = stack(self._waiting.pop(kind))
        del self._sizes[kind]
        rows["person"], buckets = by_bucket(rows["person"])
        buckets = buckets.take(rows["person"].codes)
        rows["row"] = rows["row"].astype(narrowest(int(rows["row"].max())))
        order = grouped(buckets)
        deliveries, columns, path = list(rows["delivery"].tally()), list(rows), self._folder / f"{uuid4().hex}.arrow"
        table = pa.table({name: _as_stored(rows.pop(name)[order]) for name in columns})
        with pa.OSFile(str(path), "wb") as file, pa.ipc.new_file(file, table.schema) as writer:
            writer.write_table(table)
        starts = bucket_starts(buckets[order])
        self._written.append(Segment(path.name, kind, starts, deliveries, columns, path.stat().st_size))


def _as_stored(column: Text | np.ndarray) -> pa.Array:
    if isinstance(column, Text):
        return pa.DictionaryArray.from_arrays(column.codes, column.names, safe=False)
    return pa.array(column)


def people_in(segments: Iterable[Segment], folder: Path, **tests: Callable[[str], bool]) -> pa.Array:
    """Everyone who has a row whose text columns pass the tests, which are named after them."""
    found = [pa.array([], pa.string())]
    for segment in segments:
        if segment.kind != "rejected" and tests.keys() <= set(segment.columns):
            rows = segment.read(folder)
            passes = np.ones(len(segment), bool)
            for column, test in tests.items():
                passes &= rows[column].lookup(test, bool)
            found.append(rows["person"][passes].compact().names)
    return pa.concat_arrays(found).unique()


def repack(segments: list[Segment], folder: Path, withdrawn: set[str]) -> list[Segment]:
    """The segments without the withdrawn deliveries' rows, and with small ones merged once there are many."""
    small = {segment.name for segment in segments if len(segment) < SEGMENT_ROWS // 8}
    merged = small if len(small) > MOST_SMALL_SEGMENTS else set()
    writer, kept = SegmentWriter(folder), []
    for segment in segments:
        if withdrawn.isdisjoint(segment.deliveries) and segment.name not in merged:
            kept.append(segment)
        elif not withdrawn.issuperset(segment.deliveries):
            rows = segment.read(folder)
            rows = take(rows, ~rows["delivery"].among(pa.array(list(withdrawn), pa.string())))
            writer.add(segment.kind, {k: v.compact() if isinstance(v, Text) else v for k, v in rows.items()})
    return kept + writer.finish()
