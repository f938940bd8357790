"""What decides a specification's graph, and what stops a search of it."""

from dataclasses import dataclass, field
from typing import Literal

Reduction = Literal["stubborn", "dead-values"]


@dataclass(frozen=True)
class Settings:
    """The same specification and settings always give the same graph, numbered alike."""

    queue_bound: int | None = 2
    max_instances: int | None = 4
    timeouts: Literal["any", "idle"] = "any"
    closed: bool = False
    components: tuple[str, ...] = ()
    domains: dict[str, str] = field(default_factory=dict)
    """The values that the outside tries, such as `0,5..7`, by the name of a parameter or a type."""
    reductions: tuple[Reduction, ...] = ()


@dataclass(frozen=True)
class Limits:
    """Reaching one of these makes a result partial. Zero is no limit."""

    configurations: int = 2_000_000
    branching: int = 100_000
    memory: int | None = None
    """Bytes. None is half of the machine's."""
    seconds: float = 0


class Stopped(Exception):
    """Work was given up at a limit. The message says which."""
