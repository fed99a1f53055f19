"""Draw a machine."""

import math
import textwrap
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from heedful_fsm.machine import Machine

if TYPE_CHECKING:
    from matplotlib.figure import Figure

INK, FILL, FAINT = "#263238", "#e3eef7", "#a7b1b7"
BEND = 0.2  # parts the arrows that run both ways between two states
RADIUS = 0.55  # of a state, in inches like every length here

Counts = Mapping[str, Mapping[str, int]]
"""Transitions fired, by source and then target."""


def draw_machine(machine: Machine, counts: Counts | None = None) -> "Figure":
    """States on a ring, clockwise from the start. With `counts`, arrows show how often they were taken."""
    from matplotlib.figure import Figure
    from matplotlib.patches import Circle

    count = len(machine.states)
    ring = 2.1 / math.sin(math.pi / count) if count > 1 else 0
    outward = {state: -_turn(-2 * math.pi * at / count) for at, state in enumerate(_ring_order(machine))}
    centre = {state: ring * way for state, way in outward.items()}
    xs, ys = [point.real for point in centre.values()], [point.imag for point in centre.values()]
    left, right, low, high = min(xs) - 2.4, max(xs) + 2.4, min(ys) - 2.1, max(ys) + 2.1
    figure = Figure(figsize=(right - left, high - low))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(left, right), ylim=(low, high))
    axes.set_axis_off()

    for state, point in centre.items():
        for radius in (RADIUS, RADIUS - 0.05)[: 1 + (state in machine.finals)]:
            axes.add_patch(Circle(_xy(point), radius, facecolor=FILL, edgecolor=INK))
        _write(axes, point, textwrap.fill(state, 13), weight="bold")
    start = centre[machine.start]
    _arrow(axes, start + (RADIUS + 0.45) * 1j, start + RADIUS * 1j, 0, INK)
    _write(axes, start + (RADIUS + 0.57) * 1j, "start", style="italic")

    occupied = list(centre.values())
    for source, target, moves in machine.graph().edges(data="transitions"):
        lines = [textwrap.fill(move.trigger, 20) for move in moves]
        taken = None if counts is None else counts.get(source, {}).get(target, 0)
        if source == target:
            tail, head = (centre[source] + RADIUS * outward[source] * _turn(side) for side in (-0.5, 0.5))
            bend, spot = 1.6, centre[source] + (RADIUS + 1.0) * outward[source]
        else:
            along = (centre[target] - centre[source]) / abs(centre[target] - centre[source])
            tail, head = centre[source] + RADIUS * along * _turn(-0.35), centre[target] - RADIUS * along * _turn(0.35)
            bend, spot = BEND, _free_spot(tail, head, occupied)
        occupied.append(spot)
        colour = FAINT if taken == 0 else INK
        _arrow(axes, tail, head, bend, colour)
        backing = {"facecolor": "white", "edgecolor": "none", "pad": 1.5}
        _write(axes, spot, "\n".join(lines if taken is None else [*lines, f"{taken:,}"]), color=colour, bbox=backing)
    return figure


def _ring_order(machine: Machine) -> list[str]:
    """Along the transitions, with final states last, so that most arrows join neighbours."""
    import networkx as nx

    return sorted(nx.dfs_preorder_nodes(machine.graph(), machine.start), key=lambda state: state in machine.finals)


def _free_spot(tail: complex, head: complex, occupied: list[complex]) -> complex:
    """The point of an arrow nearest its middle that has room for a label, or else the one with most room."""
    span = head - tail
    spots = [tail + span * (share - 2j * BEND * share * (1 - share)) for share in (0.5, 0.4, 0.6, 0.3, 0.7, 0.2, 0.8)]

    def room(spot: complex) -> float:  # 1 is the size of a label
        return min(1, *(max(abs((spot - other).real) / 1.4, abs((spot - other).imag) / 0.7) for other in occupied))

    return max(spots, key=room)


def _turn(angle: float) -> complex:
    return complex(math.cos(angle), math.sin(angle))


def _xy(point: complex) -> tuple[float, float]:
    return point.real, point.imag


def _arrow(axes: Any, tail: complex, head: complex, bend: float, colour: str) -> None:
    from matplotlib.patches import FancyArrowPatch

    shape: dict[str, Any] = {"arrowstyle": "-|>", "connectionstyle": f"arc3,rad={bend}", "mutation_scale": 14}
    axes.add_patch(FancyArrowPatch(_xy(tail), _xy(head), color=colour, **shape))


def _write(axes: Any, point: complex, text: str, **style: Any) -> None:
    plain = {"parse_math": False, "usetex": False}  # names are the user's, and may hold a $
    axes.text(*_xy(point), text, **{"ha": "center", "va": "center", "size": 9, "color": INK} | plain | style)
