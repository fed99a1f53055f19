"""Compare the input with the ledger, and read what is new."""

from dataclasses import replace
from typing import NamedTuple
from uuid import uuid4

from heedful.etl.intake import Delivery, content_hash, one_kind_of_clock, packs, read_pack, stamp, take_in_roster
from heedful.etl.ledger import Folders, Ledger
from heedful.etl.rescan import Mapper
from heedful.etl.segments import Segment, SegmentWriter, repack
from heedful.readers import Source, discover
from heedful.readers.sources import single
from heedful.study import Study


class Changes(NamedTuple):
    """Every delivery's record, the segments of those just read, and the names whose stored rows no longer count."""

    deliveries: dict[str, Delivery]
    fresh: list[Segment]
    gone: set[str]


def unchanged(source: Source, delivery: Delivery | None) -> bool:
    return delivery is not None and stamp(source) == delivery.stamp != ""


def read_changes(study: Study, folders: Folders, earlier: Ledger, sources: list[Source], mapper: Mapper) -> Changes:
    known, fresh = earlier.deliveries, []
    deliveries = {source.name: known[source.name] for source in sources if unchanged(source, known.get(source.name))}

    def read(wanted: list[tuple[Source, Delivery | None]]) -> None:
        if not wanted:
            return
        for records, segments in mapper(read_pack, list(packs(study, folders.segments, wanted))):
            deliveries.update(records)
            fresh.extend(segments)
        now = {source.name: source for source in discover(study)}
        for source, old in wanted:
            if old is None or old.sha256 != deliveries[source.name].sha256:
                deliveries[source.name] = _settled(deliveries[source.name], now.get(source.name))

    read([(source, known.get(source.name)) for source in sources if source.name not in deliveries])
    copies = _copies(study, deliveries)
    read([(source, None) for source in sources if deliveries[source.name].is_copy and source.name not in copies])
    one_kind_of_clock({name: one.zoned for name, one in deliveries.items()})

    deliveries = {
        name: replace(one, is_copy=True) if name in copies else one for name, one in sorted(deliveries.items())
    }
    gone = {
        name for name, old in known.items() if name not in deliveries or _content(deliveries[name]) != _content(old)
    }
    return Changes(deliveries, repack(fresh, folders.segments, copies) if copies else fresh, gone)


def _content(delivery: Delivery) -> tuple[str, bool]:
    return delivery.sha256, delivery.is_copy


def _copies(study: Study, deliveries: dict[str, Delivery]) -> set[str]:
    """Where people are known by file and row, a file delivered again under another name would double them.

    Files of one person are exempt: two people may well give the same answers.
    """
    if study.input.format != "wide" or study.columns.person:
        return set()
    first: dict[str, str] = {}
    tables = sorted((name, one.sha256) for name, one in deliveries.items() if one.people > 1)
    return {name for name, content in tables if first.setdefault(content, name) != name}


def _settled(delivery: Delivery, now: Source | None) -> Delivery:
    """A file that changed while it was read gets a hash that no content has, so that the next run reads it again."""
    if now and stamp(now) == delivery.stamp:
        return delivery
    return replace(delivery, stamp="", sha256=f"changed while being read {uuid4().hex}")


def roster_source(study: Study) -> Source | None:
    return single(study.resolve(study.persons.path)) if study.persons.path else None


def read_roster(study: Study, folders: Folders, earlier: Ledger) -> tuple[Delivery | None, list[Segment]]:
    """The record and the segments of the persons file."""
    if (source := roster_source(study)) is None:
        return None, []
    if unchanged(source, earlier.roster):
        return earlier.roster, [segment for segment in earlier.segments if segment.kind == "roster"]
    sha256, writer = content_hash(source), SegmentWriter(folders.segments)
    record = replace(take_in_roster(study, writer.add) or Delivery(), stamp=stamp(source), sha256=sha256)
    return _settled(record, roster_source(study)), writer.finish()
