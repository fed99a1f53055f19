"""Numbers and time stamps."""

import time
from datetime import UTC, datetime, timedelta, timezone

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from heedful.errors import InputError
from heedful.readers import read_frame

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


@pytest.fixture(scope="module")
def times(load):
    def read(values, delimiter=",", **given):
        rows = [("person", "time", "event"), *(("a", f'"{value}"', "open") for value in values)]
        return load("".join(delimiter.join(row) + "\n" for row in rows), input=given).rows("events", "time")

    return read


def microseconds(moment):
    return (moment.replace(tzinfo=moment.tzinfo or UTC) - EPOCH) // timedelta(microseconds=1)


def test_stamps_across_a_clock_change_are_five_seconds_apart(times):
    first, second = times(["2021-11-07T01:59:58-05:00", "2021-11-07T01:00:03-06:00"])
    assert second - first == 5_000_000


def test_the_computers_zone_plays_no_part(times):
    try:
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("TZ", "America/New_York")
            time.tzset()
            assert times(["2021-03-14 02:30:00"]) == [microseconds(datetime(2021, 3, 14, 2, 30))]
    finally:
        time.tzset()


@settings(max_examples=80)
@given(
    st.lists(st.datetimes(datetime(2000, 1, 1), datetime(2060, 1, 1)), min_size=1, max_size=5),
    st.sampled_from(["%Y-%m-%dT", "%Y/%m/%d ", "%d.%m.%Y ", "%m/%d/%y ", "%d %b %Y ", "%B %d, %Y, ", "%a, %d-%b-%Y "]),
    st.sampled_from(["%H:%M:%S.%f", "%H:%M:%S,%f", "%I:%M:%S.%f %p"]),
    st.sampled_from(["", "%z", " %z", " %Z"]),
    st.integers(-48, 56),
)
def test_stamps_give_back_the_moment_that_strftime_wrote(times, moments, date, clock, zone, quarters):
    if zone:
        moments = [moment.replace(tzinfo=timezone(timedelta(minutes=15 * quarters))) for moment in moments]
    order = "month-first" if date.startswith("%m") else "day-first"
    written = [moment.strftime(date + clock + zone) for moment in moments]
    assert times(written, date_order=order) == list(map(microseconds, moments))


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (["2021-11-07T01:59:58Z", "2021-11-07T02:00:03"], "row 3: some time stamps name a time zone"),
        (["2021-11-07T01:59:58", "2021-11-07T02:00:03+01:00"], "row 3: some time stamps name a time zone"),
        (["01/02/2021 10:00:00", "03/02/2021 10:00:00"], "day-first or month-first"),
        (["1,234", "5"], "row 2: the mark in '1,234' could stand for decimals or for thousands"),
        (["1.5", "2,5", "1.234"], "row 4: the mark"),
        (["1.70001E+12", "1.70001E+12"], "rounded to a few digits"),
        (["44507.083310185", "44507.54170139"], "count of days"),
    ],
)
def test_what_is_ambiguous_is_named(times, values, message):
    with pytest.raises(InputError, match=message):
        times(values)


def test_one_clear_date_settles_the_order(times):
    assert times(["01/02/2021 10:00", "13/02/2021 10:00"])[0] == microseconds(datetime(2021, 2, 1, 10))
    assert times(["01/02/2021 10:00", "01/13/2021 10:00"])[0] == microseconds(datetime(2021, 1, 2, 10))


def test_impossible_stamps_are_left_out(times):
    wrong = ["2021-02-30 10:00:00", "2021-13-01 10:00:00", "2021-02-01 25:00:00", "10:00:00", "12", "2021-02-01"]
    assert times(["2021-02-01 10:00:00"] * 3 + wrong) == [microseconds(datetime(2021, 2, 1, 10))] * 3


def test_a_time_without_a_date_counts_from_zero(times):
    assert times(["00:01:02.5", "26:00:00"]) == [62_500_000, 26 * 3_600_000_000]


@pytest.mark.parametrize(
    ("values", "delimiter", "given", "expected"),
    [
        (["1.234"], ",", {}, [1234]),
        (["1,234"], ";", {}, [1234]),
        (["1,234", "0,5"], "\t", {}, [1234, 500]),
        (["1.234", "2,5"], ";", {}, [1_234_000, 2500]),
        (["1,234", "1,234,567"], ",", {}, [1_234_000, 1_234_567_000]),
        (["1,234"], ",", {"decimal": "."}, [1_234_000]),
        (["1.234"], ",", {"decimal": ","}, [1_234_000]),
        (["1\u00a0234,5", "\u22121", "\uff11\uff12"], ";", {}, [1_234_500, -1000, 12_000]),
    ],
)
def test_decimal_and_thousands_marks(times, values, delimiter, given, expected):
    assert times(values, delimiter, **given) == expected


def test_typed_times_need_no_unit(study_in, reading, tmp_path):
    study = study_in(tmp_path, input={"time_unit": None})
    stamps = pd.to_datetime(["1970-01-01 01:00:05"]).as_unit("ns").tz_localize("Europe/Berlin")
    for values, zoned in ((stamps, True), (pd.to_timedelta([5], "s"), None)):
        log = reading(read_frame(pd.DataFrame({"person": "a", "time": values, "event": "open"}), study))
        assert (log.rows("events", "time"), log.batches[0].zoned) == ([5_000_000], zoned)
