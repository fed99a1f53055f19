"""Label events with states. Guards compile to symbols, so the scan is one table look-up per event."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from heedful_fsm.compiled import compiled
from heedful_fsm.guards import meaning
from heedful_fsm.machine import Machine

Column = tuple[np.ndarray, Sequence[str]]
"""Each event's code, and the text that each code stands for."""


class Labels(NamedTuple):
    """Per event. States are places in `Machine.states`.

    fired: a transition fired, perhaps back to the same state.
    known: the event would fire a transition from some state.
    """

    before: np.ndarray
    after: np.ndarray
    fired: np.ndarray
    known: np.ndarray


def label(machine: Machine, person: np.ndarray, columns: Mapping[str, Column]) -> Labels:
    """Run a machine over events that are grouped by `person` and in order within each."""
    symbol, fires = _symbols(machine, columns, len(person))
    table = np.full((len(machine.states), len(fires)), -1, np.int32)
    for move, symbols in zip(machine.transitions, fires.T, strict=True):
        sources = np.array([move.leaves(state) for state in machine.states])
        table[np.ix_(sources, symbols)] = machine.states.index(move.target)
    before, after, fired = _walk(table, symbol, first_of_each(person))
    return Labels(before, after, fired, fires.any(axis=1).take(symbol))


def first_of_each(*keys: np.ndarray) -> np.ndarray:
    """Marks the rows at which a run of equal keys begins."""
    first = np.zeros(len(keys[0]), bool)
    first[:1] = True
    for key in keys:
        first[1:] |= key[1:] != key[:-1]
    return first


def _symbols(machine: Machine, columns: Mapping[str, Column], size: int) -> tuple[np.ndarray, np.ndarray]:
    """Each event's symbol, and [symbol, transition] whether the guards hold. Events alike to all guards share one."""
    moves = machine.transitions
    symbol, fires = np.zeros(size, np.intp), np.ones((1, len(moves)), bool)
    for column in machine.columns:
        codes, texts = columns[column]
        guards = [[guard for guard in move.guards if guard.column == column] for move in moves]
        holds = [[all(guard.holds(value) for guard in own) for own in guards] for value in map(meaning, texts)]
        kinds, kind = np.unique(np.array(holds, bool).reshape(-1, len(moves)), axis=0, return_inverse=True)
        fires, merged = np.unique((fires[:, None] & kinds).reshape(-1, len(moves)), axis=0, return_inverse=True)
        symbol = merged.take(symbol * len(kinds) + kind.take(codes))
    return symbol, fires


@compiled
def _walk(table: np.ndarray, symbol: np.ndarray, first: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    before = np.empty(len(symbol), np.int32)
    after = np.empty(len(symbol), np.int32)
    fired = np.empty(len(symbol), np.bool_)
    state = 0
    for event in range(len(symbol)):
        if first[event]:
            state = 0
        before[event] = state
        target = table[state, symbol[event]]
        fired[event] = target >= 0
        if target >= 0:
            state = target
        after[event] = state
    return before, after, fired
