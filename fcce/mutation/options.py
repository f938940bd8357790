"""What tunes a run of mutants. It is light to import."""

from dataclasses import dataclass
from os import PathLike
from typing import Literal

from generators.options import MAX_HIDDEN, MUTATION_BUDGET


@dataclass(frozen=True)
class MutationOptions:
    strategy: str = "all"
    seed: int = 0
    weak: bool = False
    observe: tuple[str, ...] = ()
    unspecified: Literal["ignore", "block"] = "ignore"
    max_hidden: int = MAX_HIDDEN
    budget: int = MUTATION_BUDGET
    """The configurations that are searched of the original and of each mutant."""
    timeout: float = 60
    """Seconds for one mutant."""
    jobs: int | None = None
    """None is one for each core."""
    cluster: str | None = None
    """The address of a Dask scheduler."""
    journal: str | PathLike[str] | None = None
    """A file that keeps each verdict as it comes, so that a run can be resumed."""
