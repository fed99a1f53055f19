"""Finding the header among a table's first rows, below any title."""

from collections.abc import Collection
from typing import NamedTuple

from heedful.readers.sheet import fold

TOP_ROWS = 50
QUALTRICS = {("ResponseId", "Response ID"), ("StartDate", "Start Date")}


class Header(NamedTuple):
    """`score` ranks readings of one file. `skip` rows lie above the data."""

    score: tuple[int, int]
    names: list[str]
    skip: int


def find_header(top: list[list[str]], expected: Collection[str]) -> Header:
    """The first row with the most expected names or, with none, the first about as full as the table."""
    rows = [[cell.strip() for cell in row] for row in top]
    filled = [sum(map(bool, row)) for row in rows]
    if not any(filled):
        return Header((0, 0), [], len(rows))
    wanted = set(map(fold, expected))
    hits = [len(wanted.intersection(map(fold, set(row)))) for row in rows]
    usual = sorted(filter(None, filled))[sum(map(bool, filled)) * 3 // 4]
    at = max(range(len(rows)), key=lambda i: (hits[i], filled[i] >= max(usual - 1, min(usual, 3))))
    # Qualtrics follows the names with a row of descriptions and one of import ids.
    for below in (2, 1):
        if any(cell.startswith('{"ImportId"') for row in rows[at + below :][:1] for cell in row):
            return Header((hits[at], filled[at]), rows[at], at + below + 1)
    described = any(pair in QUALTRICS for row in rows[at + 1 :][:1] for pair in zip(rows[at], row, strict=False))
    return Header((hits[at], filled[at]), rows[at], at + 1 + described)


def says_nothing(row: list[str], names: list[str]) -> bool:
    """Whether a row is empty, or is the header again, as in files joined end to end."""
    first = row[0].strip().removeprefix("\ufeff") if row else ""
    if first and first != names[0]:
        return False
    cells = [first, *(cell.strip() for cell in row[1:])]
    return not any(cells) or cells == names
