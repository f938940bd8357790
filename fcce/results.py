"""What every result has: the version of its JSON, whether it is partial, and what limits its claims."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from estelle.support.stops import Stop
from fcce.wording import spell_stop

JSON_VERSION = 1
"""Of every object that `--json` prints."""


@dataclass(kw_only=True, eq=False, repr=False)
class Result:
    open_points: Sequence[str] = ()
    caveats: Sequence[str] = ()
    """How what was searched differs from the specification as it stands."""
    stop: Stop | None = None
    """Why the work ended early, if it did."""

    @property
    def partial(self) -> bool:
        return self.stop is not None

    @property
    def stopped(self) -> str | None:
        """The reason in words."""
        return spell_stop(self.stop) if self.stop else None

    def data(self) -> dict[str, Any]:
        """The keys of its JSON that are its own."""
        return {}

    def limits(self) -> dict[str, Any]:
        lists = {"open_points": list(self.open_points), "caveats": list(self.caveats)}
        return {**lists, "partial": self.partial, "stopped": self.stopped}

    def to_json(self) -> dict[str, Any]:
        return {"version": JSON_VERSION, **self.data(), **self.limits()}
