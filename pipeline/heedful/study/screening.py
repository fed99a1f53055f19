"""Indices and hurdle sets: `[screening]`."""

from heedful.study.section import Section


class Screening(Section):
    """Settings of the careless-responding indices."""
