"""Reductions over labelled events, as columns sorted by person and state."""

import numpy as np

from heedful_fsm.scan import Labels, first_of_each


def state_visits(labels: Labels, person: np.ndarray, time: np.ndarray, n_states: int) -> dict[str, np.ndarray]:
    """Per person and state: `visits`, their `duration` (exit minus entry), and whether the log `ends_here`.

    The start state is entered at a person's first event. The visit in which the log ends has no exit and adds
    nothing. The duration is NaN if no visit has an exit, or if one ends before it began.
    """
    begins, moves = np.flatnonzero(first_of_each(person)), np.flatnonzero(labels.before != labels.after)
    entry = np.concatenate([begins, moves])
    order = np.argsort(entry, kind="stable")
    entry, state = entry[order], np.concatenate([labels.before[begins], labels.after[moves]])[order]
    unfinished = np.roll(first_of_each(person[entry]), -1)
    lasted = np.where(unfinished, 0, np.roll(time[entry], -1) - time[entry])

    keys, row, visits = np.unique(person[entry] * np.int64(n_states) + state, return_inverse=True, return_counts=True)
    ends_here = np.bincount(row, unfinished) > 0
    duration = np.bincount(row, np.where(lasted < 0, np.nan, lasted))
    return {
        "person": keys // n_states,
        "state": keys % n_states,
        "visits": visits,
        "duration": np.where(visits > ends_here, duration, np.nan),
        "ends_here": ends_here,
    }


def transition_counts(labels: Labels, person: np.ndarray, n_states: int) -> dict[str, np.ndarray]:
    """Per person, `source` and `target`: the `count` of transitions fired."""
    key = (person * np.int64(n_states) + labels.before) * n_states + labels.after
    keys, count = np.unique(key[labels.fired], return_counts=True)
    source, target = np.divmod(keys % n_states**2, n_states)
    return {"person": keys // n_states**2, "source": source, "target": target, "count": count}


def transition_totals(labels: Labels, n_states: int) -> np.ndarray:
    """[source, target] transitions fired, over everyone."""
    key = labels.before * n_states + labels.after
    return np.bincount(key[labels.fired], minlength=n_states**2).reshape(n_states, n_states)
