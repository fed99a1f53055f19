"""How far a person's answers are from everyone else's."""

import numpy as np
from scipy.special import chdtrc

from heedful.screening.block import Block
from heedful.screening.sample import Sample
from heedful.screening.score import Score, Scores, correlation, dot, score


def mahalanobis(block: Block, sample: Sample) -> Scores:
    """The squared distance on the answered items, with its own chi-square test. High is careless."""
    squared, df = sample.metric.distances(block)
    unmeasurable = not len(sample.metric.used) and bool(np.nan_to_num(sample.moments.covariance).any())
    distance = score(squared, no_answers=block.answers == 0, too_few_people=unmeasurable, no_usable_items=df == 0)
    return {
        "mahalanobis": distance,
        "mahalanobis_df": Score(df.astype(np.int32)),
        "mahalanobis_p": Score(chdtrc(df, distance.values)),
    }


def person_total(block: Block, sample: Sample) -> Scores:
    """The correlation of a person's answers with the item means. Low is careless."""
    known = np.isfinite(sample.moments.mean)
    mean = np.nan_to_num(sample.moments.mean)
    mean = known * (mean - mean.sum() / max(known.sum(), 1))  # centred, as item means can be very close together
    powers = np.stack([known, mean, mean**2], axis=1)
    (n, y, yy), (x, xy) = (block.answered @ powers).T, (block.values @ powers[:, :2]).T
    r = correlation(n, x, y, dot(block.values, block.values if known.all() else block.values * known), yy, xy)
    return {"person_total": score(r, no_answers=block.answers == 0, too_few_answers=n < 3, no_variation=np.isnan(r))}
