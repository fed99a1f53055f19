"""From pairwise moments, which may be singular, incomplete or contradictory, to a metric that is sound."""

from collections.abc import Iterator

import numpy as np

from heedful.screening.block import blocks
from heedful.screening.metric import Metric
from heedful.screening.moments import Moments
from heedful.survey import Survey

SINGULAR = 1e-8
MOST_INFLATION = 1.1  # tolerated for the sake of keeping the sample's own covariances, as R does
TRIAL_PEOPLE = 1000
MOST_MEMBERS = 100_000  # beyond this, joining the sample changes a squared distance of 100 by under 0.1%
FEWEST_TO_MATCH = 10  # fewer people can answer two items alike by chance


def estimate_metric(survey: Survey, rows: np.ndarray, moments: Moments) -> Metric:
    """The sample's own covariances where they are sound, else the least shrunken that are."""
    variance = moments.covariance.diagonal()
    mean, sd = np.nan_to_num(moments.mean), np.sqrt(np.where(variance > 0, variance, 1))
    scaled = moments.covariance / np.outer(sd, sd)
    copies = _copies(moments)
    used = np.setdiff1d(np.flatnonzero(variance > 0), copies[:, 0])
    fingerprints = np.concatenate([block.fingerprints for block in blocks(survey, rows)])
    people, none = np.count_nonzero(fingerprints), np.empty(0, int)
    if people <= len(used) + 1 or not len(used):  # everyone would be equally far from the mean
        return Metric(none, mean, sd, np.empty((0, 0)), copies[:0], np.array(0), np.array(people), none)
    used = used[_independent(scaled[np.ix_(used, used)])]
    pairs = np.ix_(used, used)
    together = moments.together[pairs]
    typical = np.array(np.median(together[together > 1]))
    members = np.unique(fingerprints) if typical <= MOST_MEMBERS else none
    trial = rows[:: max(len(rows) // TRIAL_PEOPLE, 1)]
    for shrinkage, partial in _candidates(scaled[pairs], moments.correlation[pairs], together):
        if (correlation := _completed(partial)) is not None:
            metric = Metric(used, mean, sd, correlation, copies, np.array(shrinkage), typical, members)
            most = MOST_INFLATION if shrinkage == 0 else 1
            if (together == people).all() or not all(_inflation(metric, survey, some) > most for some in (trial, rows)):
                break
    return metric


def _candidates(scaled: np.ndarray, correlation: np.ndarray, together: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """The sample's covariances, then its correlations ever more shrunken, down to none at all.

    Correlations contradict each other less, because each is scaled by the spread of those who answered both items.
    They shrink as if some more people had shown no correlation, and are unknown where those would be the majority.
    """
    yield 0, scaled
    extra = 1
    while extra < 2 * together.max():
        shrunken = correlation * together / np.where(together > extra + 1, together + extra, np.nan)
        np.fill_diagonal(shrunken, 1)
        yield extra, shrunken
        extra += extra // 3 + 1


def _copies(moments: Moments) -> np.ndarray:
    answers = moments.together.diagonal()
    enough = moments.together >= np.maximum(np.minimum.outer(answers, answers) / 2, FEWEST_TO_MATCH)
    originals: dict[int, int] = {}
    for copy, original in np.argwhere(np.tril(enough & (np.abs(moments.correlation) > 1 - 1e-12), -1)):
        if original not in originals:
            originals.setdefault(copy, original)
    found = [(copy, original, round(moments.correlation[copy, original])) for copy, original in originals.items()]
    return np.array(found, int).reshape(-1, 3)


def _independent(matrix: np.ndarray) -> np.ndarray:
    """Which items are not an exact linear function of earlier ones."""
    left, independent = matrix.copy(), np.ones(len(matrix), bool)
    for item in range(len(matrix)):
        if abs(left[item, item]) < SINGULAR and not (np.abs(left[item]) > SINGULAR**0.5).any():
            independent[item] = False
        elif left[item, item] >= SINGULAR:
            left -= np.outer(left[item], left[item] / left[item, item])
        else:  # unknown or contradictory covariances prove nothing about the remaining items
            break
    return independent


def _completed(partial: np.ndarray) -> np.ndarray | None:
    """A positive definite matrix with the known entries, or None if none is found.

    Each pass raises the determinant by giving unknown pairs no partial correlation. The diagonal starts
    loaded, so that the matrix is positive definite throughout, and is unloaded as room appears.
    """
    unknown = np.isnan(partial)
    matrix = np.where(unknown, 0, partial)
    lowest = np.linalg.eigvalsh(matrix)[0]
    if not unknown.any():
        return matrix if lowest > SINGULAR else None
    identity = np.eye(len(matrix))
    load = max(0.5 - lowest, 0)
    matrix += load * identity
    for _ in range(50):
        for item in np.flatnonzero(unknown.any(axis=1)):
            met, unmet = np.flatnonzero(~unknown[item] & (identity[item] == 0)), np.flatnonzero(unknown[item])
            slopes = np.linalg.solve(matrix[np.ix_(met, met)], matrix[met, item])
            matrix[item, unmet] = matrix[unmet, item] = matrix[np.ix_(unmet, met)] @ slopes
        if load == 0:
            return matrix
        room = np.linalg.eigvalsh(matrix)[0]
        if room < 1e-4:
            break
        step = min(load, 0.8 * room)
        matrix -= step * identity
        load -= step
    return None


def _inflation(metric: Metric, survey: Survey, rows: np.ndarray) -> float:
    """Squared distances over their degrees of freedom: above 1 where noise has left the matrix close to singular."""
    squared, df = np.sum([[part.sum() for part in metric.distances(block)] for block in blocks(survey, rows)], axis=0)
    return squared / df if df else np.inf
