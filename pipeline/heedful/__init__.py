"""From raw questionnaire logs to careless-responding and response-style models."""

from importlib import import_module
from typing import Any

# Loaded on first use, so that a command pays only for the libraries it needs.
_HOMES = {
    "HeedfulError": "errors",
    "InputError": "errors",
    "StudyError": "errors",
    "Study": "study",
    "load_study": "study",
    "Survey": "survey",
    "Item": "survey",
    "Tables": "etl",
    "rebuild": "etl",
    "Screened": "screening",
    "screen": "screening",
    "passing": "screening",
    "Fit": "fit",
    "fit_model": "fitting",
    "score": "scoring",
    "compare": "comparison",
    "compare_groups": "comparison",
    "group_findings": "comparison",
    "predictive_checks": "predictive",
    "simulate": "simulation",
    "NotConvergedError": "errors",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'heedful' has no attribute {name!r}")
    return getattr(import_module(f"heedful.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
