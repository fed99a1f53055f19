"""What estimating one design yields."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

TAIL = 0.025  # intervals are 95%


@dataclass
class Estimate:
    """`anchors` are the few parameter sets that person scores average over; `pointwise` is per person."""

    parameters: pd.DataFrame
    anchors: pd.DataFrame
    diagnostics: dict[str, Any]
    draws: pd.DataFrame | None = None
    pointwise: dict[str, np.ndarray] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def parameter_table(
    names: list[str], estimate: Any, sd: Any = np.nan, lower: Any = np.nan, upper: Any = np.nan
) -> pd.DataFrame:
    return pd.DataFrame({"name": names, "estimate": estimate, "sd": sd, "lower": lower, "upper": upper})


def point_estimate(names: list[str], values: np.ndarray, diagnostics: dict[str, Any]) -> Estimate:
    """An estimate with no uncertainty attached."""
    return Estimate(parameter_table(names, values), pd.DataFrame([values], columns=names), diagnostics)
