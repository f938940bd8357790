"""Why work ended before it was done. A result that has such a reason is partial."""

from enum import Enum
from typing import NamedTuple


class Cause(Enum):
    """One that an option decides has that option's name as its value."""

    CONFIGURATIONS = "configurations"
    BRANCHING = "branching"
    MEMORY = "memory"
    TIME = "seconds"
    PATHS = "limit"
    WORDS = "extra_states"
    HIDDEN_STEPS = "max_hidden"
    STEPS = "steps"
    SUITE = "suite_steps"
    SWARM = "swarm"
    INTERRUPT = "interrupted"
    OTHER = "other"
    """A limit that no option moves, or something outside fcce. The detail says which."""


class Stop(NamedTuple):
    cause: Cause
    detail: str = ""
    limit: float | None = None
    """The value of the option that was reached."""

    def __str__(self) -> str:
        if self.limit is None:
            return self.detail or self.cause.value
        return f"the limit of {self.limit:,} on {self.cause.value} was reached"


INTERRUPTED = Stop(Cause.INTERRUPT)


class Halted(KeyboardInterrupt):
    """Raised from outside in work that did not stop by itself. Whatever survives Ctrl-C survives this."""

    def __init__(self, stop: Stop) -> None:
        self.stop = stop


def stop_of(error: BaseException) -> Stop:
    return error.stop if isinstance(error, Stopped | Halted) else INTERRUPTED


class Stopped(Exception):
    """Work was given up at a limit, with nothing to show. `stop` says why."""

    def __init__(self, cause: Cause, detail: str = "", limit: float | None = None) -> None:
        super().__init__(cause, detail, limit)
        self.stop = Stop(cause, detail, limit)

    def __str__(self) -> str:
        return str(self.stop)
