"""What tunes criteria, mutation and test runs."""

from dataclasses import dataclass
from os import PathLike
from typing import Literal

from estelle.support.diagnostics import OptionError
from estelle.support.options import Declared, option

Granularity = Literal["variable", "field", "element", "cell"]
Unspecified = Literal["ignore", "block"]

MUTATION = "mutation"
"""The criterion whose requirements are mutants, and so are not found in a graph."""
PURPOSES = "purposes"
"""The criterion whose requirements are the `cover` lines of the properties."""
DEFAULT_CRITERION = "all-transitions"
LONGEST_WAIT = 1_000_000
"""Seconds. Locks and selectors refuse much more."""


@dataclass(frozen=True, kw_only=True)
class ReplayOptions(Declared):
    """How sequences are followed, by every command that reads or makes them."""

    unspecified: Unspecified = option(
        "ignore",
        "An input that no transition takes is dropped, or else blocks its point and ends the sequence.",
    )
    max_hidden: int = option(
        20_000, "The most configurations to search between two interactions of a log.", least=10
    )

    @property
    def blocks(self) -> bool:
        return self.unspecified == "block"


@dataclass(frozen=True)
class Options(ReplayOptions):
    """What decides a criterion's requirements, and the suite that is made for them."""

    k: int = option(2, "The k of all-paths-k-c0 and all-paths-k-configurations.", least=1)
    limit: int = option(100_000, "The most paths that a path criterion may have.", least=1)
    max_length: int | None = option(None, "The most steps in a sequence.")
    view: tuple[str, ...] = option(
        (),
        "Tell configurations apart only by control states, queued names and these.",
        "control[,VARIABLE...]",
    )
    exclude: tuple[str, ...] = option((), "Set a requirement aside.", "ID")
    per_instance: bool = option(False, "Give each instance of a body requirements of its own.")
    granularity: Granularity = option(
        "variable", "What written and read cells must share, for all-action-... and all-message-..."
    )


@dataclass(frozen=True)
class MutationOptions(ReplayOptions):
    """Which mutants run, how they are judged, and where."""

    strategy: str = option(
        "all", "all, random:N, selective:N, restricted, essential, wong, or a list of operators.", "NAME"
    )
    seed: int = option(0, "For the strategy random.", most=2**64)
    weak: bool = option(False, "Any step that differs kills a mutant.")
    observe: tuple[str, ...] = option((), "See its outputs too.", "POINT")
    budget: int = option(250_000, "The most configurations to search for a mutant.", least=1, most=10**8)
    timeout: float = option(60, "For one mutant.", "SECONDS", least=0.01, most=LONGEST_WAIT)
    jobs: int | None = option(None, "Mutants at once; by default one for each core.", least=1, most=1024)
    cluster: str | None = option(None, "Run mutants on the Dask scheduler at this address.", "ADDRESS")
    journal: str | PathLike[str] | None = option(
        None, "Keep verdicts in this file as they come, and resume from those that it has.", "FILE"
    )


@dataclass(frozen=True, kw_only=True)
class SwarmOptions(Declared):
    """Many deep searches in place of one that is complete."""

    swarm: int = option(0, "Where no graph fits: run so many deep, bounded searches.", most=1_000_000)
    seed: int = option(0, "Of the swarm.", most=2**64)
    cluster: str | None = option(None, "Run the swarm on the Dask scheduler at this address.", "ADDRESS")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.cluster and not self.swarm:
            raise OptionError("cluster", "only a swarm can use one", "say how many searches it is to have")


@dataclass(frozen=True, kw_only=True)
class TimeOptions(Declared):
    """How the times of a run or a log are held to the specification's delays."""

    time_factor: float = option(1, "Multiplies the specification's delays.", "FACTOR", least=1e-12)
    tolerance: float | None = option(
        None,
        "How early or late a timer may be; by default a quarter of its delay, and at least 0.1.",
        "SECONDS",
    )


@dataclass(frozen=True)
class RunOptions(TimeOptions, ReplayOptions):
    """How long a run waits, and how hard it tries."""

    timeout: float = option(
        1, "How long an output that is due may take.", "SECONDS", least=1e-6, most=LONGEST_WAIT
    )
    retries: int = option(3, "How often an inconclusive test is tried again.")
    shrink_time: float = option(20, "For finding shorter failures, in all.", "SECONDS")
    steps: int = option(10_000, "The most inputs, outputs and waits that an online run plans.", least=1)
    seed: int = option(
        0, "For drawn values, online walks, and the choices of a specification that is played.", most=2**64
    )
    duration: float = option(0, "Go on with an online run for so long.", "SECONDS")
    keep_going: bool = option(False, "Go on with an online run after a failure.")
    waive: tuple[str, ...] = option((), "List this known failure, but do not count it.", "ID")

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
