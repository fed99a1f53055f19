"""Users' text on its way to a terminal."""

import re

CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """The text with its control characters spelt out, so that none acts as a command."""
    return CONTROL.sub(lambda found: repr(found[0])[1:-1], text)
