"""What the making of sequences must keep to."""

from dataclasses import dataclass, field

from estelle.support.stops import Cause, Stopped
from estelle.support.watch import Watch

_ALWAYS_MADE = 10_000_000
_SLACK = 3
"""An attempt may be so many times too long, since starts are moves too, and a tour is shortened later."""
_BYTES_A_MOVE = 12


@dataclass(frozen=True)
class Allowance:
    max_length: int | None = None
    """The most steps in one sequence."""
    max_steps: int = 0
    """The most steps in all, or 0 for any number."""
    watch: Watch = field(default_factory=Watch)

    def expect(self, moves: int) -> None:
        """Raises Stopped if an attempt that needs at least so many moves is not worth finishing."""
        self.watch.poll()
        if self.max_steps and moves > max(_SLACK * self.max_steps, _ALWAYS_MADE):
            raise too_many_steps(f"some {moves:,} steps or more", self.max_steps)

    def afford(self, moves: int) -> None:
        """The same, just before they are made."""
        self.expect(moves)
        self.watch.afford(_BYTES_A_MOVE * moves)


def too_many_steps(size: str, limit: int) -> Stopped:
    return Stopped(Cause.SUITE, f"the suite would have {size}, and the limit is {limit:,}")
