"""The marginal likelihood of one scale without times, on a grid that everyone shares: one matrix product."""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple

import jax
import numpy as np

from heedful.estimation import grid_kernels
from heedful.estimation.flat import unflatten
from heedful.estimation.likelihood import Moments, Scores, padded
from heedful.estimation.runtime import on_cpu
from heedful.models.design import Array, Design
from heedful.models.observed import Observed

POINTS = {1: 128, 2: 1280, 3: 8192}  # by the number of traits
REACH = {1: 6.5, 2: 5.2, 3: 4.8}  # SDs from every group's mean
STAGGER = np.array([0.5, 0.3, 0.15])  # steps; unequal, so that a diagonal's error changes too


class Patterns(NamedTuple):
    """Distinct patterns of answers from one group, as [option of an item, pattern] indicators."""

    units: slice
    group: int
    answers: Array
    weights: Array


class GridLikelihood:
    """`staggered` moves the points off the usual ones, to check the error."""

    def __init__(self, design: Design, data: Observed, n_points: int = 0) -> None:
        self.design, self.n_points, self.staggered = design, max(n_points, POINTS[len(design.traits)]), False
        self.n_items, self.n_options = len(design.items), design.items[0].n_options
        self.colouring = grid_kernels.colouring(design)
        self._table, self._bend = grid_kernels.table_kernels(design)

        rows = np.ascontiguousarray(np.vstack([data.group, data.option + 1]).T, np.uint8)
        _, first, self.unit_of = np.unique(rows.view(f"V{rows.shape[1]}")[:, 0], return_index=True, return_inverse=True)
        self.weights = np.bincount(self.unit_of, data.weight)
        indicators = (data.option[:, None, first] == np.arange(self.n_options)[:, None]).reshape(-1, len(first))
        size = 256 if on_cpu() else 4096
        self.chunks = []
        for group, (begin, end) in enumerate(
            pairwise(np.searchsorted(data.group[first], range(len(design.groups) + 1)))
        ):
            for start in range(begin, end, size):
                units = slice(start, min(start + size, end))
                arrays = (indicators[:, units].astype(np.int8), self.weights[units].astype(np.float32))
                self.chunks.append(Patterns(units, group, *jax.device_put([padded(one, size) for one in arrays])))

    def adapt(self, flat: np.ndarray) -> None:
        params, n_traits = unflatten(self.design, flat), len(self.design.traits)
        means, reach = params["mean"], REACH[n_traits] * np.linalg.norm(params["root"], axis=1)
        low, high = (means - reach).min(axis=1), (means + reach).max(axis=1)
        capacity = self.n_points
        per_axis = int((capacity * 2 ** (n_traits - 1)) ** (1 / n_traits))
        while True:
            steps = np.indices([per_axis] * n_traits).reshape(n_traits, -1).T + self.staggered * STAGGER[:n_traits]
            points = (low + steps * (high - low) / (per_axis - 1)).T
            near = (((points[:, None] - means[..., None]) / reach[..., None]) ** 2).sum(axis=0).min(axis=0) <= 1.01
            if near.sum() <= capacity:
                break
            per_axis = min(per_axis - 1, int(per_axis * (capacity / near.sum()) ** (1 / n_traits)) + 1)
        self.points = padded(points[:, near].astype(np.float32), capacity)
        self.unused = np.arange(capacity) >= near.sum()

    def slope(self, flat: np.ndarray) -> tuple[float, np.ndarray]:
        table, slopes = self._tables(flat)
        value, by_group = self._counts(table)
        by_row = np.einsum("crq,rq->rc", slopes, self._row_counts(by_group), dtype=float)
        return value, self._to_flat(self._by_unit(by_row), len(flat))

    def scores(self, flat: np.ndarray) -> Iterator[Scores]:
        table, slopes = self._tables(flat)
        n_rows, n_colours = self.n_items * self.n_options, len(slopes)
        for chunk, means in self._means(table, lambda group: slopes[:, [*range(n_rows), n_rows + group]]):
            means = means.reshape(n_colours, n_rows + 1, -1).transpose(1, 0, 2)
            gradients = np.zeros((*self.colouring.shape, means.shape[-1]), np.float32)
            chosen = means[:-1] * np.asarray(chunk.answers)[:, None, : means.shape[-1]]
            gradients[: self.n_items] = chosen.reshape(self.n_items, self.n_options, n_colours, -1).sum(axis=1)
            gradients[self.n_items + chunk.group] = means[-1]
            yield Scores(chunk.units, self._to_flat(gradients, len(flat)))

    def moments(self, flat: np.ndarray, repeat: int) -> Moments:
        n_traits = len(self.points)
        powers = np.concatenate([self.points, (self.points[:, None] * self.points).reshape(n_traits**2, -1)])
        found = np.concatenate([means for _, means in self._means(self._tables(flat)[0], lambda _: powers)], axis=1)
        mean, square = np.split(found.T[self.unit_of].astype(float), [n_traits], axis=1)
        covariance = square.reshape(-1, n_traits, n_traits) - mean[:, None] * mean[..., None]
        return Moments(np.zeros(len(mean)), mean, covariance)

    def complete_curvature(self, flat: np.ndarray) -> np.ndarray:
        """E[H + s s'] of the complete data. Louis' identity: less the scores' outer product, it is the Hessian."""
        table, slopes = self._tables(flat)
        by_group = self._counts(table)[1]
        counts, n_items, n_rows = self._row_counts(by_group), self.n_items, self.n_items * self.n_options
        n_units, n_colours = self.colouring.shape
        blocks = np.zeros((n_units, n_colours, n_units, n_colours))

        by_item = slopes[:, :n_rows].reshape(n_colours, n_items, self.n_options, -1).transpose(1, 0, 2, 3)
        for j, pairs in enumerate(self._pair_counts(table)):
            later = np.einsum("ckq,kiq->ciq", by_item[j], pairs).reshape(n_colours, n_items - j - 1, -1)
            blocks[j, :, j + 1 : n_items] = np.einsum(
                "cir,idr->cid", later, by_item[j + 1 :].reshape(n_items - j - 1, n_colours, -1), optimize=True
            )
        for g, own in enumerate(by_group):
            weighted = np.einsum("jckq,jkq->jcq", by_item, own[:-1].reshape(n_items, self.n_options, -1))
            blocks[:n_items, :, n_items + g] = weighted @ slopes[:, n_rows + g].T
        blocks += blocks.transpose(2, 3, 0, 1)

        rows = slopes.transpose(1, 0, 2)
        bends = np.asarray(self._bend(flat.astype(np.float32), self.points, self.unused, counts))
        own_blocks = self._by_unit((rows * counts[:, None]) @ rows.mT) + bends.T[self.colouring]
        blocks[np.arange(n_units), :, np.arange(n_units)] = own_blocks
        return self._to_flat(self._to_flat(blocks, len(flat)).transpose(1, 2, 0), len(flat))

    def _tables(self, flat: np.ndarray) -> tuple[Array, np.ndarray]:
        table, slopes = self._table(flat.astype(np.float32), self.points, self.unused)
        return table, np.asarray(slopes)

    def _counts(self, table: Array) -> tuple[float, np.ndarray]:
        """The log likelihood, and [group, option of an item then the total, point] expected counts."""
        value = 0.0
        by_group = np.zeros((len(self.design.groups), self.n_items * self.n_options + 1, len(self.unused)), np.float32)
        for chunk in self.chunks:
            values, counts = grid_kernels.expected_counts(table, *chunk[1:])
            weights = self.weights[chunk.units]
            value += np.asarray(values)[: len(weights)] @ weights
            by_group[chunk.group] += np.asarray(counts)
        return float(value), by_group

    def _row_counts(self, by_group: np.ndarray) -> np.ndarray:
        return np.concatenate([by_group[:, :-1].sum(axis=0), by_group[:, -1]])

    def _pair_counts(self, table: Array) -> list[np.ndarray]:
        """For each item but the last, [its option, option of a later item, point]."""
        sizes = self.n_options**2 * np.arange(self.n_items - 1, 0, -1)
        sums = jax.device_put(np.zeros((sizes.sum(), len(self.unused)), np.float32))
        for chunk in self.chunks:
            sums = grid_kernels.add_pair_counts(self.n_options, sums, table, *chunk[1:])
        parts = np.split(np.asarray(sums), np.cumsum(sizes)[:-1])
        return [part.reshape(self.n_options, -1, len(self.unused)) for part in parts]

    def _means(self, table: Array, features_of: Callable[[int], np.ndarray]) -> Iterator[tuple[Patterns, np.ndarray]]:
        """Per chunk, the [feature, pattern] posterior means of its group's [..., point] features."""
        group = features = None
        for chunk in self.chunks:
            if chunk.group != group:
                group = chunk.group
                features = jax.device_put(np.ascontiguousarray(features_of(group).reshape(-1, len(self.unused)).T))
            means = grid_kernels.expected_features(table, group, chunk.answers, features)
            yield chunk, np.asarray(means)[: chunk.units.stop - chunk.units.start].T

    def _by_unit(self, by_row: np.ndarray) -> np.ndarray:
        """Sum each item's rows."""
        options, groups = np.split(by_row, [self.n_items * self.n_options])
        return np.concatenate([options.reshape(self.n_items, self.n_options, *by_row.shape[1:]).sum(axis=1), groups])

    def _to_flat(self, by_colour: np.ndarray, size: int) -> np.ndarray:
        """From leading [item or group, colour] axes to one axis over the flat params."""
        flat = np.zeros((size, *by_colour.shape[2:]), by_colour.dtype)
        flat[self.colouring[self.colouring >= 0]] = by_colour[self.colouring >= 0]
        return flat
