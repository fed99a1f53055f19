"""Simulated people written out as the files that a survey platform would deliver."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from heedful.errors import StudyError
from heedful.simulation.people import Pattern
from heedful.simulation.questionnaire import Simulated, simulate
from heedful.survey import Survey

SIGNATURE = "# A simulated study, written by heedful."
FIELD_START_MS = 1_520_000_000_000
STEM_SECONDS = 6.0


def write_study(
    folder: str | Path,
    *,
    people: int = 2847,
    scales: Sequence[int] = (7, 5),
    options: int = 4,
    careless_rate: float = 0.04,
    seed: int = 1,
    format: Literal["events", "wide"] = "events",
) -> Path:
    """Write simulated data, the truth behind them and a study file, whose path is returned."""
    folder = Path(folder)
    study, data = folder / "study.toml", f"{format}.csv"
    ours = study.is_file() and study.read_bytes().startswith(SIGNATURE.encode())
    if not ours and (taken := [name for name in (study.name, data, "truth") if (folder / name).exists()]):
        raise StudyError(f"{folder / taken[0]}: exists and is not from a simulation. Choose another folder.")
    if not 0 <= careless_rate < 1:
        raise StudyError(f"careless rate: {careless_rate} is no share. Give one from 0 to below 1.")
    patterns: list[Pattern] = ["random", "straight", "diagonal"]
    simulated = simulate(people, scales, options, truth={"careless_rate": careless_rate}, patterns=patterns, seed=seed)

    (folder / "truth").mkdir(parents=True, exist_ok=True)
    study.write_text(_study_file(simulated, data, format), "utf-8")
    table = event_log(simulated.survey, seed) if format == "events" else wide_table(simulated.survey)
    table.to_csv(folder / data, index=False)
    simulated.persons.to_csv(folder / "truth" / "persons.csv", index=False)
    simulated.truth.rename_axis("name").rename("value").to_csv(folder / "truth" / "parameters.csv")
    return study


def event_log(survey: Survey, seed: int = 1) -> pd.DataFrame:
    """Open, answer and close events in milliseconds, a screen per scale. The first answer includes reading the stem."""
    rng = np.random.default_rng(seed)
    clock = FIELD_START_MS + rng.integers(0, 14 * 86_400_000, len(survey))
    events = []

    def after(seconds: np.ndarray, **columns: object) -> None:
        clock[:] += np.maximum(np.rint(1000 * seconds), 1).astype(int)
        events.append(survey.persons.assign(time=clock.copy(), **columns))

    assert survey.seconds is not None
    for columns in survey.scales.values():
        screen = survey.items[columns[0]].screen
        after(rng.lognormal(-1, 0.3, len(survey)), event="open", screen=screen)
        for j in columns:
            reading = STEM_SECONDS * rng.lognormal(0, 0.5, len(survey)) * (j == columns[0])
            answer = {"item": survey.items[j].name, "value": pd.array(survey.options[:, j], "Int8")}
            after(reading + survey.seconds[:, j], event="answer", screen=screen, **answer)
        after(rng.lognormal(0.3, 0.4, len(survey)), event="close", screen=screen)
    return pd.concat(events).sort_values(["person", "time"], ignore_index=True)


def wide_table(survey: Survey) -> pd.DataFrame:
    """A row per person, with `ITEM` for the option and `ITEM_time` for its milliseconds."""
    names = [item.name for item in survey.items]
    answers = pd.DataFrame(survey.options, columns=names).astype("Int8").replace(0, pd.NA)
    if survey.seconds is None:
        return survey.persons.join(answers)
    times = pd.DataFrame(np.maximum(np.rint(1000 * survey.seconds), 1), columns=names).astype("Int64")
    return survey.persons.join([answers, times.add_suffix("_time")])


def _study_file(simulated: Simulated, data: str, format: str) -> str:
    lines = [SIGNATURE, "", "[input]", f'path = "{data}"', f'format = "{format}"', 'time_unit = "ms"']
    if format == "wide":
        lines += ["", "[columns]", 'person = "person"', 'time = "{item}_time"']
    for scale, columns in simulated.survey.scales.items():
        items = [simulated.survey.items[j] for j in columns]
        listed = ", ".join(f'"{item.name}"' for item in items)
        lines += ["", f"[scales.{scale}]", f"items = [{listed}]", f"options = {list(range(1, items[0].n_options + 1))}"]
    return "\n".join(lines) + "\n"
