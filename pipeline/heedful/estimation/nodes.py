"""Spherical-radial rules for integrating over a person's traits, centred and scaled for that person."""

from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import roots_genlaguerre

from heedful.models.design import Array

POOL_BITS = 11


class Shells(NamedTuple):
    """Radii, with weights that sum to `share` of a whole rule. `stream` picks the rotations."""

    radii: np.ndarray
    weights: np.ndarray
    stream: int

    @property
    def share(self) -> float:
        return float(self.weights.sum())


class Nodes(NamedTuple):
    """Standard normal values [trait, node, person] and log weights [node, person], the normal density included."""

    standard: Array
    log_weight: Array


def rule(n_traits: int, n_radii: int, stream: int = 0) -> Shells:
    squares, weights = roots_genlaguerre(n_radii, n_traits / 2 - 1)
    return Shells(np.sqrt(2 * squares), weights / weights.sum(), stream)


def finer_halves(n_traits: int, n_radii: int, repeat: int) -> list[Shells]:
    """A rule of twice the radii, as two halves of the usual size, so that one compiled program serves both."""
    radii, weights, _ = rule(n_traits, 2 * n_radii)
    return [Shells(radii[half::2], weights[half::2], 1 + 2 * repeat + half) for half in range(2)]


def person_keys(ids: pd.Series) -> np.ndarray:
    """Rotations follow the id: by row, order would matter; by answers, equal patterns would share one error."""
    return pd.util.hash_array(ids.to_numpy(object), categorize=False)


def place_nodes(shells: Shells, normals: list[tuple[np.ndarray, np.ndarray]], keys: np.ndarray) -> Nodes:
    """Nodes around each mode and covariance root; where several cover one region, they share it by their densities."""
    each = [_around(shells, mode, root, keys + np.uint64(k)) for k, (mode, root) in enumerate(normals)]
    if len(each) == 1:
        return each[0]
    standard, log_weight = (np.concatenate(arrays, axis=-2) for arrays in zip(*each, strict=True))
    densities = []
    for mode, root in normals:
        inverse = np.linalg.inv(root.transpose(2, 0, 1)).transpose(1, 2, 0).copy()
        whitened = np.einsum("den,eqn->dqn", inverse, standard - mode[:, None])
        densities.append(-np.einsum("dqn,dqn->qn", whitened, whitened) / 2 - np.log(np.diagonal(root)).sum(axis=1))
    own = np.concatenate([np.split(density, len(each))[k] for k, density in enumerate(densities)])
    return Nodes(standard, log_weight - np.log(np.exp(np.minimum(densities - own, 80)).sum(axis=0)))


def _around(shells: Shells, mode: np.ndarray, root: np.ndarray, keys: np.ndarray) -> Nodes:
    """On each shell, the 2D axis points under a rotation of its own."""
    n_traits, n_shells = len(mode), len(shells.radii)
    salts = (shells.stream * n_shells + np.arange(n_shells, dtype=np.uint64)[:, None]) * np.uint64(0x9E3779B97F4A7C15)
    picks = pd.util.hash_array((keys + salts).ravel()).reshape(n_shells, -1)
    pool, mask = _rotations(n_traits), np.uint64(2**POOL_BITS - 1)
    # A product of two pooled rotations, since the pool's own small imbalance would be shared by everyone.
    axes = root.transpose(2, 0, 1) @ pool[picks & mask] @ pool[(picks >> np.uint64(32)) & mask]
    offsets = (axes * shells.radii.astype(mode.dtype)[:, None, None, None]).transpose(2, 0, 3, 1)
    offsets = np.ascontiguousarray(offsets).reshape(n_traits, n_shells * n_traits, -1)
    standard = np.concatenate([mode[:, None] + offsets, mode[:, None] - offsets], axis=1)
    by_shell = np.log(shells.weights / shells.share / (2 * n_traits)) + shells.radii**2 / 2
    by_node = np.tile(np.repeat(by_shell, n_traits), 2).astype(mode.dtype)
    log_volume = np.log(np.diagonal(root)).sum(axis=1)
    return Nodes(standard, by_node[:, None] + log_volume - np.einsum("dqn,dqn->qn", standard, standard) / 2)


@cache
def _rotations(n_traits: int) -> np.ndarray:
    q, r = np.linalg.qr(np.random.default_rng(n_traits).normal(size=(2**POOL_BITS, n_traits, n_traits)))
    return (q * np.sign(np.diagonal(r, axis1=1, axis2=2))[:, None]).astype(np.float32)
