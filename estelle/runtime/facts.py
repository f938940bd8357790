"""What an observing program notes as it runs. Facts never change a configuration."""

from enum import Flag, auto
from typing import NamedTuple

from estelle.analysis.regions import Holder, Site
from estelle.model.code import Expression, Output, Statement, Variable
from estelle.model.machines import Transition
from estelle.runtime.instances import Instance, Port


class Observed(Flag):
    """Only what is asked for is translated, so observing nothing costs nothing."""

    NOTHING = 0
    STATEMENTS = auto()
    BRANCHES = auto()
    PREDICATES = auto()
    DATA = auto()
    MESSAGES = auto()


class Cell(NamedTuple):
    owner: Instance
    holder: Holder
    offset: int
    pointer: int = 0
    """Which of the heap's variables it is in."""


class Turn(NamedTuple):
    """When a firing ran, among those of a step in which the order can matter."""

    number: int


class Began(NamedTuple):
    instance: Instance
    transition: Transition


class Ran(NamedTuple):
    instance: Instance
    statement: Statement


class Went(NamedTuple):
    instance: Instance
    statement: Statement
    outcome: bool | int
    """The truth of its test, or the number of its arm."""


class Judged(NamedTuple):
    instance: Instance
    predicate: Expression
    operands: str
    """A symbol for each: `t`, `f`, `<`, `=`, `>`, or UNSEEN."""


UNSEEN = "?"


class Wrote(NamedTuple):
    instance: Instance
    site: Site | None
    """None where the cell was only made undefined."""
    cell: Cell


class Read(NamedTuple):
    instance: Instance
    site: Site
    outcome: bool | None
    """The value of the predicate or guard that read it."""
    cell: Cell | Variable
    """A Variable is a parameter of the interaction that was taken."""
    epoch: int
    """How many writes the firing had noted."""


class Renumbered(NamedTuple):
    instance: Instance
    survivors: tuple[int, ...]
    """The pointers that are called 1, 2, ... from now on."""


class Queued(NamedTuple):
    """An interaction was appended to a point's queue, by an `output` or by an environment step."""

    port: Port
    output: Output | None = None
    sources: tuple[frozenset[tuple[Cell, int]], ...] = ()
    """For each argument, the cells that it was computed from, each with the epoch of its reading."""


class Moved(NamedTuple):
    """A point's queued interactions went to the back of another's queue, or were dropped."""

    source: Port
    target: Port | None


class Erased(NamedTuple):
    instance: Instance
