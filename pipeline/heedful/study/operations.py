"""Where results go and when a run counts as failed: `[output]` and `[gates]`."""

from pydantic import Field

from heedful.study.section import Section


class Output(Section):
    path: str = Field("out", min_length=1)
    lock_wait: float = Field(600, ge=0)  # seconds to wait for another run on the same output


class Gates(Section):
    """The gate on rejected rows is `input.max_rejected`, since it must hold before any table is written."""

    convergence: bool = True
    max_careless_rate: float | None = Field(None, ge=0, le=1)
