"""Fit one model to one simulated data set, and set what it found beside the truth, whatever became of the fit."""

import time
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from heedful.errors import HeedfulError
from heedful.fit import Fit
from heedful.survey import Survey

STATUSES = ("converged", "unconverged", "refused", "failed")


def outcome(
    survey: Survey,
    model: str,
    analysis: dict[str, Any],
    truth: pd.Series,
    measures: Callable[[Fit], Mapping[str, float]] = lambda fit: {},
    keep: np.ndarray | None = None,
) -> pd.DataFrame:
    """A row per entry of `truth`, and one per measure of a converged fit, which has an estimate but no truth."""
    from heedful.fitting import fit_model  # only workers need JAX

    rows = truth.rename("truth").to_frame().reindex(columns=["truth", "estimate", "sd", "lower", "upper"])
    started = time.process_time()
    try:
        fit = fit_model(survey, model, analysis, keep=keep)
    except HeedfulError as error:
        status, method, note = "refused", "", str(error)
    except (MemoryError, OSError):
        raise  # the machine's trouble, not the data's: it must not be saved as this data set's result
    except Exception as error:
        status, method, note = "failed", "", f"{type(error).__name__}: {error}"
    else:
        status = "converged" if fit.converged else "unconverged"
        method, note = fit.diagnostics["method"], " ".join(fit.notes)
        rows = rows[["truth"]].join(fit.parameters.set_index("name")[["estimate", "sd", "lower", "upper"]])
        if fit.converged and (measured := measures(fit)):
            rows = pd.concat([rows, pd.Series(measured, name="estimate", dtype=float).to_frame()])
    about = {"model": model, "status": status, "method": method, "note": note}
    return rows.astype(float).reset_index(names="name").assign(**about, fit_seconds=time.process_time() - started)
