"""What drafts of logs and of wide tables share: people, the time unit and scales."""

import re
from collections import defaultdict

import pandas as pd

from heedful.draft.sample import Sample
from heedful.draft.toml import Tables, heading, offer, quoted, setting

PERSON: tuple[str, ...] = (
    "person",
    "personid",
    "cntstuid",
    "stidstd",
    "responseid",
    "respondent",
    "respondentid",
    "participant",
)
PERSON += ("participantid", "subject", "subjectid", "student", "studentid", "user", "userid", "case", "pid", "id")
WIDER_IDS = (("cnt", "country"), ("cntschid", "schoolid", "school"))
ATTRIBUTES = {
    "group": ("group", "cnt", "country", "iso"),
    "weight": ("weight", "wfstuwt"),
    "cluster": ("cluster", "cntschid", "schoolid", "school"),
}
MAX_OPTIONS = 11


def person_columns(sample: Sample) -> list[str]:
    """The id, with the country and school if it repeats across them."""
    if not (own := sample.named(*PERSON)):
        return []
    wider = [column for names in WIDER_IDS if (column := sample.named(*names))]
    people = sample.cells[[*wider, own]].dropna().drop_duplicates()
    return [own] if people[own].is_unique else [*wider, own]


def attribute_offers(sample: Sample) -> list[str]:
    found = {role: sample.named(*names) for role, names in ATTRIBUTES.items()}
    return [offer(role, column, "optional") for role, column in found.items() if column]


def unit_offer(times: pd.Series, what: str) -> str:
    hint = f" The median {what} is {times.median():g}." if times.notna().any() else ""
    return offer("time_unit", "ms", f'CHECK: required, "ms" or "s", and never guessed.{hint}')


def is_rating(values: pd.Series) -> bool:
    """Whether a column or an item has few enough different answers for a rating, missing codes included."""
    return 0 < values.nunique() <= MAX_OPTIONS + 4


def draft_scales(answers: dict[str, pd.Series], times: dict[str, str] | None = None) -> Tables:
    """A scale for each set of rated items whose names differ only in their last number."""
    families = defaultdict(list)
    for item, values in answers.items():
        if is_rating(values) and (
            numbered := re.fullmatch(r"(?s)(.*?)(?:[_. -]?q|[_. -])?\d+\D{0,3}", item, re.IGNORECASE)
        ):
            families[numbered[1] or item.rstrip("0123456789") or "scale"].append(item)
    tables = {}
    for name, items in families.items():
        values = set(pd.concat([answers[item] for item in items]).dropna()) - {"NA"}
        if len(items) > 1 and 1 < len(values) <= MAX_OPTIONS + 4:
            columns = [times[item] for item in items] if times and set(items) <= set(times) else []
            tables[heading("scales", name)] = _scale(items, values, columns)
    example = [
        offer("items", ["Q1", "Q2"], "CHECK: no scale was recognised"),
        offer("options", [1, 2, 3, 4], "low to high"),
    ]
    return tables or {"scales.name": example}


def _scale(items: list[str], values: set[str], times: list[str]) -> list[str]:
    whole = all(re.fullmatch(r"-?\d{1,4}([.,]0+)?", value) for value in values)
    codes = sorted({int(re.split("[.,]", value)[0]) for value in values}) if whole else []
    options = _options(codes)
    lines = [setting("items", items, "CHECK: grouped by name; give each trait its own scale")]
    lines += [setting("times", times, "CHECK: matched by number")] if times else []
    if len(options) < 2:
        # No model may see labels in alphabetical order, so the scale stays off until they are sorted.
        lines.append(
            setting("options", sorted(values), "CHECK: put these in order, low to high, and uncomment the scale")
        )
        return [f"# {line}" for line in lines]
    lines.append(setting("options", options, "CHECK: low to high, with any that nobody chose"))
    if others := [code for code in codes if code not in options]:
        lines.append(setting("missing", others, "CHECK: taken for codes that mean no answer"))
    return [*lines, f"reverse = {quoted([])}  # CHECK: list the items worded against the scale"]


def _options(codes: list[int]) -> list[int]:
    """The longest run of whole numbers, in which one may be unused; the lowest of equally long runs."""
    runs: list[list[int]] = []
    for code in codes:
        if runs and code - runs[-1][-1] <= 2 and (code - runs[-1][-1] == 1 or 0 < code <= 5):
            runs[-1] += range(runs[-1][-1] + 1, code + 1)
        else:
            runs.append([code])
    return max(runs, key=len, default=[])
