"""What a fit may spend, and how it tells of its progress."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field


class OutOfTimeError(Exception):
    """The time limit passed in a step that has no partial result."""


@dataclass
class Budget:
    seconds: float
    iterations: int
    progress: Callable[[str], None]
    started: float = field(default_factory=time.monotonic)

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self.started

    @property
    def out_of_time(self) -> bool:
        return self.elapsed > self.seconds

    def require_time(self) -> None:
        if self.out_of_time:
            raise OutOfTimeError
