"""What every simulation study has: settings, conditions, a way to make and fit one data set, and a summary."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import pandas as pd
from pydantic import Field

from heedful.errors import StudyError, suggest
from heedful.study.section import Section

Condition = Mapping[str, Any]
Tables = dict[str, pd.DataFrame]


class Settings(Section):
    """All that changes a result. The number of replications does not, so a run can be extended."""

    people: int = Field(ge=60, le=1_000_000)
    seed: int = Field(1, ge=0)
    draws: int = Field(400, ge=50, le=20_000)
    time_limit: float = Field(3600, gt=0)
    tree_people: int = Field(50_000, ge=1000, le=1_000_000)


@dataclass(frozen=True)
class Experiment(ABC):
    """`replications` and `people` are the size at which the study's rules apply, and its default."""

    name: ClassVar[str]
    replications: ClassVar[int]
    people: ClassVar[int]
    conditions: ClassVar[Sequence[Condition]] = ({},)

    settings: Settings

    @abstractmethod
    def trial(self, condition: Condition, seed: int, calibration: Mapping[str, float]) -> Iterator[pd.DataFrame]:
        """Simulate one data set, and yield the `outcome` of each model on it."""

    @abstractmethod
    def summarise(self, results: pd.DataFrame) -> Tables:
        """Tables by name, among them `summary` and `rules`."""

    def needs_calibration(self, condition: Condition) -> bool:
        return False

    def calibrate(self, condition: Condition) -> pd.DataFrame:
        """`name` and `estimate` of true values that take a fit to find. All of a condition's trials share them."""
        raise NotImplementedError

    @property
    def identity(self) -> dict[str, Any]:
        """Results may share a folder only if they agree in this."""
        return {"study": self.name} | self.settings.model_dump()

    def seed_for(self, condition: Condition, replication: int) -> int:
        """The same whatever else is run, and in whatever order."""
        text = f"{self.name} {self.settings.seed} {label(condition)} {replication}"
        return int.from_bytes(hashlib.sha256(text.encode()).digest()[:4])

    def analysis(self, seed: int, **choices: Any) -> dict[str, Any]:
        return {"seed": seed, "draws": self.settings.draws, "time_limit": self.settings.time_limit} | choices

    def chosen(self, only: Sequence[str]) -> list[Condition]:
        """The conditions that match every factor named in `only`, at any of the levels given for it."""
        known = dict.fromkeys(pair for condition in self.conditions for pair in _pairs(condition))
        if unknown := [pair for pair in only if pair not in known]:
            raise StudyError(f"--only: {self.name} has no condition {unknown[0]!r}. {suggest(unknown[0], known)}")
        factors = {pair.partition("=")[0] for pair in only}
        found = [one for one in self.conditions if len(set(only).intersection(_pairs(one))) == len(factors)]
        if not found:
            raise StudyError(f"--only: no condition of {self.name} has all of {', '.join(only)}. Leave one out.")
        return found


def label(condition: Condition) -> str:
    return ",".join(_pairs(condition)) or "all"


def _pairs(condition: Condition) -> list[str]:
    return [f"{factor}={level}" for factor, level in condition.items()]
