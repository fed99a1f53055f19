"""Files that a reader never meets half written, with a format version on every table."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from heedful.errors import HeedfulError

FORMAT_VERSION = 1


@contextmanager
def atomic(target: Path) -> Iterator[Path]:
    """Yield a hidden path beside `target`, which replaces it once the block ends without error."""
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{target.name}")
    try:
        yield draft
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def table_stamp(run: str) -> dict[bytes, bytes]:
    """The metadata that every table carries."""
    return {b"heedful.format": str(FORMAT_VERSION).encode(), b"heedful.run": run.encode()}


def write_table(table: pa.Table | pd.DataFrame, target: Path, run: str = "") -> None:
    """Write Parquet whose metadata give the format version and the run that wrote it."""
    if isinstance(table, pd.DataFrame):
        table = pa.Table.from_pandas(table, preserve_index=False)
    with atomic(target) as draft:
        pq.write_table(table.replace_schema_metadata({**(table.schema.metadata or {}), **table_stamp(run)}), draft)


def read_table(source: Path, columns: list[str] | None = None) -> pa.Table:
    """Read one file that `write_table` wrote."""
    with pq.ParquetFile(source) as file:
        _require_known_format(source, int((file.schema_arrow.metadata or {}).get(b"heedful.format", 0)))
        return file.read(columns)


def write_json(content: dict[str, Any], target: Path) -> None:
    with atomic(target) as draft:
        draft.write_text(json.dumps({"format": FORMAT_VERSION, **content}, indent=1, allow_nan=False), "utf-8")


def read_json(source: Path) -> dict[str, Any]:
    content = json.loads(source.read_text("utf-8"))
    _require_known_format(source, content.pop("format"))
    return content


def _require_known_format(source: Path, version: int) -> None:
    if version > FORMAT_VERSION:
        raise HeedfulError(f"{source}: written in format {version} by a newer heedful. Upgrade heedful to read it.")
