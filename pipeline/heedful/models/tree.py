"""Item response trees for 4 to 7 options (Schoenmakers et al., Table 1 and Eq. 6, for 4).

Nodes, in order: agree or not; on the disagreeing side, then on the agreeing side, go one option further out or
stop; and, with an odd number of options, leave the midpoint or not, which a person decides first.
"""

from typing import NamedTuple

import numpy as np


class Tree(NamedTuple):
    """Arrays over nodes. A node's outcome 1 is the higher option, or leaving the midpoint."""

    path: np.ndarray  # [node, option]: 1 or -1 for the outcome that leads to the option, 0 off its path
    side: np.ndarray  # 1 for a choice within one side
    outward: np.ndarray  # the sign of the extreme style's effect
    level: np.ndarray  # shared by the nodes that make the same choice on the two sides
    mirror: np.ndarray  # the node that each becomes when the options are mirrored
    mirror_sign: np.ndarray


def tree(n_options: int) -> Tree:
    depth = np.arange(n_options) - (n_options - 1) / 2
    direction, distance = np.sign(depth), np.ceil(np.abs(depth))
    stages = range(1, n_options // 2)
    further = [np.where(distance > stage, 1, -1) * (distance >= stage) for stage in stages]
    lower = [-outcome * (direction < 0) for outcome in further]
    upper = [outcome * (direction > 0) for outcome in further]
    midpoint = [np.where(direction == 0, -1, 1)] * (n_options % 2)
    n, odd = len(stages), len(midpoint)
    return Tree(
        path=np.array([direction, *lower, *upper, *midpoint]),
        side=np.array([0] + [1] * 2 * n + [0] * odd),
        outward=np.array([0] + [-1] * n + [1] * (n + odd)),
        level=np.array([0, *stages, *stages, *[n + 1] * odd]),
        mirror=np.array([0, *range(n + 1, 2 * n + 1), *range(1, n + 1), *[2 * n + 1] * odd]),
        mirror_sign=np.array([-1] * (2 * n + 1) + [1] * odd),
    )
