"""How much the total score would vary over samples, given weights, clusters or replicate weights."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from heedful.errors import InputError
from heedful.estimation.target import Target
from heedful.survey import Survey


@dataclass(frozen=True)
class SamplingDesign:
    """`weights` have mean 1. The score's variance is the sum of squares of the `contrasts`, [contrast, person]."""

    name: str
    weights: np.ndarray
    contrasts: sparse.csr_array | None = None

    @classmethod
    def of(cls, survey: Survey, rows: np.ndarray, weights: np.ndarray, fay: float) -> Self:
        """The design of the survey's `rows`, which have these raw `weights`."""
        scale = 1 / weights.mean()
        if survey.replicate_weights is not None:
            replicates = survey.replicate_weights[rows].T
            if not np.isfinite(replicates).all():
                raise InputError(
                    "columns.replicate_weights: some people have a weight but lack replicates. Fill them in."
                )
            contrasts = (replicates - weights) * scale / ((1 - fay) * np.sqrt(len(replicates)))
            return cls("replicate weights", weights * scale, sparse.csr_array(contrasts))
        if "cluster" in survey.persons and survey.persons["cluster"].notna().any():
            return cls("clustered sandwich", weights * scale, _by_cluster(survey.persons.iloc[rows], weights * scale))
        return cls("sandwich" if np.ptp(weights) > 0 else "model", weights * scale)

    @property
    def is_simple(self) -> bool:
        return self.name == "model"

    def score_variance(self, target: Target, point: np.ndarray) -> np.ndarray:
        unit_of, n_units = target.likelihood.unit_of, len(target.likelihood.weights)
        if self.contrasts is None:
            return target.outer_information(point, np.bincount(unit_of, self.weights**2, n_units))
        membership = sparse.csr_array((np.ones(len(unit_of)), (np.arange(len(unit_of)), unit_of)))
        by_unit = sparse.csr_array((self.contrasts @ membership).T)
        totals = np.zeros((by_unit.shape[1], len(point)))
        for units, gradients in target.scores(point):
            touched = np.unique(by_unit[units].indices)
            totals[touched] += by_unit[units][:, touched].T @ gradients.T
        return totals.T @ totals


def _by_cluster(persons: pd.DataFrame, weights: np.ndarray) -> sparse.csr_array:
    """A person with no cluster is one alone."""
    codes, known = pd.factorize(persons["cluster"])
    codes[codes < 0] = len(known) + np.arange((codes < 0).sum())
    n_clusters = codes.max() + 1
    if n_clusters < 10:
        raise InputError(f"columns.cluster: {n_clusters} clusters are too few for clustered errors. Remove the key.")
    return sparse.csr_array((weights * np.sqrt(n_clusters / (n_clusters - 1)), (codes, np.arange(len(codes)))))
