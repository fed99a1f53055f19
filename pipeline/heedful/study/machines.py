"""State machines that users define: `[machines]`."""

from heedful.study.section import Section


class MachineSettings(Section):
    """One machine."""
