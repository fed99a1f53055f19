"""Pareto-smoothed importance weights (Vehtari, Simpson, Gelman, Yao and Gabry, 2024)."""

import numpy as np
from scipy.special import softmax


def smooth(log_weights: np.ndarray) -> tuple[np.ndarray, float]:
    """Normalised weights whose largest follow a fitted generalised Pareto tail, and that tail's shape, k-hat."""
    weights = np.exp(log_weights - log_weights.max())
    order = np.argsort(weights)
    n_tail = int(np.ceil(min(len(weights) / 5, 3 * np.sqrt(len(weights)))))
    tail, cutoff = order[-n_tail:], weights[order[-n_tail - 1]]
    excess = weights[tail] - cutoff
    if excess[int(n_tail / 4 + 0.5) - 1] < 1e-100:
        return weights / weights.sum(), np.inf
    shape, scale = _fit_tail(excess)
    quantiles = scale * np.expm1(-shape * np.log1p(-(np.arange(n_tail) + 0.5) / n_tail)) / shape
    weights[tail] = np.minimum(cutoff + quantiles, 1.0)
    return weights / weights.sum(), shape


def _fit_tail(excess: np.ndarray) -> tuple[float, float]:
    """Zhang and Stephens' (2009) estimate from sorted excesses, with the shape shrunk a little toward 0.5."""
    n, n_grid = len(excess), 30 + int(np.sqrt(len(excess)))
    quartile = excess[int(n / 4 + 0.5) - 1]
    grid = 1 / excess[-1] + (1 - np.sqrt(n_grid / (np.arange(n_grid) + 0.5))) / (3 * quartile)
    shapes = np.log1p(-grid[:, None] * excess).mean(axis=1)
    best = softmax(n * (np.log(-grid / shapes) - shapes - 1)) @ grid
    shape = np.log1p(-best * excess).mean()
    return float((n * shape + 5) / (n + 10)), float(-shape / best)
