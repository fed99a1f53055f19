"""Runs of one option, in the order in which the items were shown."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Shown:
    """[person, place] arrays in the order shown, with items of unknown position last.

    options: from 1; 0 for no answer.
    stretch: goes up wherever the positions skip; -1 for an item of unknown position.
    items: the item at each place. Both are None where everyone saw the items in column order.
    """

    options: np.ndarray
    stretch: np.ndarray | None = None
    items: np.ndarray | None = None

    def split(self, scales: list[np.ndarray]) -> list["Shown"]:
        """Each scale's items alone, still in the order shown. Every item is in one of the scales."""
        if self.items is None or self.stretch is None:
            return [Shown(self.options[:, columns]) for columns in scales]
        scale_of = np.empty(self.items.shape[1], np.min_scalar_type(len(scales)))
        for scale, columns in enumerate(scales):
            scale_of[columns] = scale
        places = np.argsort(scale_of[self.items], axis=1, kind="stable")
        ends = np.cumsum([len(columns) for columns in scales])[:-1]
        options, stretch = (np.hsplit(np.take_along_axis(a, places, 1), ends) for a in (self.options, self.stretch))
        return list(map(Shown, options, stretch))

    def repeats(self) -> np.ndarray:
        """Whether each place after the first continues a run."""
        repeats = (self.options[:, 1:] == self.options[:, :-1]) & (self.options[:, 1:] > 0)
        if self.stretch is not None:
            # An item without a position may have stood wherever the positions skip. If none lacks one,
            # a skip is only an item from outside the scales.
            all_placed = self.stretch[:, -1:] >= 0
            repeats &= all_placed | ((self.stretch[:, 1:] == self.stretch[:, :-1]) & (self.stretch[:, 1:] >= 0))
        return repeats

    def longest(self) -> np.ndarray:
        run, longest = np.zeros((2, len(self.options)), np.int32)
        for repeat in np.ascontiguousarray(self.repeats().T):
            run += 1
            run *= repeat
            np.maximum(longest, run, out=longest)
        return longest + self.options.any(axis=1)


def as_shown(options: np.ndarray, position: np.ndarray | None) -> Shown:
    """Sort each person's options by position. Someone with no position at all keeps the column order."""
    if position is None:
        return Shown(options)
    position = np.where(np.isnan(position).all(axis=1, keepdims=True), np.arange(options.shape[1]), position)
    items = np.argsort(position, axis=1, kind="stable")
    stretch = _stretches(np.take_along_axis(position, items, axis=1))
    return Shown(np.take_along_axis(options, items, axis=1), stretch, items)


def _stretches(position: np.ndarray) -> np.ndarray:
    """Number the unbroken stretches of sorted positions, which may count in ones or in wider steps."""
    unplaced = np.isnan(position)
    steps = np.diff(position, axis=1, prepend=position[:, :1])
    least = np.where(steps > 0, steps, np.inf).min(axis=1)
    spare = np.count_nonzero(unplaced, axis=1)
    # 1, 3, 5 counts in ones if enough items are unplaced to fill the holes; 10, 20, 30 seldom does.
    in_ones = (least > 1) & (least - 1 <= spare / np.maximum(position.shape[1] - spare - 1, 1))
    skips = steps > 1.5 * np.where(in_ones, 1, least)[:, None]
    return np.where(unplaced, -1, np.cumsum(skips, axis=1, dtype=np.int32))


def longest_run(options: np.ndarray, position: np.ndarray | None = None) -> np.ndarray:
    """The longest run of one option along the last axis; 0 for a row without answers.

    options: [..., item]; from 1, with 0 for no answer, which ends a run.
    position: broadcasts to `options` and sorts the items into the order shown; NaN where unknown.
    """
    rows = (-1, options.shape[-1])
    if position is not None:
        position = np.broadcast_to(position, options.shape).reshape(rows)
    return as_shown(options.reshape(rows), position).longest().reshape(options.shape[:-1])
