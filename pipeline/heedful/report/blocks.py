"""What a page is made of: sections of paragraphs, lists, tables and pictures."""

import re
from base64 import b64encode
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from heedful.report.figures.canvas import to_svg
from heedful.report.wording import NOTHING, number

MOST_ROWS = 200  # on the page; the CSV has them all
FORMULA = re.compile(r"\s*[=+\-@]|[\t\r\n]")
PIXELS_PER_INCH = 96


@dataclass(frozen=True, eq=False)
class Table:
    """The CSV holds `data`. The page shows `shown` if given, with `formats` by column, and folded away if `folded`."""

    title: str
    data: pd.DataFrame
    note: str = ""
    shown: pd.DataFrame | None = None
    formats: Mapping[str, Callable[[float], str]] = field(default_factory=dict)
    folded: bool = False

    @property
    def on_page(self) -> pd.DataFrame:
        return self.data if self.shown is None else self.shown

    @property
    def rows(self) -> list[list[str]]:
        head = self.on_page.head(MOST_ROWS)
        return [list(map(self._cell, head.columns, row)) for row in head.itertuples(index=False)]

    @property
    def numeric(self) -> list[bool]:
        """Per column, whether it holds numbers, bare or with intervals."""
        cells = zip(*self.rows, strict=True)
        return [at > 0 and not re.search(r"[^\W\d]", "".join(column)) for at, column in enumerate(cells)]

    @property
    def address(self) -> str:
        return _data_address("text/csv", to_csv(self.data).encode("utf-8-sig"))

    def _cell(self, column: str, value: Any) -> str:
        if pd.isna(value):
            return NOTHING
        if column in self.formats:
            return self.formats[column](value)
        if pd.api.types.is_bool(value):
            return "yes" if value else "no"
        return value if isinstance(value, str) else number(value, 0 if pd.api.types.is_integer(value) else 2)


@dataclass(frozen=True, eq=False)
class Picture:
    """`alt` says what the figure shows to someone who cannot see it."""

    title: str
    figure: Figure
    note: str
    alt: str

    @property
    def size(self) -> list[int]:
        return [round(inches * PIXELS_PER_INCH) for inches in self.figure.get_size_inches()]

    @property
    def address(self) -> str:
        return _data_address("image/svg+xml", to_svg(self.figure).encode())


@dataclass(frozen=True)
class Notes:
    title: str
    lines: list[str]
    folded: bool = False


Block = str | Table | Picture | Notes


@dataclass(frozen=True)
class Section:
    anchor: str
    title: str
    blocks: list[Block]


def to_csv(table: pd.DataFrame) -> str:
    """An apostrophe goes before any text that a spreadsheet would run as a formula."""

    def as_text(value: Any) -> Any:
        return f"'{value}" if isinstance(value, str) and FORMULA.match(value) else value

    safe = table.round(6)
    for column in safe.select_dtypes(exclude=["number", "bool"]):
        safe[column] = safe[column].map(as_text)
    return safe.rename(columns=as_text).to_csv(index=False, lineterminator="\r\n")


def _data_address(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{b64encode(content).decode()}"
