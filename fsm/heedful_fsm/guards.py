"""What a transition may ask of one column of an event."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal

_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d{1,3})?", re.ASCII)

Value = str | Decimal


def meaning(text: object) -> Value:
    """What values are compared by: padding and letter case do not count, and 2, 2.0 and "2,0" are one number."""
    plain = str(text).strip().casefold()
    return Decimal(plain.replace(",", ".")) if _NUMBER.fullmatch(plain) else plain


@dataclass(frozen=True)
class Range:
    """The numbers from `min` to `max`, both included."""

    min: float = -math.inf
    max: float = math.inf

    def __contains__(self, value: Value) -> bool:
        return isinstance(value, Decimal) and self.min <= float(value) <= self.max

    def __str__(self) -> str:
        if self.max == math.inf:
            return f"{self.min:g} or more"
        return f"{self.max:g} or less" if self.min == -math.inf else f"{self.min:g} to {self.max:g}"


@dataclass(frozen=True)
class Guard:
    """Holds when a column's value is among `values` or, if not `wanted`, when it is not."""

    column: str
    values: frozenset[Value] | Range
    wanted: bool = True

    def holds(self, value: Value) -> bool:
        return (value in self.values) == self.wanted


def can_all_hold(guards: Iterable[Guard]) -> bool:
    """Whether some event satisfies every guard."""
    by_column: dict[str, list[Guard]] = {}
    for guard in guards:
        by_column.setdefault(guard.column, []).append(guard)
    return all(
        any(all(guard.holds(value) for guard in together) for value in _telling_values(together))
        for together in by_column.values()
    )


def _telling_values(guards: list[Guard]) -> set[Value]:
    """A value from every stretch that the guards treat alike."""
    values: set[Value] = {"UNLISTED"}  # meanings are in lower case, so no guard lists this
    edges = {0.0}
    for guard in guards:
        if isinstance(guard.values, Range):
            edges |= {guard.values.min, guard.values.max}
        else:
            values |= guard.values
    return values | {Decimal(math.nextafter(edge, side)) for edge in edges for side in (-math.inf, edge, math.inf)}
