"""Simulation studies: the two papers', the comparison that they left open, and the coverage of intervals."""

from heedful.replication.catalogue import experiment_named
from heedful.replication.runner import Replicated, replicate

__all__ = ["Replicated", "experiment_named", "replicate"]
