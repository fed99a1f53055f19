"""Where the data are and how to read them: `[input]`, `[columns]`, `[events]` and `[persons]`."""

from typing import Literal

from pydantic import Field

from heedful.study.section import Section, Texts

TimeUnit = Literal["ms", "s"]


class Input(Section):
    path: Texts = ()
    format: Literal["events", "pisa-xml", "logfsm", "odk-audit", "wide", "long"] = "events"
    time_unit: TimeUnit | None = None
    missing: Texts = ()
    clock: Literal["person", "screen"] = "person"
    max_rejected: float = Field(0.05, ge=0, le=1)
    decimal: Literal[".", ","] | None = None
    date_order: Literal["day-first", "month-first"] | None = None
    sheet: str | None = None
    password_env: str = "HEEDFUL_ZIP_PASSWORD"


class Columns(Section):
    person: Texts = ()
    time: str | None = None
    event: str | None = None
    screen: str | None = None
    item: str | None = None
    value: str | None = None
    sequence: str | None = None
    group: str | None = None
    weight: str | None = None
    cluster: str | None = None
    replicate_weights: Texts = ()
    answer: str = "{item}"
    position: str | None = None


class Events(Section):
    open: Texts = ("open",)
    answer: Texts = ("answer",)
    clear: Texts = ("clear",)
    close: Texts = ("close",)


class Persons(Section):
    path: str | None = None
    person: Texts = ()
    keep: dict[str, Texts] = Field(default_factory=dict)
