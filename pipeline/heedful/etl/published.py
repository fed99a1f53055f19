"""The tables that users read: a Parquet file per bucket, staged first and then moved into place."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from heedful.etl.ledger import Folders
from heedful.etl.rows import Rows, from_arrow, to_arrow
from heedful.schemas import TEXT, schema_of
from heedful.store import table_stamp

UNREAD = "rejected/unread.parquet"  # rows that the readers rejected, which have no person and so no bucket
_OURS = re.compile(r"(\d\d|unread)\.parquet")


def bucket_file(table: str, bucket: int) -> str:
    return f"{table}/{bucket:02}.parquet"


def stage(folders: Folders, name: str, rows: Rows, run: str) -> None:
    # Parquet keeps a dictionary's unused names, and those of someone withdrawn must not linger there.
    rows = rows | {column: rows[column].compact() for column in rows.keys() & {"person", "value", "file", "cluster"}}
    table = to_arrow(rows, schema_of(name.rpartition("/")[0], rows))
    target = folders.staged / name
    target.parent.mkdir(parents=True, exist_ok=True)
    # Without Arrow's own schema in the file, dictionary columns are written as they are and read back as plain text.
    coded = [field.name for field in table.schema if field.type in (TEXT, pa.int32())]
    with pq.ParquetWriter(
        target, table.schema, store_schema=False, use_dictionary=coded, write_statistics=False
    ) as writer:
        writer.write_table(table)
        writer.add_key_value_metadata(table_stamp(run))


def read_rows(out: Path, name: str, columns: list[str] | None = None) -> Rows:
    text = [field.name for field in schema_of(name.rpartition("/")[0], ()) if field.type == TEXT]
    with pq.ParquetFile(out / name, read_dictionary=text) as file:
        return from_arrow(file.read(columns, use_threads=False))


def files_on_disk(out: Path) -> Iterator[str]:
    """Every file that an earlier run published, whether or not it lived to record it."""
    for pattern in ("persons/*", "responses/*", "screens/*", "rejected/*", "machines/*/*/*"):
        yield from (file.relative_to(out).as_posix() for file in out.glob(pattern) if _OURS.fullmatch(file.name))


def publish(folders: Folders, staged: Iterable[str], obsolete: Iterable[str]) -> None:
    for name in staged:
        (folders.out / name).parent.mkdir(parents=True, exist_ok=True)
        (folders.staged / name).replace(folders.out / name)
    for name in obsolete:
        (folders.out / name).unlink(missing_ok=True)
        with suppress(OSError):  # a folder stays for as long as anything is in it
            for folder in Path(name).parents[:-1]:
                (folders.out / folder).rmdir()
