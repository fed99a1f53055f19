"""Statistics over replications, each with its Monte Carlo error. Only converged fits enter; the others are counted."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from heedful.fit import ITEM_FAMILIES
from heedful.replication.outcome import STATUSES

MEDIAN_ERROR = np.sqrt(np.pi / 2)  # the median's standard error over the mean's, for a normal estimate


def fit_counts(results: pd.DataFrame, by: Sequence[str]) -> pd.DataFrame:
    """How many fits ended in each way."""
    fits = results.drop_duplicates(["condition", "replication", "model"])
    counted = fits.assign(**{status: fits["status"] == status for status in STATUSES})
    return counted.groupby(list(by), sort=False)[list(STATUSES)].sum()


def scored(results: pd.DataFrame) -> pd.DataFrame:
    """The rows with `error` and `covered`. These and the estimate are null unless the fit converged."""
    estimate = results["estimate"].where(results["status"] == "converged")
    error = estimate - results["truth"]
    inside = results["truth"].between(results["lower"], results["upper"])  # an estimate with no interval misses
    return results.assign(estimate=estimate, error=error, covered=inside.astype(float).where(error.notna()))


def performance(results: pd.DataFrame, by: Sequence[str]) -> pd.DataFrame:
    """A row per cell of `by` and name. A cell in which nothing converged stays, with null statistics."""
    rows = scored(results).assign(square=lambda rows: rows["error"] ** 2)
    cells = rows.groupby([*by, "name"], sort=False)
    estimate, coverage = cells["estimate"], cells["covered"].mean()
    table = {
        "truth": cells["truth"].first(),
        "mean": estimate.mean(),
        "mcse": estimate.sem(),
        "median": estimate.median(),
        "median_mcse": MEDIAN_ERROR * estimate.sem(),
        "q1": estimate.quantile(0.25),
        "q3": estimate.quantile(0.75),
        "bias": cells["error"].mean(),
        "rmse": np.sqrt(cells["square"].mean()),
        "coverage": coverage,
        "coverage_mcse": np.sqrt(coverage * (1 - coverage) / cells["covered"].count()),
    }
    return pd.DataFrame(table).reset_index().join(fit_counts(results, by), on=list(by))


def side_by_side(table: pd.DataFrame, by: Sequence[str], columns: dict[str, tuple[str, str]]) -> pd.DataFrame:
    """From `performance`, a row per cell. `columns` gives each heading its name and statistic."""
    cells = table.drop_duplicates(list(by)).set_index(list(by))[list(STATUSES)]
    for heading, (name, statistic) in columns.items():
        cells[heading] = table[table["name"] == name].set_index(list(by))[statistic]
    return cells.reset_index()


def of_items(table: pd.DataFrame) -> pd.Series:
    """Which rows name an item's parameter."""
    return table["name"].str.partition("[")[0].isin(ITEM_FAMILIES)


def cpu_seconds(results: pd.DataFrame) -> float:
    return float(results.drop_duplicates(["condition", "replication"])["cpu_seconds"].sum())
