"""The columns of the tables that the ETL writes. docs/tables.md explains them."""

from collections.abc import Iterable

import pyarrow as pa

TEXT = pa.dictionary(pa.int32(), pa.string())  # plain text to whoever reads the files


def _schema(**columns: pa.DataType) -> pa.Schema:
    return pa.schema(columns.items())


PERSONS = _schema(person=TEXT, group=TEXT, weight=pa.float64(), cluster=TEXT)
RESPONSES = _schema(
    person=TEXT,
    screen=TEXT,
    item=TEXT,
    value=TEXT,
    option=pa.int32(),
    order=pa.int32(),
    changes=pa.int32(),
    seconds=pa.float64(),
    time_status=TEXT,
    position=pa.float64(),
)
SCREENS = _schema(
    person=TEXT,
    screen=TEXT,
    order=pa.int32(),
    visits=pa.int32(),
    seconds=pa.float64(),
    seconds_to_first_answer=pa.float64(),
    time_status=TEXT,
)
REJECTED = _schema(file=TEXT, row=pa.int64(), column=TEXT, reason=TEXT, value=TEXT, person=TEXT)

MACHINE_STATES = _schema(person=TEXT, state=TEXT, visits=pa.int32(), seconds=pa.float64(), ends_here=pa.bool_())
MACHINE_TRANSITIONS = _schema(person=TEXT, source=TEXT, target=TEXT, count=pa.int32())
MACHINE_EVENTS = _schema(
    person=TEXT,
    order=pa.int32(),
    seconds=pa.float64(),
    event=TEXT,
    screen=TEXT,
    item=TEXT,
    value=TEXT,
    state_before=TEXT,
    state=TEXT,
    file=TEXT,
    row=pa.int64(),
)

_BY_NAME = {
    "persons": PERSONS,
    "responses": RESPONSES,
    "screens": SCREENS,
    "rejected": REJECTED,
    "states": MACHINE_STATES,
    "transitions": MACHINE_TRANSITIONS,
    "events": MACHINE_EVENTS,
}


def schema_of(table: str, columns: Iterable[str]) -> pa.Schema:
    """The schema of the table at this path under the output folder, with any replicate weights among `columns`."""
    weights = [(name, pa.float64()) for name in replicate_weights(columns)]
    return pa.schema([*_BY_NAME[table.rpartition("/")[2]], *weights])


def replicate_weights(columns: Iterable[str]) -> list[str]:
    """By their number."""
    return sorted(
        {name for name in columns if name.startswith("replicate_weight_")}, key=lambda name: (len(name), name)
    )
