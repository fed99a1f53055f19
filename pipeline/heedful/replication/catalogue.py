"""The studies that can be named."""

from pathlib import Path
from typing import Any

from heedful.errors import StudyError, suggest
from heedful.replication.coverage import Coverage
from heedful.replication.ers_bias import ErsBias
from heedful.replication.experiment import Experiment, Settings
from heedful.replication.own_estimates import OwnRecovery
from heedful.replication.recovery import Recovery
from heedful.replication.two_step import TwoStep
from heedful.study import parse_settings

STUDIES: dict[str, type[Experiment]] = {one.name: one for one in (Recovery, ErsBias, TwoStep, Coverage)}


def experiment_named(
    name: str, *, from_fit: str | Path | None = None, baseline_seconds: float | None = None, **settings: Any
) -> Experiment:
    """`settings` are those of `Settings`; one that is None keeps its default."""
    if name not in STUDIES:
        raise StudyError(f"there is no study {name!r}. {suggest(name, STUDIES)}")
    study, given = STUDIES[name], {key: value for key, value in settings.items() if value is not None}
    for option, used, applies, owner in (
        ("--from", from_fit, study is Recovery, "recovery"),
        ("--baseline-seconds", baseline_seconds, study is Recovery and not from_fit, "recovery without --from"),
        ("--tree-people", given.get("tree_people"), study is ErsBias, "ers-bias"),
    ):
        if used is not None and not applies:
            raise StudyError(f"{option} is only for {owner}. Leave it out.")
    if from_fit is not None:
        return OwnRecovery.of(Path(from_fit), given)
    parsed = parse_settings(Settings, {"people": study.people} | given, "replicate")
    return Recovery(parsed, baseline_seconds) if study is Recovery else study(parsed)
