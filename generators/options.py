"""What tunes criteria and the suites made for them."""

from dataclasses import dataclass
from typing import Literal

Granularity = Literal["variable", "field", "element", "cell"]

MUTATION = "mutation"
"""The criterion whose requirements are mutants, and so are not found in a graph."""
MUTATION_BUDGET = 250_000
"""The configurations of each specification that a comparison searches. Its other limits are in proportion."""
MAX_HIDDEN = 20_000
"""The configurations that are searched between two interactions of a log, by default."""


@dataclass(frozen=True)
class Options:
    k: int = 2
    limit: int = 100_000
    """The most paths that a path criterion may have."""
    max_length: int | None = None
    view: tuple[str, ...] = ()
    """`control`, then the variables that also tell configurations apart."""
    exclude: tuple[str, ...] = ()
    per_instance: bool = False
    granularity: Granularity = "variable"
    """What the written and the read cells of an interaction between rules must share."""
    unspecified: Literal["ignore", "block"] = "ignore"
    """What an input that no transition takes does: nothing, or end the sequence."""
