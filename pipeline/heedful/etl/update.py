"""Bring the tables up to date with the input, doing only the work that the changes call for.

New rows go to new segments and new tables to a staging folder, so a failure up to there changes nothing. The staged
files then move into place under a marker, and the ledger comes last. A run that finds the marker scans everyone.
"""

import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa

from heedful.etl.accounts import count_up, rejects_too_much, require_fit
from heedful.etl.changes import read_changes, read_roster, roster_source, unchanged
from heedful.etl.intake import Delivery
from heedful.etl.ledger import Folders, Ledger, digest, reading_key, scanning_key
from heedful.etl.published import UNREAD, files_on_disk, publish, read_rows, stage
from heedful.etl.rescan import Mapper, Unit, rescan_everyone, rescan_people
from heedful.etl.scan import unread_rows
from heedful.etl.segments import Segment, people_in, repack
from heedful.readers import Source, discover
from heedful.study import Study

RESCAN_ALL_ABOVE = 0.3  # of the rows: people are scanned twice in an update, as they were and as they are


@dataclass(frozen=True)
class EtlSummary:
    """What the tables hold. docs/tables.md explains the `counts`.

    fingerprint: changes when the tables, or the survey read from them, may have.
    changed: whether this run changed the fingerprint or wrote any table.
    inputs: the SHA-256 of each input file, and of the persons file under the key "[persons]".
    """

    fingerprint: str
    changed: bool
    inputs: dict[str, str]
    counts: dict[str, Any]


def update_tables(study: Study, out: Path, *, run: str = "", rebuild: bool = False, mapper: Mapper = map) -> EtlSummary:
    """Update the tables in the local folder `out`, which the caller has locked.

    `mapper(function, items)` runs picklable units of work and returns their results in order.
    """
    folders, sources = Folders(out.absolute()), discover(study)
    saved = Ledger.load(folders)
    usable = not rebuild and saved.reading == reading_key(study) and saved.has_its_segments(folders)
    earlier = saved if usable else Ledger()
    if _is_current(study, folders, earlier, sources):
        _tidy(folders, saved)
        return _summary(saved, changed=False)
    try:
        _tidy(folders, saved)
        folders.segments.mkdir(parents=True, exist_ok=True)
        return _update(study, folders, earlier, sources, run, mapper)
    finally:
        _tidy(folders, Ledger.load(folders))


def is_current(study: Study, out: Path) -> bool:
    """Whether the tables reflect the study and its input, going by file sizes and modification times."""
    folders = Folders(out)
    return _is_current(study, folders, Ledger.load(folders), discover(study))


def read_summary(out: Path) -> EtlSummary | None:
    """The summary of the last finished run; None if there has been none."""
    ledger = Ledger.load(Folders(out))
    return _summary(ledger, changed=False) if ledger.fingerprint else None


def _summary(ledger: Ledger, changed: bool) -> EtlSummary:
    inputs = ledger.deliveries | ({"[persons]": ledger.roster} if ledger.roster else {})
    return EtlSummary(ledger.fingerprint, changed, {name: one.sha256 for name, one in inputs.items()}, ledger.counts)


def _fingerprint(study: Study, deliveries: dict[str, Delivery], roster: Delivery | None) -> str:
    contents = sorted((name, one.sha256) for name, one in deliveries.items())
    return digest(scanning_key(study, roster), contents, [scale.reverse for scale in study.scales.values()])


def _is_current(study: Study, folders: Folders, ledger: Ledger, sources: list[Source]) -> bool:
    return (
        ledger.fingerprint == _fingerprint(study, ledger.deliveries, ledger.roster)
        and len(sources) == len(ledger.deliveries)
        and all(unchanged(source, ledger.deliveries.get(source.name)) for source in sources)
        and ((roster := roster_source(study)) is None or unchanged(roster, ledger.roster))
        and ledger.has_its_tables(folders)
        and not rejects_too_much(study, ledger.counts)
    )


def _update(
    study: Study, folders: Folders, earlier: Ledger, sources: list[Source], run: str, mapper: Mapper
) -> EtlSummary:
    deliveries, fresh, gone = read_changes(study, folders, earlier, sources, mapper)
    roster, roster_segments = read_roster(study, folders, earlier)
    stored = [segment for segment in earlier.segments if segment.kind != "roster"]
    segments = [*repack(stored, folders.segments, gone), *fresh, *roster_segments]
    scanning, work = scanning_key(study, roster), Unit(study, folders, run, segments)

    losing = [segment for segment in stored if not gone.isdisjoint(segment.deliveries)]
    changed_rows = sum(map(len, fresh)) + sum(earlier.deliveries[name].rows for name in gone)
    everyone = (
        scanning != earlier.scanning
        or not earlier.has_its_tables(folders)
        or _columns(segments) != _columns(earlier.segments)
        or changed_rows > RESCAN_ALL_ABOVE * sum(map(len, segments))
    )
    if everyone:
        staged, tally = rescan_everyone(work, mapper)
    else:
        touched = [people_in(losing, folders.segments, delivery=gone.__contains__), people_in(fresh, folders.segments)]
        staged, tally = rescan_people(work, pa.concat_arrays(touched).unique(), earlier, mapper)
    if everyone or any(segment.kind == "rejected" for segment in losing + fresh):
        unread = [segment.read(folders.segments) for segment in segments if segment.kind == "rejected"]
        stage(folders, UNREAD, unread_rows({"rejected": unread}), run)
        staged.append(UNREAD)

    counts = count_up(study, deliveries.values(), roster, tally)
    rejected = (read_rows(folders.staged, name) for name in staged if name.startswith("rejected/"))
    require_fit(study, counts, tally, rejected)
    files = ({} if everyone else earlier.files) | {name: (folders.staged / name).stat().st_size for name in staged}
    fingerprint = _fingerprint(study, deliveries, roster)
    ledger = Ledger(reading_key(study), scanning, fingerprint, deliveries, roster, segments, tally, files, counts)
    folders.publishing.touch()
    publish(folders, staged, set(files_on_disk(folders.out)) - files.keys())
    ledger.save(folders)
    folders.publishing.unlink()
    return _summary(ledger, changed=bool(staged) or fingerprint != earlier.fingerprint)


def _columns(segments: list[Segment]) -> set[str]:
    return {column for segment in segments if segment.kind != "rejected" for column in segment.columns}


def _tidy(folders: Folders, ledger: Ledger) -> None:
    """Remove what a failed or superseded run left behind."""
    shutil.rmtree(folders.staged, ignore_errors=True)
    wanted = {segment.name for segment in ledger.segments}
    for file in folders.segments.glob("*.arrow"):
        if file.name not in wanted:
            file.unlink()
