"""Finite state machines over tables of events. Nothing here knows of questionnaires."""

from heedful_fsm.guards import Range
from heedful_fsm.machine import Machine, MachineError, Transition

__all__ = ["Machine", "MachineError", "Range", "Transition"]
