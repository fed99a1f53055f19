"""From a table's final answers, with the times that it recorded, to responses and screens."""

import numpy as np

from heedful.etl.answers import MISSING, STRAY, grade, reject
from heedful.etl.item_times import NOT_POSITIVE, NOT_RECORDED, OK, TIME_STATUS
from heedful.etl.rows import Rows, Text, comparable, count_within, grouped, size, stack, take
from heedful.etl.tally import Scanned, Tally, count_answers
from heedful.study import Study
from heedful_fsm.scan import first_of_each


def scan_answers(study: Study, answers: Rows, screens: Rows, tally: Tally) -> Scanned:
    answers = _in_file_order(answers)
    answers["screen"] = _screens_of(study, answers)
    answers["grade"] = grades = grade(study, answers["item"], answers["value"])
    count_answers(tally, answers["screen"], answers["item"])

    given = np.flatnonzero(grades > MISSING)
    first = given[_first_alike(answers["person"][given], answers["item"][given])]
    again, first = given[first != given], first[first != given]
    same = (grades[again] == grades[first]) & ((grades[again] > 0) | _equal(answers["value"], again, first))
    same &= _equal(answers["seconds"], again, first)
    stands = grades > MISSING
    stands[again] = False
    refused = grades == STRAY
    refused[again[~same]] = True
    reasons = Text.of((grades[refused] == STRAY).astype(np.int8), ["conflicting_answer", "not_an_option"])
    tally["ignored", "duplicate"] += int(same.sum())
    tally["used",] += int(stands.sum() + (grades == MISSING).sum())

    responses = _responses(take(answers, stands))
    tables = {
        "responses": responses,
        "screens": _screens(study, screens, responses),
        "rejected": reject(answers, refused) | {"reason": reasons},
    }
    return Scanned(tables, tally)


def _in_file_order(rows: Rows) -> Rows:
    """By person, file and row. The cells of a row keep the order in which they were read."""
    order = np.argsort((rows["file"].codes.astype(np.int64) << 40) + rows["row"], kind="stable")
    return take(rows, order[grouped(rows["person"].codes[order])])


def _screens_of(study: Study, answers: Rows) -> Text:
    """The screen that the table names, else the one that the study puts the item on."""
    declared = {item: name for name, screen in study.screens.items() for item in screen.items}
    if not declared:
        return answers["screen"]
    both = stack([{"screen": answers["screen"]}, {"screen": answers["item"].renamed(lambda x: declared.get(x, ""))}])
    return both["screen"][np.arange(size(answers)) + np.where(answers["screen"].filled(), 0, size(answers))]


def _first_alike(person: Text, name: Text) -> np.ndarray:
    """Per row, the first row with the same person and name."""
    order = grouped(name.codes)
    order = order[grouped(person.codes[order])]
    begins = first_of_each(person.codes[order], name.codes[order])
    first = np.empty(len(order), np.intp)
    first[order] = order[begins][np.cumsum(begins) - 1]
    return first


def _equal(column: Text | np.ndarray, one: np.ndarray, other: np.ndarray) -> np.ndarray:
    return comparable(column[one]) == comparable(column[other])


def _recorded(rows: Rows) -> Rows:
    seconds = rows["seconds"]
    status = np.select([~np.isfinite(seconds), seconds <= 0], [NOT_RECORDED, NOT_POSITIVE], OK).astype(np.int8)
    return rows | {"seconds": np.where(status == OK, seconds, np.nan), "time_status": Text.of(status, TIME_STATUS)}


def _in_order_shown(rows: Rows) -> Rows:
    if not np.isnan(rows["position"]).all():
        order = np.argsort(rows["position"], kind="stable")
        rows = take(rows, order[grouped(rows["person"].codes[order])])
    return rows | {"order": np.where(np.isnan(rows["position"]), -1, count_within(rows["person"].codes))}


def _responses(answers: Rows) -> Rows:
    option = np.where(answers["grade"] > 0, answers["grade"], -1)
    return _in_order_shown(_recorded(answers) | {"option": option, "changes": np.full(size(answers), -1, np.int8)})


def _screens(study: Study, screens: Rows, responses: Rows) -> Rows:
    """A row per person and screen: the first with a time, if they are several."""
    place = {name: number for number, name in enumerate(study.screens)}
    position = screens["screen"].lookup(lambda name: place.get(name, np.nan), float)
    keys = (screens["file"].codes, np.isnan(screens["seconds"]), screens["screen"].codes, screens["person"].codes)
    order = np.lexsort((screens["seconds"], *keys))
    order = order[first_of_each(screens["person"].codes[order], screens["screen"].codes[order])]
    screens = take(screens | {"position": position}, order)
    if size(screens) and not np.isnan(responses["position"]).all():
        both = stack([{key: rows[key] for key in ("person", "screen")} for rows in (screens, responses)])
        earliest = np.full(size(both), np.nan)
        np.fmin.at(earliest, _first_alike(both["person"], both["screen"])[size(screens) :], responses["position"])
        earliest, person = earliest[: size(screens)], screens["person"].codes
        has_positions = np.bincount(person, ~np.isnan(earliest))[person] > 0
        screens["position"] = np.where(has_positions, earliest, screens["position"])
    unknown = {"visits": np.full(size(screens), -1), "seconds_to_first_answer": np.full(size(screens), np.nan)}
    return _in_order_shown(_recorded(screens) | unknown)
