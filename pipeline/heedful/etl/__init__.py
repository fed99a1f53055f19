"""From raw logs and tables to `persons/`, `responses/`, `screens/` and `rejected/`."""

from heedful.etl.in_memory import Tables, rebuild
from heedful.etl.machines import describe_machines, study_machines
from heedful.etl.to_survey import read_survey
from heedful.etl.update import EtlSummary, is_current, read_summary, update_tables
from heedful_fsm.drawing import draw_machine

__all__ = [
    "EtlSummary",
    "Tables",
    "describe_machines",
    "draw_machine",
    "is_current",
    "read_summary",
    "read_survey",
    "rebuild",
    "study_machines",
    "update_tables",
]
