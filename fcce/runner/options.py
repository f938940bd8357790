"""How long a run waits, and how hard it tries."""

import math
from dataclasses import dataclass
from typing import Literal

from estelle.support.diagnostics import InputError

LONGEST_WAIT = 1_000_000.0
"""Seconds. Locks and selectors refuse much more."""


@dataclass(frozen=True)
class RunOptions:
    timeout: float = 1.0
    """Seconds in which an output that is due must come."""
    time_factor: float = 1.0
    """What the specification's delays are multiplied by."""
    retries: int = 3
    unspecified: Literal["ignore", "block"] = "ignore"
    shrink_time: float = 20.0
    """Seconds for shrinking all the failures of a run."""
    steps: int = 10_000
    """The most inputs and waits of an online run."""

    def __post_init__(self) -> None:
        if not 0 < self.timeout <= LONGEST_WAIT:
            raise InputError(f"--timeout must be above 0 and at most {LONGEST_WAIT:,.0f} seconds")
        if not 0 < self.time_factor < math.inf:
            raise InputError("--time-factor must be a number above 0")

    @property
    def pause(self) -> float:
        """Long enough for most outputs that should not come to show where they belong. It proves nothing."""
        return self.timeout / 20

    @property
    def hang(self) -> float:
        """An implementation that owes an answer for so long has hung."""
        return max(10 * self.timeout, 2.0)

    @property
    def start_up(self) -> float:
        return max(self.hang, 10.0)
