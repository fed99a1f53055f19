"""What a reader of a fit should know about the answers behind it."""

from collections.abc import Iterator

import numpy as np

from heedful.models.design import Design
from heedful.models.observed import Observed

MOST_NAMED = 8


def remarks(design: Design, data: Observed) -> Iterator[str]:
    """Unused options, items that a group was not given, and items that run against their scale."""
    n_groups = len(design.groups)
    for item, options in zip(design.items, data.option, strict=True):
        cells = data.group * (item.n_options + 1) + options + 1
        used = (
            np.bincount(cells, minlength=n_groups * (item.n_options + 1)).reshape(n_groups, -1)[:, 1:][:, :: item.key]
            > 0
        )
        given = used.sum(axis=1) > 0
        if not given.all():
            yield f"Item {item.name} has no answers in {_groups(design, ~given)}; it is fitted on the other groups."
        for option in np.flatnonzero((~used & given[:, None]).any(axis=0)):
            where = f" in {_groups(design, given & ~used[:, option])}" if used[:, option].any() else ""
            yield f"Nobody{where} chose option {option + 1} of item {item.name}; the options keep their numbers."
    for scale in design.scales:
        rows = [j for j, item in enumerate(design.items) if item.scale == scale]
        centred = _centred(data.option[rows])
        against = (centred * (centred.sum(axis=0) - centred)).sum(axis=1) < 0
        for j in np.array(rows)[against]:
            yield f"Item {design.items[j].name} runs against the rest of scale {scale}: check its place in `reverse`."


def score_shape(design: Design, data: Observed) -> dict[str, dict[str, float]]:
    """Per scale, the mean answer in the scale's direction, its midpoint, and the skewness of people's means."""
    shapes = {}
    for scale in design.scales:
        rows = [j for j, item in enumerate(design.items) if item.scale == scale]
        answered = (data.option[rows] >= 0).sum(axis=0)
        scores, weights = ((data.option[rows] + 1).sum(axis=0) / np.maximum(answered, 1)), data.weight * (answered > 0)
        mean = np.average(scores, weights=weights)
        variance, third = (np.average((scores - mean) ** power, weights=weights) for power in (2, 3))
        midpoint = (design.items[rows[0]].n_options + 1) / 2
        shapes[scale] = {"mean": mean, "midpoint": midpoint, "skewness": third / variance**1.5 if variance else 0.0}
    return shapes


def _centred(options: np.ndarray) -> np.ndarray:
    answered = options >= 0
    means = (options * answered).sum(axis=1) / np.maximum(answered.sum(axis=1), 1)
    return (options - means[:, None].astype(np.float32)) * answered


def _groups(design: Design, chosen: np.ndarray) -> str:
    found = [group for group, is_chosen in zip(design.groups, chosen, strict=True) if is_chosen]
    return ", ".join(found[:MOST_NAMED]) + (f" and {len(found) - MOST_NAMED} more" if len(found) > MOST_NAMED else "")
