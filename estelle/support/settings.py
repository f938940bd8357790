"""What completes a specification's text, what decides its graph, and what stops a search of it."""

from dataclasses import dataclass
from typing import Literal

from estelle.support.options import Declared, option
from estelle.support.text_limits import LISTED_CHOICES

Timeouts = Literal["any", "idle", "exact"]
InputTimes = Literal["any", "rest"]
Reduction = Literal["stubborn", "dead-values"]


@dataclass(frozen=True)
class Substitutions(Declared):
    constants: dict[str, str] = option({}, "Give or override a constant.", "NAME=VALUE")
    types: dict[str, str] = option({}, "Say what a type left as ... is, as in payload=0..1.", "NAME=TYPE")


@dataclass(frozen=True)
class Settings(Declared):
    """The same specification and settings always give the same graph, numbered alike."""

    queue_bound: int | None = option(2, "Cut steps that append to a queue this long.", least=1)
    max_instances: int | None = option(4, "Cut steps that give a parent more children of one body.", least=1)
    timeouts: Timeouts = option(
        "any",
        "When delayed transitions fire: at any time, when nothing else can, or within their bounds.",
    )
    inputs: InputTimes = option(
        "any", "When inputs may come: at any time, or only when nothing firm is enabled."
    )
    closed: bool = option(False, "Make no point open.")
    components: tuple[str, ...] = option((), "Run only this instance, in a free environment.", "INSTANCE")
    domains: dict[str, str] = option({}, "The values that inputs try, as in size=0,5..7.", "NAME=VALUES")
    split_above: int = option(
        LISTED_CHOICES,
        "Solve for an any variable that has more values than this.",
        least=8,
        most=LISTED_CHOICES,
    )
    reductions: tuple[Reduction, ...] = option((), "Explore less.")

    @property
    def order_keeping_reductions(self) -> tuple[Reduction, ...]:
        """Stubborn sets leave out orders of steps, which a tester or a trace may show."""
        return tuple(name for name in self.reductions if name != "stubborn")


@dataclass(frozen=True)
class Limits(Declared):
    """Reaching one of these makes a result partial. Zero is no limit. Memory is in bytes."""

    configurations: int = option(2_000_000, "Stop here; 0 is no limit.")
    branching: int = option(100_000, "The most steps from one configuration.")
    memory: int | None = option(
        None, "Such as 500M or 4G; by default half of what the machine or container has.", "SIZE", most=2**62
    )
    seconds: float = option(0, "0 is no limit.", "SECONDS")
    jobs: int | None = option(None, "The cores to use; by default all.", least=1, most=1024)
    suite_steps: int = option(5_000_000, "The most steps in a suite that gen makes; 0 is no limit.")
