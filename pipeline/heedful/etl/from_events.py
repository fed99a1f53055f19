"""From the events of some people to their responses and screens."""

import numpy as np

from heedful.errors import StudyError
from heedful.etl import item_times as rules
from heedful.etl.answers import STRAY, grade, reject
from heedful.etl.item_times import ANSWER, CLOSE, COUNT, EVENT, KINDS, OPEN, STATUS, TOTAL, UNMAPPED
from heedful.etl.machines import BUILT_IN, MICROSECONDS, count_transitions, run_machines
from heedful.etl.ordering import event_order
from heedful.etl.rows import Rows, Text, count_within, size, take
from heedful.etl.tally import Scanned, Tally, count_answers, count_names, screen_items
from heedful.study import Study
from heedful_fsm.guards import Value, meaning
from heedful_fsm.scan import first_of_each, label


def scan_events(study: Study, events: Rows, crowded: frozenset[str], tally: Tally) -> Scanned:
    """`crowded` lists screens known to hold several items, whatever these people answered on them."""
    kinds = event_kinds(study)
    kind = events["event"].lookup(lambda name: kinds.get(meaning(name), UNMAPPED), np.int8)
    one_clock = study.input.clock == "person"
    order = event_order(events, kind == OPEN, kind == CLOSE, one_clock)
    tally["ignored", "duplicate"] += size(events) - len(order)
    events, kind = take(events, order), kind[order]

    log = _label(study, events, kind, tally)
    screen = Text(log.screen, events["screen"].names)
    answers = (kind == ANSWER) & (log.item >= 0)
    count_answers(tally, screen[answers], events["item"][answers])
    single = frozenset(name for name, items in screen_items(study, tally).items() if len(items) == 1) - crowded
    holds_one = np.array([name in single for name in screen.names.to_pylist()], bool)
    items, screens = rules.reduce_times(log, holds_one, len(events["item"].names), one_clock)

    tables, known = run_machines(study, events, log.time if one_clock else _running_clock(log), tally)
    stray = answers & (log.grade == STRAY)
    unmapped = (kind == UNMAPPED) & ~known
    count_names(tally, "events", events["event"])
    count_names(tally, "unmapped", events["event"][unmapped])
    tally["ignored", "unmapped_event"] += int(unmapped.sum())
    tally["unmapped_about_an_item",] += int((unmapped & (log.item >= 0)).sum())
    tally["used",] += int((~unmapped & ~stray).sum())

    events = events | {"screen": screen, "column": Text.repeat(study.columns.value or "value", len(kind))}
    tables["rejected"] = reject(events, stray)
    items = items.compress(items[:, rules.STANDS] == 1, axis=0)
    option = log.grade[items[:, EVENT]]
    tables["responses"] = _timed(events, items, "item", "value")
    tables["responses"] |= {"option": np.where(option > 0, option, -1), "changes": items[:, COUNT]}
    tables["responses"]["position"] = np.full(len(items), np.nan)
    wait = screens[:, rules.TO_FIRST_ANSWER]
    tables["screens"] = _timed(events, screens)
    tables["screens"] |= {"visits": screens[:, COUNT], "seconds_to_first_answer": _seconds(wait, wait > 0)}
    return Scanned(tables, tally, single)


def event_kinds(study: Study) -> dict[Value, int]:
    kinds: dict[Value, int] = {}
    for kind, key in enumerate(KINDS):
        for name in getattr(study.events, key):
            if (other := kinds.setdefault(meaning(name), kind)) != kind:
                raise StudyError(
                    f"{study.label}: events.{key}: {name!r} also stands under events.{KINDS[other]}. List it once."
                )
    return kinds


def _label(study: Study, events: Rows, kind: np.ndarray, tally: Tally) -> rules.Log:
    person, named, item, value = (events[name] for name in ("person", "screen", "item", "value"))
    first = first_of_each(person.codes)
    screen, moved = rules.follow_screens(first, kind, named.codes.astype(np.int32), named.code(""))
    machine = rules.questionnaire_machine()
    columns = {"event": (kind, [*KINDS, ""]), "screen": (moved.view(np.int8), ["current", "other"])}
    labels = label(machine, person.codes, columns)
    count_transitions(tally, BUILT_IN, machine, labels)
    items = np.where(item.filled(), item.codes.astype(np.int32), np.int32(-1))
    values, grades = value.codes.astype(np.int32), grade(study, item, value)
    return rules.Log(first, events["time"], kind, screen, moved, items, values, grades, labels.before, labels.after)


def _running_clock(log: rules.Log) -> np.ndarray:
    """One clock for a person, from one that restarts on each screen: no time passes at a restart."""
    restarts = log.first | (log.kind == OPEN) | first_of_each(log.screen)
    return np.cumsum(np.where(restarts, 0, np.diff(log.time, prepend=0)))


def _timed(events: Rows, reduced: np.ndarray, *columns: str) -> Rows:
    rows = take({name: events[name] for name in ("person", "screen", *columns)}, reduced[:, EVENT].copy())
    status = reduced[:, STATUS].astype(np.int8)
    return rows | {
        "order": count_within(rows["person"].codes),
        "seconds": _seconds(reduced[:, TOTAL], status == rules.OK),
        "time_status": Text.of(status, rules.TIME_STATUS),
    }


def _seconds(microseconds: np.ndarray, known: np.ndarray) -> np.ndarray:
    return np.where(known, microseconds / MICROSECONDS, np.nan)
