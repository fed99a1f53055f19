"""A first study file, from a look at the data. What the data cannot tell is marked CHECK."""

from heedful.draft.logs import draft_log
from heedful.draft.sample import look_at
from heedful.draft.toml import setting, table
from heedful.draft.wide import draft_wide

OPENING = (
    "# Drafted by `heedful init` from a sample of the data. Settle every line marked CHECK, then `heedful run` it."
)


def draft_study(data: str) -> str:
    """Commented TOML for the file, folder, zip, glob or URL `data`, which it names as given."""
    sample = look_at(data)
    tables = draft_log(sample) or draft_wide(sample)
    tables["input"].insert(0, setting("path", data, "relative to this file"))
    return "\n\n".join([OPENING, *(table(name, lines) for name, lines in tables.items())]) + "\n"
