"""Writing TOML with comments. The data's own text only ever appears quoted."""

import json
import re
from collections.abc import Sequence

Tables = dict[str, list[str]]
"""The lines under each heading."""

Value = str | int | Sequence[str | int]


def quoted(value: Value) -> str:
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def setting(key: str, value: Value, note: str = "") -> str:
    return f"{key} = {quoted(value)}" + (f"  # {note}" if note else "")


def offer(key: str, value: Value, note: str) -> str:
    """A setting that has no effect until the user takes it up."""
    return f"# {setting(key, value, note)}"


def heading(section: str, name: str) -> str:
    return f"{section}.{name if re.fullmatch(r'[A-Za-z0-9_-]+', name) else quoted(name)}"


def table(name: str, lines: list[str]) -> str:
    """A table of nothing but offers is itself an offer."""
    inactive = all(line.startswith("#") for line in lines) and "." in name
    return "\n".join([f"{'# ' * inactive}[{name}]", *lines])
