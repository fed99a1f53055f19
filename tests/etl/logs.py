"""Small logs, and ways to compare what comes of them."""

import pandas as pd

from heedful.etl import rebuild
from heedful.study import Study, parse_settings

COLUMNS = ["person", "time", "event", "screen", "item", "value"]
ITEMS = ["Q1", "Q2", "Q3", "Q4"]
SCALE = {"items": ITEMS, "options": [1, 2, 3, 4]}
TABLES = ("persons", "responses", "screens", "rejected")


def log(text, person="ann"):
    """Events written as `open A 0, Q1=2 9, clear Q1 10, close 16`. Each names the screen last mentioned."""
    rows, screen = [], "A"
    for words in map(str.split, text.split(",")):
        event, item, value = words[0], None, None
        if "=" in event:
            event, (item, value) = "answer", event.split("=")
        elif event == "clear":
            item = words.pop(1)
        screen = words[1] if len(words) == 3 else screen
        rows.append([person, float(words[-1]), event, screen, item or None, value or None])
    return pd.DataFrame(rows, columns=COLUMNS)


def settings(**changes):
    given = {"scales": {"main": SCALE}, **changes}
    return given | {"input": {"time_unit": "s", "missing": [9], "max_rejected": 1, **changes.get("input", {})}}


def tables(events, /, **changes):
    return rebuild(log(events) if isinstance(events, str) else events, **settings(**changes))


def study_of(folder, **changes):
    given = settings(**changes)
    given["input"].setdefault("path", "logs")
    (folder / "logs").mkdir(exist_ok=True)
    return parse_settings(Study, given | {"file": folder / "study.toml"})


def deliver(folder, name, events):
    (folder / "logs").mkdir(exist_ok=True)
    events.to_csv(folder / "logs" / name, index=False)


def rows_of(frame, keys, columns):
    """{key: tuple of values}, with None for nulls."""
    plain = frame.astype(object).where(frame.notna(), None)
    keyed = {tuple(row[: len(keys)]): tuple(row[len(keys) :]) for row in plain[[*keys, *columns]].to_numpy()}
    assert len(keyed) == len(frame)
    return keyed


def seconds(result):
    """Each item's time, or the reason why it has none."""
    rows = rows_of(result.responses, ["item"], ["seconds", "time_status"])
    return {item: status if time is None else time for (item,), (time, status) in rows.items()}


def published(out):
    folders = [out / name for name in TABLES] + sorted(out.glob("machines/*/*"))
    return {str(folder.relative_to(out)): pd.read_parquet(folder) for folder in folders}


def assert_same_tables(one, other):
    one, other = published(one), published(other)
    assert one.keys() == other.keys()
    for name, table in one.items():
        pd.testing.assert_frame_equal(table, other[name], obj=name)


def random_log(random, people, sequence=False):
    """Mostly sensible visits, with every kind of dirt mixed in, shuffled."""
    holds = {"A": ["Q1", "Q2"], "B": ["Q3"], "C": ["Q4"], "D": ["note"]}
    events = []
    for person in people:
        time, own = 0, []
        for screen in random.choices(list(holds), k=random.randint(1, 5)):
            kinds = random.choices(
                ["answer", "clear", "hover", "open", "close"], [14, 2, 1, 1, 1], k=random.randint(0, 5)
            )
            for kind in ["open"] * (random.random() < 0.9) + kinds + ["close"] * (random.random() < 0.8):
                time += random.choice([-1, 0, 1, 2, 3, 5, 8, 13])
                item = random.choice(holds[screen]) if kind in ("answer", "clear") else None
                item = random.choices([item, None, item and "Q9"], [200, 4, 1])[0]
                value = random.choice([*"1234123412349", "7", None]) if kind == "answer" else None
                named = random.choices([screen, None, "A"], [30, 3, kind == "close"])[0]
                own.append(dict(zip(COLUMNS, [person, time, kind, named, item, value], strict=True)))
                own[-1] |= {"sequence": len(own) // 2 * 2} if sequence else {}
        events += own + [event for event in own if random.random() < 0.1]
    random.shuffle(events)
    return events
