"""Define a machine, and refuse one that cannot work as written."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations
from typing import Any

from heedful_fsm.guards import Guard, Range, can_all_hold, meaning

ANY_STATE = "*"
EVENT = "event"  # the column that `on` tests

Names = str | Sequence[str]


class MachineError(ValueError):
    """A machine has unreachable states, dead ends or ambiguous transitions."""


def _several(given: Any) -> tuple[Any, ...]:
    return tuple(given) if isinstance(given, list | tuple | range) else (given,)


@dataclass(frozen=True)
class Transition:
    """A move from `source` (one state, several, or "*" for any) to `target`.

    It fires on the events named by `on` (any event if there are none) that match every column of `when` and no
    column of `unless`. A column is given a value, a list of values or a `Range`.
    """

    source: Names
    target: str
    on: Names = ()
    when: Mapping[str, Any] = field(default_factory=dict)
    unless: Mapping[str, Any] = field(default_factory=dict)

    @property
    def sources(self) -> tuple[str, ...]:
        return _several(self.source)

    @property
    def events(self) -> tuple[str, ...]:
        return _several(self.on)

    @cached_property
    def guards(self) -> tuple[Guard, ...]:
        tests = [({EVENT: self.on} if self.on else {}, True), (self.when, True), (self.unless, False)]
        return tuple(
            Guard(column, given if isinstance(given, Range) else frozenset(map(meaning, _several(given))), wanted)
            for columns, wanted in tests
            for column, given in columns.items()
        )

    @property
    def trigger(self) -> str:
        """When it fires, in words."""
        words = [" or ".join(self.events) or "any event"]
        for word, columns in (("when", self.when), ("unless", self.unless)):
            words += [f"{word} {name} is {' or '.join(map(str, _several(given)))}" for name, given in columns.items()]
        return " ".join(words)

    def leaves(self, state: str) -> bool:
        return state in self.sources or ANY_STATE in self.sources

    def __str__(self) -> str:
        return f"{', '.join(self.sources)} -> {self.target} on {self.trigger}"


@dataclass(frozen=True)
class Machine:
    """Everyone begins in `start`. An event that fires no transition leaves the state as it is.

    `final` lists the states in which a log may end; only they may lack a way out.
    """

    start: str
    transitions: Sequence[Transition]
    final: Names = ()

    def __post_init__(self) -> None:
        if problems := self._unsound_states() + self._unsound_transitions():
            raise MachineError(" ".join(problems))

    @property
    def finals(self) -> tuple[str, ...]:
        return _several(self.final)

    @cached_property
    def states(self) -> tuple[str, ...]:
        """In order of first mention, so `start` is state 0."""
        named = [state for move in self.transitions for state in (*move.sources, move.target) if state != ANY_STATE]
        return tuple(dict.fromkeys([self.start, *named, *self.finals]))

    @property
    def columns(self) -> tuple[str, ...]:
        """The columns that its transitions test."""
        return tuple(dict.fromkeys(guard.column for move in self.transitions for guard in move.guards))

    def graph(self) -> Any:
        """A `networkx.DiGraph` whose edges list their `transitions`."""
        import networkx as nx

        graph = nx.DiGraph()
        graph.add_nodes_from(self.states)
        for move in self.transitions:
            for state in filter(move.leaves, self.states):
                graph.add_edge(state, move.target)
                graph.edges[state, move.target].setdefault("transitions", []).append(move)
        return graph

    def describe(self) -> str:
        lines = [f"states: {', '.join(self.states)}", f"start: {self.start}"]
        lines += [f"final: {', '.join(self.finals)}"] if self.finals else []
        return "\n".join([*lines, "transitions:", *(f"  {move}" for move in self.transitions)])

    def _unsound_states(self) -> list[str]:
        import networkx as nx

        if ANY_STATE in (self.start, *self.finals, *(move.target for move in self.transitions)):
            return [f"{ANY_STATE!r} stands for any state only where a transition starts. Name the state."]
        graph = self.graph()
        reached = nx.descendants(graph, self.start) | {self.start}
        problems = []
        for state in self.states:
            onward = nx.descendants(graph, state)
            if state not in reached:
                problems.append(
                    f"State {state!r} is unreachable from {self.start!r}. Check its spelling or add a transition to it."
                )
            elif state not in self.finals and not (onward.intersection(self.finals) if self.finals else onward):
                problems.append(f"State {state!r} is a dead end. Add a way out, or list it under `final`.")
        return problems

    def _unsound_transitions(self) -> list[str]:
        never = [move for move in self.transitions if not can_all_hold(move.guards)]
        return [f"No event can fire '{move}'. Loosen its guards." for move in never] + [
            f"'{one}' and '{other}' are ambiguous: one event can fire both. Tell them apart with `when` or `unless`."
            for one, other in combinations(self.transitions, 2)
            if one.target != other.target
            and any(one.leaves(state) and other.leaves(state) for state in self.states)
            and can_all_hold(one.guards + other.guards)
        ]
