"""Where results go and when a run counts as failed: `[output]`."""

from heedful.study.section import Section


class Output(Section):
    path: str = "out"
