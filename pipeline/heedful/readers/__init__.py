"""From files in any supported format to the batches of `heedful.readers.batch`."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import pyarrow as pa

from heedful.errors import InputError, StudyError, suggest
from heedful.readers.answers import read_long, read_wide
from heedful.readers.archives import members
from heedful.readers.batch import AnswerBatch, EventBatch
from heedful.readers.events import read_events
from heedful.readers.logfsm import is_dotted, logfsm_sheets
from heedful.readers.names import column_names
from heedful.readers.odk import odk_sheets
from heedful.readers.people import People, named_attributes
from heedful.readers.pisa_xml import pisa_sheets
from heedful.readers.sheet import Sheet, blank
from heedful.readers.sources import Source, discover, single
from heedful.readers.tables import frame_sheet, open_sheet
from heedful.study import Study

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["AnswerBatch", "EventBatch", "Source", "discover", "read", "read_frame", "read_persons"]

LOGS = {"pisa-xml": pisa_sheets, "logfsm": logfsm_sheets, "odk-audit": odk_sheets}


def read(source: Source, study: Study, extra_columns: Sequence[str] = ()) -> Iterator[EventBatch | AnswerBatch]:
    """One source, in batches of bounded size. Each of `extra_columns` arrives as `on:NAME`."""
    if study.input.format in LOGS:
        for sheet in LOGS[study.input.format](source, study):
            yield from read_events(sheet, _with_fixed_meanings(study, sheet), extra_columns)
        return
    for member in members(source, study.input):
        with open_sheet(member, column_names(study), study.input.sheet) as sheet:
            if sheet.columns:
                yield from _read_sheet(sheet, study, extra_columns)


def read_frame(
    frame: "pd.DataFrame", study: Study, extra_columns: Sequence[str] = ()
) -> Iterator[EventBatch | AnswerBatch]:
    """As `read`, for a DataFrame."""
    if study.input.format in LOGS:
        raise StudyError(f'input.format: a DataFrame cannot be {study.input.format!r}. Use "events", "wide" or "long".')
    return _read_sheet(frame_sheet(frame), study, extra_columns)


def read_persons(study: Study) -> pa.Table | None:
    """The [persons] file's ids and attributes, without rows that have no id; None if the study names no such file."""
    if not study.persons.path:
        return None
    ids = study.persons.person or study.columns.person or ("person",)
    source, tables = single(study.resolve(study.persons.path)), []
    for member in members(source, study.input.model_copy(update={"format": "wide"})):
        with open_sheet(member, [*ids, *(name for name, _ in named_attributes(study).values())]) as sheet:
            people = People.of(sheet, study, ids, "persons.person, which defaults to columns.person")
            _require_attributes(people, study)
            for rows in sheet.read(people.columns):
                if len(rows.rejected):
                    row = rows.rejected["row"][0]
                    raise InputError(f"{sheet.file}: row {row}: its cells do not fit the columns. Correct that row.")
                person = people.person(rows)
                tables.append(pa.table({"person": person, **people.describe(rows)}).filter(~blank(person)))
    if not tables:
        raise InputError(f"{source.name}: holds nobody. Correct persons.path.")
    return pa.concat_tables(tables, promote_options="default").unify_dictionaries().combine_chunks()


def _read_sheet(sheet: Sheet, study: Study, extra_columns: Sequence[str]) -> Iterator[EventBatch | AnswerBatch]:
    match study.input.format:
        case "wide":
            return read_wide(sheet, study)
        case "long":
            return read_long(sheet, study)
    return read_events(sheet, study, extra_columns)


def _with_fixed_meanings(study: Study, sheet: Sheet) -> Study:
    """The study with what a log format settles by itself."""
    settings: dict[str, str] = {"time_unit": "ms"}
    if study.input.format == "logfsm" and not study.input.date_order and is_dotted(sheet):
        settings["date_order"] = "day-first"
    implied = {"sequence": "sequence"} if study.input.format == "odk-audit" else {"item": "context"}
    columns = study.columns.model_copy(update=implied | study.columns.model_dump(exclude_defaults=True))
    return study.model_copy(update={"input": study.input.model_copy(update=settings), "columns": columns})


def _require_attributes(people: People, study: Study) -> None:
    """Each file may leave an attribute to the other, so a misspelt one shows only when both are looked at."""
    wanted = named_attributes(study)
    if study.columns.replicate_weights:
        wanted["replicate_weight_1"] = (study.columns.replicate_weights[0], "columns.replicate_weights")
    absent = [role for role in wanted if role not in people.attributes]
    batches = (
        (batch for source in discover(study) for batch in read(source, study)) if absent and study.input.path else ()
    )
    if first := next(iter(batches), None):
        held = (first.events if isinstance(first, EventBatch) else first.persons).column_names
        for name, key in (wanted[role] for role in absent if role not in held):
            raise InputError(
                f"{people.sheet.file}: no column {name!r} here or in the input. "
                f"{suggest(name, people.sheet.columns)} Check {key}."
            )
