"""Errors that users can act on. Each holds only its message, so it crosses process pools intact."""

from collections.abc import Iterable
from difflib import get_close_matches


class HeedfulError(Exception):
    """A failure whose message gives the place, the cause and the remedy."""

    exit_code = 1


class StudyError(HeedfulError):
    """The study file, or the settings passed in its place, are wrong."""

    exit_code = 2


class InputError(HeedfulError):
    """The data cannot be used as the study describes them."""

    exit_code = 2


class NotConvergedError(HeedfulError):
    """A fit ended without meeting its convergence criterion."""

    exit_code = 3


def suggest(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the known name nearest to a misspelt one, or else lists some."""
    by_case = {choice.casefold(): choice for choice in known}
    if nearest := get_close_matches(name.casefold(), by_case, n=1):
        return f"Did you mean {by_case[nearest[0]]!r}?"
    names = [repr(choice) for choice in by_case.values()]
    return f"The choices are {', '.join(names[:12])}{', ...' * (len(names) > 12)}." if names else "There are none."
