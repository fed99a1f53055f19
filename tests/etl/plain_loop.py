"""The rules of docs/item-times.md as a slow, plain loop that shares no code with the product."""

from collections import defaultdict


def plain_tables(log, options, missing, declared=None):
    """`log` is a list of dicts in file order. Returns responses and screens by key, and the counts."""
    counts = {"duplicates": 0, "unmapped": 0, "rejected": 0}
    by_person = defaultdict(list)
    for event in sorted(log, key=lambda event: (event.get("sequence", 0), event["time"])):
        if event in by_person[event["person"]]:
            counts["duplicates"] += 1
        else:
            by_person[event["person"]].append(event)
    visits = {person: _visits(events, counts) for person, events in by_person.items()}

    holds = defaultdict(set)
    for visit in (visit for own in visits.values() for visit in own):
        holds[visit["screen"]] |= {one["item"] for one in visit["answers"] if one["event"] == "answer" and one["item"]}
    holds.update(declared or {})

    responses, screens = {}, {}
    for person, own in visits.items():
        responses |= {(person, item): row for item, row in _responses(own, holds, options, missing, counts).items()}
        for order, screen in enumerate(dict.fromkeys(visit["screen"] for visit in own), 1):
            screens[person, screen] = (order, *_screen([visit for visit in own if visit["screen"] == screen]))
    return responses, screens, counts


def _visits(events, counts):
    visits, ongoing, screen = [], None, None
    for event in events:
        kind, named = event["event"], event["screen"]
        if kind == "open":
            if ongoing:
                ongoing["end"] = event["time"]
            screen = named
            visits.append(ongoing := {"screen": screen, "start": event["time"], "end": None, "answers": []})
        elif kind in ("answer", "clear"):
            if not ongoing or named not in (None, screen):
                screen = named or screen
                visits.append(ongoing := {"screen": screen, "start": None, "end": None, "answers": []})
            ongoing["answers"].append(event)
        elif kind == "close":
            if ongoing and (named is None or screen is None or named == screen):
                ongoing["end"], ongoing = event["time"], None
        else:
            counts["unmapped"] += 1
    return visits


def _responses(visits, holds, options, missing, counts):
    items = {}
    for visit in visits:
        previous = visit["start"] if len(holds[visit["screen"]]) == 1 else None
        for event in visit["answers"]:
            interval = None if previous is None else event["time"] - previous
            previous, item = event["time"], event["item"]
            value = None if event["event"] == "clear" or event["value"] in missing else event["value"]
            if item in options and value is not None and value not in options[item]:
                counts["rejected"] += 1
                continue
            if item is None or (event["event"] == "clear" and item not in items):
                continue
            if item not in items:
                items[item] = {"intervals": [interval], "changes": 0}
            else:
                items[item]["intervals"] += [] if interval is None else [interval]
                items[item]["changes"] += value is not None and value != items[item]["value"]
            items[item] |= {"value": value, "screen": visit["screen"]}
    standing = {item: state for item, state in items.items() if state["value"] is not None}
    return {
        item: (
            state["screen"],
            state["value"],
            options[item].index(state["value"]) + 1 if item in options else None,
            order,
            state["changes"],
            _total(state["intervals"]),
        )
        for order, (item, state) in enumerate(standing.items(), 1)
    }


def _screen(visits):
    lengths = [None if None in (visit["start"], visit["end"]) else visit["end"] - visit["start"] for visit in visits]
    waits = [
        None if visit["start"] is None else event["time"] - visit["start"]
        for visit in visits
        for event in visit["answers"]
        if event["event"] == "answer"
    ]
    return len(visits), _total(lengths), _total(waits[:1]) if waits else None


def _total(intervals):
    return sum(intervals) if all(interval is not None and interval > 0 for interval in intervals) else None
