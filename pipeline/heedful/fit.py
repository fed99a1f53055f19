"""The result of fitting one model, saved and loaded without JAX."""

import shutil
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from pydantic import TypeAdapter

from heedful import netcdf
from heedful.errors import InputError
from heedful.models.design import Design
from heedful.models.parameters import labels
from heedful.store import atomic, read_json, read_table, write_json, write_table

UNCONVERGED = "unconverged"
ITEM_FAMILIES = ("discrimination", "side_discrimination", "style_slope", "threshold", "intercept", "time_intensity")
_DESIGNS = TypeAdapter(tuple[Design, ...])


@dataclass(frozen=True, eq=False)
class Fit:
    """One model, fitted.

    designs: one, or one per scale. fences: the pause fence of each timed item or screen, in seconds.
    parameters: `name, estimate, sd, lower, upper`. persons: scores, in the survey's order.
    anchors: the parameter sets that scores average over. draws: equally weighted; None under maximum likelihood.
    """

    name: str
    designs: tuple[Design, ...]
    fences: np.ndarray
    parameters: pd.DataFrame
    persons: pd.DataFrame
    anchors: pd.DataFrame
    diagnostics: dict[str, Any]
    draws: pd.DataFrame | None = field(default=None)
    plausible_values: pd.DataFrame | None = field(default=None)

    @property
    def converged(self) -> bool:
        return bool(self.diagnostics["converged"])

    @property
    def notes(self) -> list[str]:
        return self.diagnostics["notes"]

    @property
    def estimates(self) -> pd.Series:
        """The estimates by name."""
        return self.parameters.set_index("name")["estimate"]

    @property
    def structural(self) -> pd.DataFrame:
        """The parameters that belong to no item."""
        return self.parameters[~self.parameters["name"].str.startswith(tuple(f"{one}[" for one in ITEM_FAMILIES))]

    def __repr__(self) -> str:
        state = "converged" if self.converged else "NOT CONVERGED"
        heading = f"{self.name}: {state} ({self.diagnostics['method']}), {self.diagnostics['n_persons']:,} people"
        table = self.structural.to_string(index=False, float_format="{:.3f}".format, max_rows=40)
        return "\n".join([heading, *([table] if len(self.structural) else []), *self.notes])

    def save(self, folder: str | Path, run: str = "", key: str = "") -> Path:
        """Write the fit, `fit.json` last. One that did not converge goes to a subfolder, and spares a good one."""
        target = Path(folder) if self.converged else Path(folder) / UNCONVERGED
        for name in ("parameters", "persons", "plausible_values"):
            if (table := getattr(self, name)) is None:
                (target / f"{name}.parquet").unlink(missing_ok=True)
            else:
                write_table(table.assign(converged=self.converged), target / f"{name}.parquet", run)
        if self.draws is None:
            (target / "posterior.nc").unlink(missing_ok=True)
        else:
            with atomic(target / "posterior.nc") as draft:
                chains = self.diagnostics.get("chains", 1)
                netcdf.write_draws(draft, self.draws.to_numpy(), labels(self.designs[0]), chains, self.converged)
        scoring = {"designs": _DESIGNS.dump_python(self.designs, mode="json"), "fences": self.fences.tolist()}
        write_json(scoring | {"anchors": self.anchors.to_dict("list")}, target / "model.json")
        write_json({"model": self.name, "run": run, "key": key} | self.diagnostics, target / "fit.json")
        if self.converged:
            shutil.rmtree(target / UNCONVERGED, ignore_errors=True)
        return target

    @classmethod
    def load(cls, folder: str | Path) -> Self:
        folder = Path(folder)
        if not (folder / "fit.json").is_file():
            hint = (
                f"Only a fit that did not converge is there, in {UNCONVERGED}/"
                if (folder / UNCONVERGED).is_dir()
                else ""
            )
            raise InputError(
                f"{folder}: no fit.json. {hint or 'Name the folder of one model, such as out/fits/joint'}."
            )
        diagnostics, scoring = read_json(folder / "fit.json"), read_json(folder / "model.json")
        anchors = pd.DataFrame(scoring["anchors"])
        tables = {
            name: read_table(path).to_pandas().drop(columns="converged")
            for name in ("parameters", "persons", "plausible_values")
            if (path := folder / f"{name}.parquet").is_file()
        }
        if (folder / "posterior.nc").is_file():
            tables["draws"] = pd.DataFrame(netcdf.read_draws(folder / "posterior.nc"), columns=anchors.columns)
        designs, fences = _DESIGNS.validate_python(scoring["designs"]), np.array(scoring["fences"])
        return cls(diagnostics.pop("model"), designs, fences, anchors=anchors, diagnostics=diagnostics, **tables)
