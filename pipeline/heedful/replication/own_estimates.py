"""The recovery study at a saved fit's estimates, for its questionnaire, model and sample size."""

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from heedful.errors import StudyError
from heedful.fit import Fit
from heedful.models.catalogue import MODELS
from heedful.models.design import Design, Model
from heedful.models.observed import OTHER_GROUPS
from heedful.models.parameters import names
from heedful.models.styles import PRESETS
from heedful.replication.experiment import Condition, Experiment, Settings, Tables
from heedful.replication.outcome import STATUSES, outcome
from heedful.replication.recovery import MEDIANS, correlations_with
from heedful.replication.rules import all_converge, rule_table
from heedful.replication.summaries import of_items, performance
from heedful.simulation import simulate_from
from heedful.study import parse_settings
from heedful.study.analysis import Analysis


@dataclass(frozen=True)
class OwnRecovery(Experiment):
    """`shares` are the groups' shares of the sample; `choices` the `[analysis]` keys that give these designs."""

    name, replications = "recovery", 100

    designs: tuple[Design, ...]
    truth: dict[str, float]
    shares: tuple[float, ...]
    choices: dict[str, Any]

    @classmethod
    def of(cls, folder: Path, settings: dict[str, Any]) -> Self:
        fit = Fit.load(folder)
        if not fit.converged:
            raise StudyError(f"--from {folder}: this fit did not converge, so it gives no truth. Fit it again first.")
        design = fit.designs[0]
        choices = {"times": design.times or "none", "pauses": "discount" if design.truncated else "keep"}
        choices |= {"method": "ml" if fit.diagnostics["method"] == "ml" else "auto"}
        switches = {key: True for key, value in vars(design).items() if value is True and key in Analysis.model_fields}
        return cls(
            parse_settings(Settings, {"people": fit.diagnostics["n_persons"]} | settings, "replicate"),
            fit.designs,
            {name: float(fit.estimates[name]) for one in fit.designs for name in names(one)},
            _group_shares(fit, folder),
            choices | switches | {"reference_group": design.groups[0] or None} | _styles(fit.designs),
        )

    @property
    def identity(self) -> dict[str, Any]:
        source = repr((self.designs, self.truth, self.shares, self.choices))
        return super().identity | {"from": hashlib.sha256(source.encode()).hexdigest()[:16]}

    def trial(self, condition: Condition, seed: int, calibration: Mapping[str, float]) -> Iterator[pd.DataFrame]:
        sizes = np.diff(np.round(np.cumsum([0, *self.shares]) * self.settings.people)).astype(int).tolist()
        parts = [
            simulate_from(design, self.truth, sizes, ["random"], seed + place).survey
            for place, design in enumerate(self.designs)
        ]
        items = tuple(item for part in parts for item in part.items)
        survey = replace(parts[0], items=items, options=np.hstack([part.options for part in parts]))
        model, truth = _name_of(self.designs[0].model), pd.Series(self.truth)
        yield outcome(survey, model, self.analysis(seed, **self.choices), truth, partial(correlations_with, truth))

    def summarise(self, results: pd.DataFrame) -> Tables:
        parameters = performance(results, ["model"])
        # A single group's GPCM has item parameters only.
        shown = parameters if self.designs[0].model.by_scale else parameters[~of_items(parameters)]
        summary = shown.dropna(subset="truth")[[*MEDIANS, "bias", "mcse", "coverage", "coverage_mcse", *STATUSES]]
        return {"summary": summary, "parameters": parameters, "rules": rule_table(all_converge(results))}


def _name_of(model: Model) -> str:
    """A model that lost its styles, on items that show none, goes by the name of the one with them."""
    named = {parts: name for name, parts in MODELS.items()}
    return named.get(model) or named[replace(model, styled=True)]


def _group_shares(fit: Fit, folder: Path) -> tuple[float, ...]:
    """A fit does not keep its people's groups; the output folder around it does."""
    groups, table = fit.designs[0].groups, folder.resolve().parent.parent / "persons"
    if len(groups) == 1:
        return (1.0,)
    fitted = fit.persons["person"][fit.persons[list(fit.designs[0].scales)].notna().any(axis=1)]
    persons = pd.read_parquet(table) if table.exists() else pd.DataFrame(columns=["person", "group"])
    labels = persons["group"][persons["person"].isin(fitted)].astype(object)
    if len(labels) < len(fitted):
        raise StudyError(
            f"--from {folder}: the sizes of the groups come from {table}, which lacks this fit's people. "
            "Name a fit that is still in its study's output folder."
        )
    sizes = labels.where(labels.isin(groups), OTHER_GROUPS).value_counts().reindex(groups, fill_value=0)
    return tuple((sizes / sizes.sum()).tolist())


def _styles(designs: tuple[Design, ...]) -> dict[str, Any]:
    """The `styles` and `scoring` that were asked for, read back from the traits' names."""
    presets = {trait: preset for preset, (trait, *_) in PRESETS.items()}
    found = {style.name.removesuffix(f"[{design.scales[0]}]"): style for design in designs for style in design.styles}
    if "shift1" in found:
        return {"styles": ["free"]}
    scoring = {name: max(style.scoring, key=np.ptp) for name, style in found.items() if name not in presets}
    return {"styles": [presets.get(name, name) for name in found] or None, "scoring": scoring}
