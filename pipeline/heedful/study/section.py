"""What every table of the study file has in common."""

from collections import Counter
from collections.abc import Iterable
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, model_validator

from heedful.errors import suggest


def _as_texts(value: Any) -> Any:
    values = value if isinstance(value, list | tuple | range) else [value]
    return tuple(str(one).strip() if type(one) in (str, int, float) else one for one in values)


Texts = Annotated[tuple[str, ...], BeforeValidator(_as_texts)]
"""One or several names or codes; numbers count as the text that spells them."""


class Section(BaseModel):
    """A frozen table of settings that refuses unknown keys."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        if isinstance(given, dict):
            known = [field.alias or name for name, field in cls.model_fields.items()]
            for key in given:
                if key not in known:
                    raise ValueError(f"unknown key {key!r}. {suggest(str(key), known)}")
        return given


def require_distinct(what: str, names: Iterable[str]) -> None:
    """Refuse a list that names something twice."""
    for name, count in Counter(names).items():
        if count > 1:
            raise ValueError(f"{what} {name!r} is listed {count} times. List it once.")
