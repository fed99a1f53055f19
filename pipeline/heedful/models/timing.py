"""The time part: the expected log seconds of an attentive person (Ulitzsch et al., Eq. 3)."""

import numpy as np

from heedful.models import response
from heedful.models.design import Array, Design, Params
from heedful.models.fusion import kept
from heedful.models.population import in_group

SD_FLOOR = 0.05  # without it, one person with identical times makes the posterior improper


def expected_log_time(design: Design, params: Params, traits: Array, group: Array) -> Array:
    """[item or screen, node, person]. A screen's time is per item shown, and its distance is its items' mean."""
    xp = traits.__array_namespace__()
    distance = response.distance(design, params, traits)
    if design.times == "screen":
        shares = [[(j in clock.items) / clock.size for j in range(len(design.items))] for clock in design.clocks]
        distance = xp.tensordot(xp.asarray(shares, traits.dtype), distance, 1)
    return kept(in_group(params["intensity"], group)[:, None] - kept(traits[0]) - params["distance_effect"] * distance)


def clock_rows(design: Design) -> np.ndarray:
    """[row, clock]: where each clock sits in the time arrays. With item times every item has a row, timed or not."""
    if design.times == "screen":
        return np.eye(len(design.clocks))
    return np.eye(len(design.items))[:, [clock.items[0] for clock in design.clocks]]


def section_rows(design: Design) -> np.ndarray:
    """[section, row]: which rows of the time arrays each section holds."""
    if design.times == "screen":
        return design.section_items[:, [clock.items[0] for clock in design.clocks]]
    return design.section_items
