"""Squared Mahalanobis distances, each on the items that the person answered."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from heedful.screening.block import Block
from heedful.screening.score import dot

BATCH_CELLS = 2**20


@dataclass(frozen=True, eq=False)
class Metric:
    """What a distance is measured against.

    used: the items that count; none if there were too few people.
    mean, sd: per item.
    correlation: positive definite, over the used items.
    copies: rows of (item, the used item that it duplicates, 1 or -1 if mirrored).
    shrinkage: 0 if the correlations are the sample's own.
    people: how many a typical covariance rests on.
    members: fingerprints of the sample's answers; none if it is so large that being in it makes no difference.
    """

    used: np.ndarray
    mean: np.ndarray
    sd: np.ndarray
    correlation: np.ndarray
    copies: np.ndarray
    shrinkage: np.ndarray
    people: np.ndarray
    members: np.ndarray

    @cached_property
    def precision(self) -> np.ndarray:
        return np.linalg.inv(self.correlation)

    def distances(self, block: Block) -> tuple[np.ndarray, np.ndarray]:
        """Each person's squared distance and its degrees of freedom."""
        z, known = self._standardised(block)
        weighted = z @ self.precision
        squared, df = dot(z, weighted), np.count_nonzero(known, axis=1)
        for count in np.flatnonzero(np.bincount(df)[: len(self.used)]):
            rows = np.flatnonzero(df == count)
            # The inverse of the answered block is a Schur complement of the precision matrix, so a person
            # costs one solve the size of what they left out, or of what they answered if that is less.
            if 2 * count >= len(self.used):
                squared[rows] -= _quadratic_forms(self.precision, weighted[rows], ~known[rows])
            elif count:
                squared[rows] = _quadratic_forms(self.correlation, z[rows], known[rows])
        return self._as_members(np.maximum(squared, 0), block), df

    def _as_members(self, squared: np.ndarray, block: Block) -> np.ndarray:
        """Give newcomers the distance that they would have as part of the sample (Sherman-Morrison).

        A sample's covariances lean towards its own members, so that all others would look like outliers.
        """
        if not len(self.members):
            return squared
        fingerprints, n = block.fingerprints, self.people
        member = self.members.take(np.searchsorted(self.members, fingerprints), mode="clip") == fingerprints
        return np.where(member, squared, n**3 * squared / ((n + 1) * (n * n - 1 + n * squared)))

    def _standardised(self, block: Block) -> tuple[np.ndarray, np.ndarray]:
        known = block.options > 0
        z = block.values - self.mean
        z /= self.sd
        z *= block.answered
        for copy, original, sign in self.copies:
            stands_in = known[:, copy] & ~known[:, original]
            z[stands_in, original] = sign * z[stands_in, copy]
            known[:, original] |= stands_in
        return (z, known) if len(self.used) == z.shape[1] else (z[:, self.used], known[:, self.used])


def _quadratic_forms(matrix: np.ndarray, vectors: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """Per row, v' inverse(M) v over the chosen columns, of which every row has as many."""
    columns = (np.flatnonzero(chosen) % chosen.shape[1]).reshape(len(chosen), -1)
    vectors = np.take_along_axis(vectors, columns, axis=1)
    forms = np.empty(len(vectors))
    alone = np.ones(len(vectors), bool)
    for rows in _shared_patterns(chosen) if columns.shape[1] > 8 else []:
        pattern = columns[rows[0]]
        forms[rows] = dot(vectors[rows] @ np.linalg.inv(matrix[np.ix_(pattern, pattern)]), vectors[rows])
        alone[rows] = False
    rest, size = np.flatnonzero(alone), max(BATCH_CELLS // columns.shape[1] ** 2, 1)
    for start in range(0, len(rest), size):
        rows = rest[start : start + size]
        matrices = matrix.take(columns[rows, :, None] * len(matrix) + columns[rows, None, :])
        forms[rows] = dot(np.linalg.solve(matrices, vectors[rows, :, None])[..., 0], vectors[rows])
    return forms


def _shared_patterns(chosen: np.ndarray) -> list[np.ndarray]:
    """The rows of each pattern common enough to earn its own inverse, as a rotated form is."""
    packed = np.ascontiguousarray(np.packbits(chosen, axis=1))
    _, pattern, counts = np.unique(packed.view(f"V{packed.shape[1]}").ravel(), return_inverse=True, return_counts=True)
    return [np.flatnonzero(pattern == common) for common in np.flatnonzero(counts >= 16)]
