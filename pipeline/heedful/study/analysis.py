"""Which models to fit, and how: `[analysis]`."""

from typing import Literal

from pydantic import Field

from heedful.study.section import Section, Texts


class Analysis(Section):
    models: Texts | None = None
    pauses: Literal["discount", "keep"] = "discount"
    draws: int = Field(400, ge=50, le=20_000)
    reference_group: str | None = None
    seed: int = Field(1, ge=0, lt=2**32)
    time_limit: float = Field(3600, gt=0)
