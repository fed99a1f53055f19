"""Small surveys for the screening tests."""

import numpy as np
import pandas as pd

from heedful.survey import Item, Survey


def survey_of(options, sizes=None, *, n_options=6, reverse=(), group=None, **arrays):
    """Items Q1, Q2, ... in scales s1, s2, ... of the given sizes. 0 or NaN is no answer."""
    options = np.nan_to_num(np.asarray(options, float)).astype(np.int8)
    sizes = sizes or [options.shape[1]]
    scales = np.repeat(np.arange(len(sizes)), sizes)
    items = [Item(f"Q{i + 1}", f"s{s + 1}", n_options, -1 if i in reverse else 1) for i, s in enumerate(scales)]
    persons = pd.DataFrame({"person": [f"p{row}" for row in range(len(options))]})
    if group is not None:
        persons["group"] = group
    arrays = {name: value if isinstance(value, tuple) else np.float32(value) for name, value in arrays.items()}
    return Survey(persons, tuple(items), options, **arrays)


def likert(people, items, *, seed=0, missing=0.0, loading=1.0):
    """Answers from 1 to 6 that share one factor."""
    rng = np.random.default_rng(seed)
    latent = loading * rng.normal(size=(people, 1)) + rng.normal(size=(people, items)) + rng.normal(0, 0.3, items)
    return np.clip(np.rint(3.5 + latent * 0.8), 1, 6).astype(np.int8) * (rng.random((people, items)) >= missing)


def direct_distances(options, sample=None):
    """Squared distances by the definition: pandas' pairwise covariances, and one solve per person."""
    frame = pd.DataFrame(options if sample is None else sample).replace(0, np.nan)
    mean, covariance = frame.mean().to_numpy(), frame.cov().to_numpy()
    squared = np.full(len(options), np.nan)
    for person, row in enumerate(options):
        if (known := row > 0).any():
            deviation = row[known] - mean[known]
            squared[person] = deviation @ np.linalg.solve(covariance[np.ix_(known, known)], deviation)
    return squared
