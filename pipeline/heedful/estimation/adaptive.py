"""The marginal likelihood on nodes fitted to each person."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from typing import Any

import jax
import numpy as np

from heedful.estimation.flat import unflatten
from heedful.estimation.kernels import chunk_size, kernels
from heedful.estimation.likelihood import Moments, Scores, padded
from heedful.estimation.nodes import Nodes, Shells, finer_halves, place_nodes, rule
from heedful.models.design import Design
from heedful.models.observed import Observed
from heedful.models.population import in_group

MOST_PEOPLE_IN_FLOAT32 = 1_000_000  # rounding errors are shared by people, so they add up


@dataclass
class Chunk:
    """As many people as one call of a kernel takes, padded to that size."""

    people: slice
    data: Observed
    keys: np.ndarray
    mode: np.ndarray
    root: Any = None
    nodes: Any = None

    @property
    def count(self) -> int:
        return self.people.stop - self.people.start

    def on(self, shells: Shells) -> Nodes:
        used = place_nodes(shells, self.mode[..., : self.count], self.root[..., : self.count], self.keys)
        return Nodes(*(padded(array, chunk_size()) for array in used))


def radii_for(n_people: int) -> int:
    """Nodes stay put while the parameters vary, and in a small sample they vary more."""
    return 2 if n_people >= 400 else 4


class AdaptiveLikelihood:
    """A coarse working rule for speed, and finer rules to correct it and to report from."""

    def __init__(self, design: Design, data: Observed, keys: np.ndarray, n_radii: int) -> None:
        self.design, self.n_radii, self.group, self.weights = design, n_radii, data.group, data.weight
        self.unit_of = np.arange(len(keys))
        self.dtype = np.float32 if len(keys) <= MOST_PEOPLE_IN_FLOAT32 else np.float64
        self.kernels = kernels(design)
        size = chunk_size()
        self.chunks = []
        for start in range(0, len(keys), size):
            people = slice(start, min(start + size, len(keys)))
            own = jax.device_put(Observed(*(padded(array[..., people].astype(self.dtype), size) for array in data)))
            self.chunks.append(Chunk(people, own, keys[people], np.zeros((len(design.traits), size), self.dtype)))

    def adapt(self, flat: np.ndarray) -> None:
        for chunk in self.chunks:
            found = self.kernels.modes(flat.astype(self.dtype), chunk.count, chunk.data, chunk.mode)
            chunk.mode, chunk.root = map(np.asarray, found)
            chunk.nodes = jax.device_put(chunk.on(rule(len(chunk.mode), self.n_radii)))

    def by_person(self, flat: np.ndarray) -> np.ndarray:
        """Each person's log likelihood on the working rule."""
        flat = flat.astype(self.dtype)
        found = [self.kernels.likelihoods(flat, chunk.count, chunk.data, chunk.nodes)[0] for chunk in self.chunks]
        return np.concatenate([np.asarray(values) for values in found])[: len(self.weights)]

    def slope(self, flat: np.ndarray) -> tuple[float, np.ndarray]:
        total, gradient = 0.0, np.zeros(len(flat))
        for chunk in self.chunks:
            values, gradients = self._scores(flat, chunk, chunk.nodes)
            total += values @ self.weights[chunk.people]
            gradient += gradients @ self.weights[chunk.people].astype(self.dtype)
        return float(total), gradient

    def scores(self, flat: np.ndarray) -> Iterator[Scores]:
        return (Scores(chunk.people, self._scores(flat, chunk, chunk.nodes)[1]) for chunk in self.chunks)

    def ever_finer(self, flat: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Each person's log likelihood and the total gradient, on a rule that doubles every time."""
        log_totals = np.full(len(self.weights), -np.inf)
        means = [np.zeros((len(flat), chunk.count), self.dtype) for chunk in self.chunks]
        for repeat in count():
            for shells in finer_halves(len(self.design.traits), self.n_radii, repeat):
                for chunk, mean in zip(self.chunks, means, strict=True):
                    values, gradients = self._scores(flat, chunk, chunk.on(shells))
                    added = values.astype(float) + np.log(shells.share)
                    log_totals[chunk.people] = np.logaddexp(log_totals[chunk.people], added)
                    mean += (gradients - mean) * np.exp(added - log_totals[chunk.people]).astype(self.dtype)
            if repeat & (repeat + 1) == 0:
                parts = [mean @ self.weights[chunk.people] for chunk, mean in zip(self.chunks, means, strict=True)]
                yield log_totals - np.log(repeat + 1), np.sum(parts, axis=0)

    def moments(self, flat: np.ndarray, repeat: int) -> Moments:
        halves = finer_halves(len(self.design.traits), self.n_radii, repeat)
        found = [self._standard_moments(flat.astype(self.dtype), chunk, halves) for chunk in self.chunks]
        p_careless, mean, covariance = (np.concatenate(arrays) for arrays in zip(*found, strict=True))
        params = unflatten(self.design, flat[:, None])
        root = params["root"][:, :, 0, 0]
        centre = in_group(params["mean"], self.group).T
        return Moments(p_careless, centre + mean @ root.T, root @ covariance @ root.T)

    def _scores(self, flat: np.ndarray, chunk: Chunk, nodes: Nodes) -> tuple[np.ndarray, np.ndarray]:
        values, gradients = self.kernels.scores(flat.astype(self.dtype), chunk.count, chunk.data, nodes)
        return np.asarray(values)[: chunk.count], np.asarray(gradients)[:, : chunk.count]

    def _standard_moments(self, flat: np.ndarray, chunk: Chunk, halves: list[Shells]) -> Moments:
        nodes = [chunk.on(shells) for shells in halves]
        found = [self.kernels.likelihoods(flat, chunk.count, chunk.data, one) for one in nodes]
        logs = np.array([np.asarray(one[0]) + np.log(shells.share) for one, shells in zip(found, halves, strict=True)])
        parts = np.exp(logs - np.logaddexp.reduce(logs)).astype(self.dtype)
        shares = np.concatenate([np.asarray(one[1]) * part for one, part in zip(found, parts, strict=True)])
        attentive = shares.sum(axis=0)
        shares = (shares + 1e-30) / (attentive + 1e-30 * len(shares))
        standard = np.concatenate([one.standard for one in nodes], axis=1)
        mean = np.einsum("dqn,qn->dn", standard, shares)
        standard -= mean[:, None]
        covariance = np.einsum("dqn,eqn->den", standard * shares, standard)
        moments = (np.clip(1 - attentive, 0, 1), mean.T, covariance.transpose(2, 0, 1))
        return Moments(*(array[: chunk.count] for array in moments))
