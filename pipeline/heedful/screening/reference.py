"""Everything estimated from a sample, kept so that later people are judged by the same standard."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np
import pyarrow as pa

from heedful.errors import StudyError
from heedful.store import read_table, write_table
from heedful.study.screening import Screening
from heedful.survey import Survey

Arrays = dict[str, np.ndarray]

_SCHEMA = pa.schema(
    {
        "estimate": pa.string(),
        "array": pa.string(),
        "dtype": pa.string(),
        "shape": pa.list_(pa.int64()),
        "values": pa.list_(pa.float64()),
    }
)


@dataclass(frozen=True, eq=False)
class Reference:
    """Pause fences, means, covariances, item correlations and sample-based cut-offs.

    basis: the settings that the estimates hold for.
    estimates: named arrays, under a key that says what was estimated and from whom.
    """

    basis: dict[str, Any]
    estimates: dict[str, Arrays] = field(default_factory=dict, repr=False)

    @classmethod
    def start(cls, survey: Survey, settings: Screening, pauses: str, earlier: "Reference | None" = None) -> Self:
        """An empty reference, or a copy of an earlier one that holds for these settings."""
        basis = {
            "scales": [[item.name, item.scale, int(item.n_options), int(item.key)] for item in survey.items],
            "analysis.pauses": pauses,
            **{f"screening.{key}": value for key, value in settings.model_dump(exclude={"sets", "sweep"}).items()},
        }
        for key, value in basis.items():
            if earlier and earlier.basis.get(key) != value:
                raise StudyError(
                    f"{key}: not the same as when the screening reference was made, so its estimates do not apply. "
                    "Restore the setting, or screen everyone afresh without the reference."
                )
        return cls(basis, dict(earlier.estimates) if earlier else {})

    def recall(self, key: tuple[Any, ...], estimate: Callable[[], Arrays]) -> Arrays:
        """What is kept under this key; estimated now, and kept, only if there is nothing yet."""
        name = json.dumps(key)
        if name not in self.estimates:
            self.estimates[name] = estimate()
        return self.estimates[name]

    def save(self, file: Path, run: str = "") -> None:
        rows = [
            dict(zip(_SCHEMA.names, (key, name, str(array.dtype), array.shape, array.ravel() * 1.0), strict=True))
            for key, arrays in self.estimates.items()
            for name, array in arrays.items()
        ]
        schema = _SCHEMA.with_metadata({"heedful.basis": json.dumps(self.basis)})
        write_table(pa.Table.from_pylist(rows, schema), file, run)

    @classmethod
    def load(cls, file: Path) -> Self:
        table = read_table(file)
        estimates: dict[str, Arrays] = {}
        for row, values in zip(table.drop_columns("values").to_pylist(), table["values"], strict=True):
            array = values.values.to_numpy().astype(row["dtype"]).reshape(row["shape"])
            estimates.setdefault(row["estimate"], {})[row["array"]] = array
        return cls(json.loads(table.schema.metadata[b"heedful.basis"]), estimates)
