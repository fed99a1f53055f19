"""The built-in machine, and the rules that turn its labels into item and screen times. See docs/item-times.md."""

from functools import cache
from typing import NamedTuple

import numpy as np

from heedful.etl.answers import MISSING, STRAY
from heedful_fsm import Machine, Transition
from heedful_fsm.compiled import compiled

KINDS = ("open", "answer", "clear", "close")
OPEN, ANSWER, CLEAR, CLOSE, UNMAPPED = range(5)
AWAY, READING, ANSWERING = range(3)

TIME_STATUS = ("ok", "first_answer", "not_positive", "no_open", "no_close", "not_recorded")
OK, FIRST_ANSWER, NOT_POSITIVE, NO_OPEN, NO_CLOSE, NOT_RECORDED = range(6)

# Fields of the arrays that `reduce_times` returns. EVENT is the event that a row takes its names from.
EVENT, TOTAL, STATUS, COUNT, STANDS, TO_FIRST_ANSWER = 0, 1, 2, 3, 4, 4
UNANSWERED = np.iinfo(np.int64).min


@cache
def questionnaire_machine() -> Machine:
    return Machine(
        start="away",
        transitions=(
            Transition("*", "reading", on="open"),
            Transition("*", "answering", on=("answer", "clear")),
            Transition(("reading", "answering"), "away", on="close", when={"screen": "current"}),
        ),
    )


class Log(NamedTuple):
    """Per event, in order. `item` is -1 for none; `moved` says that the event names a screen not the current one."""

    first: np.ndarray
    time: np.ndarray
    kind: np.ndarray
    screen: np.ndarray
    moved: np.ndarray
    item: np.ndarray
    value: np.ndarray
    grade: np.ndarray
    before: np.ndarray
    after: np.ndarray


@compiled
def follow_screens(
    first: np.ndarray, kind: np.ndarray, named: np.ndarray, unnamed: int
) -> tuple[np.ndarray, np.ndarray]:
    """The screen that is current after each event, and whether the event named another than the one before it."""
    screen, moved = np.empty(len(kind), np.int32), np.empty(len(kind), np.bool_)
    current = unnamed
    for event in range(len(kind)):
        if first[event]:
            current = unnamed
        moved[event] = named[event] != unnamed and named[event] != current
        if kind[event] == CLOSE:
            moved[event] &= current != unnamed
        elif kind[event] == OPEN or (moved[event] and kind[event] != UNMAPPED):
            current = named[event]
        screen[event] = current
    return screen, moved


@compiled
def reduce_times(log: Log, holds_one: np.ndarray, n_items: int, one_clock: bool) -> tuple[np.ndarray, np.ndarray]:
    """A row per person and item in order of first answer, and one per person and screen in order of first visit.

    Items: EVENT of the last answer, TOTAL time, STATUS, COUNT of changes, whether the answer STANDS.
    Screens: EVENT that began the first visit, TOTAL time, STATUS, COUNT of visits, time TO_FIRST_ANSWER.
    """
    items, screens = np.empty((len(log.time), 5), np.int64), np.empty((len(log.time), 5), np.int64)
    # The row last given to each item and screen; one from before the person's first row is someone else's.
    item_row, screen_row = np.full(n_items, -1), np.full(len(holds_one), -1)
    n_item_rows = n_screen_rows = own_items = own_screens = entered = previous = 0
    visit, opened = -1, False  # the row of the screen being visited, and whether the visit began with an open

    def spoil(rows: np.ndarray, row: int, status: int) -> None:
        if rows[row, STATUS] == OK:
            rows[row, STATUS] = status

    def add(rows: np.ndarray, row: int, interval: int) -> None:
        rows[row, TOTAL] += interval
        if interval <= 0:
            spoil(rows, row, NOT_POSITIVE)

    for event in range(len(log.time)):
        kind, time, screen, item = log.kind[event], log.time[event], log.screen[event], log.item[event]
        if log.first[event]:
            if visit >= 0:
                spoil(screens, visit, NO_CLOSE)
            own_items, own_screens, visit = n_item_rows, n_screen_rows, -1
        answers = kind in (ANSWER, CLEAR)
        unopened = answers and (log.before[event] == AWAY or log.moved[event])
        begins = kind == OPEN or unopened

        if visit >= 0 and (begins or log.after[event] == AWAY):
            if kind == CLOSE or (kind == OPEN and one_clock):
                add(screens, visit, time - entered)
            else:
                spoil(screens, visit, NO_CLOSE)
            visit = -1
        if begins:
            if screen_row[screen] < own_screens:
                row = screen_row[screen] = n_screen_rows
                n_screen_rows += 1
                screens[row, EVENT], screens[row, TOTAL], screens[row, STATUS] = event, 0, OK
                screens[row, COUNT], screens[row, TO_FIRST_ANSWER] = 0, UNANSWERED
            visit, opened, entered, previous = screen_row[screen], not unopened, time, time
            screens[visit, COUNT] += 1
            if unopened:
                spoil(screens, visit, NO_OPEN)
        if not answers:
            continue

        interval, previous = time - previous, time
        if kind == ANSWER and screens[visit, TO_FIRST_ANSWER] == UNANSWERED:
            screens[visit, TO_FIRST_ANSWER] = time - entered if opened else 0
        grade = MISSING if kind == CLEAR else log.grade[event]
        if item < 0 or grade == STRAY:
            continue
        timed = not unopened and (log.before[event] == ANSWERING or holds_one[screen])
        row = item_row[item]
        if row < own_items:
            if kind == CLEAR:
                continue
            row = item_row[item] = n_item_rows
            n_item_rows += 1
            items[row, TOTAL], items[row, COUNT] = 0, 0
            items[row, STATUS] = OK if timed else NO_OPEN if holds_one[screen] else FIRST_ANSWER
        elif grade != MISSING:
            last = items[row, EVENT]
            same = grade == log.grade[last] and (grade > 0 or log.value[event] == log.value[last])
            items[row, COUNT] += not (same and items[row, STANDS])
        items[row, EVENT], items[row, STANDS] = event, grade != MISSING
        if timed:
            add(items, row, interval)
    if visit >= 0:
        spoil(screens, visit, NO_CLOSE)
    return items[:n_item_rows], screens[:n_screen_rows]
