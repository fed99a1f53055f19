import io
import zipfile

import pandas as pd
import pytest

from heedful.readers import EventBatch, discover, read
from heedful.study import Study


class Reading:
    """Everything that the readers yield for a study, as plain tables."""

    def __init__(self, batches):
        self.batches = list(batches)
        self.ignored = sum(batch.ignored for batch in self.batches)

    def rows(self, table, *columns):
        rows = [row for batch in self.batches for row in getattr(batch, table).select(columns).to_pylist()]
        return [tuple(row.values()) if len(columns) > 1 else row[columns[0]] for row in rows]

    def frame(self, table):
        return pd.DataFrame([row for batch in self.batches for row in getattr(batch, table).to_pylist()])

    @property
    def content(self):
        """What does not depend on how the file was laid out."""
        tables = ["events"] if isinstance(self.batches[0], EventBatch) else ["persons", "answers", "screens"]
        frames = [self.frame(name).drop(columns=["file", "row", "column"], errors="ignore") for name in tables]
        return [sorted(frame.to_csv(index=False).splitlines()) for frame in frames], self.rows("rejected", "reason")


@pytest.fixture(scope="session")
def study_in():
    def make(folder, path=".", **tables):
        given = {"path": path, "time_unit": "ms", **tables.pop("input", {})}
        return Study.model_validate({"input": given, "file": folder / "study.toml", **tables})

    return make


@pytest.fixture(scope="session")
def reading():
    return Reading


@pytest.fixture(scope="session")
def load(tmp_path_factory, study_in):
    """Write files, given by name or as one text, into a new folder and read them all."""

    def load(files, extra=(), **tables):
        folder = tmp_path_factory.mktemp("input")
        for name, content in (files if isinstance(files, dict) else {"log.csv": files}).items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        study = study_in(folder, **tables)
        return Reading(batch for source in discover(study) for batch in read(source, study, extra))

    return load


@pytest.fixture(scope="session")
def zipped():
    def pack(files, method=zipfile.ZIP_DEFLATED):
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w", method) as archive:
            for name, content in files.items():
                archive.writestr(name, content)
        return buffer.getvalue()

    return pack
