"""URLs as they may be shown."""

import re

PASSWORD = re.compile(r"(?<=://)[^/\s\"]*@")
QUERY = re.compile(r"(https?://[^\s\"?]*)\?[^\s\"\\]*")


def without_secrets(text: str) -> str:
    """The text without the user, password and query of any URL in it: a signed URL's query is a credential."""
    return QUERY.sub(r"\1", PASSWORD.sub("", text))
