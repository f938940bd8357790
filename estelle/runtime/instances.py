"""Instances, their points, and the places where a configuration keeps what they hold.

These objects are names, not state: there is one for each instance that was ever seen, and they are
compared by identity. A configuration gives each Place a value.
"""

from collections.abc import Callable, Container
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from typing import Any, NamedTuple

from estelle.model.machines import Body, Header, Interaction, PointType, Transition
from estelle.model.types import Ordinal, Pointer, Type

Value = Any
"""What a cell or place holds. None is undefined."""

LARGE_VARIABLE = 32
"""With more cells than this, a change to a variable is reported cell by cell."""
MAX_CHILDREN = 5_000
_CHILD_COUNT = Ordinal("count", 1, MAX_CHILDREN)


class Kind(Enum):
    STATE = auto()
    """The control state, which is undefined unless the instance is alive."""
    CELL = auto()
    HEAP = auto()
    QUEUE = auto()
    CHILDREN = auto()
    LINK = auto()
    OFFER = auto()
    MEMORY = auto()
    """Selections and timers. They are remembered beside a configuration, and are no part of it."""


@dataclass(eq=False, repr=False)
class Place:
    owner: Instance | None
    name: str
    kind: Kind
    type: Type | None = None

    @property
    def blank(self) -> Value:
        """What it holds before anything is put there."""
        return () if self.type is None and self.kind not in (Kind.LINK, Kind.OFFER) else None

    @property
    def is_structural(self) -> bool:
        return self.kind in (Kind.CHILDREN, Kind.LINK) or isinstance(self.type, Header)

    def __repr__(self) -> str:
        return self.owner.qualify(self.name) if self.owner else self.name


OFFERED = Place(None, "offered inputs", Kind.OFFER)
"""Holds an Offer. It is no part of a configuration."""
SOME_INPUT: Any = "some input"
"""A value of OFFERED that only asks where an input could be taken: no guard or block is run for it."""


class Port:
    """One interaction point of one instance."""

    def __init__(self, instance: Instance, name: str, point: PointType, queue: Place) -> None:
        self.instance = instance
        self.name = name
        self.type = point
        self.queue = queue
        self.peer = Place(instance, f"{name} connection", Kind.LINK)
        self.up = Place(instance, f"{name} attachment above", Kind.LINK)
        self.down = Place(instance, f"{name} attachment below", Kind.LINK)

    def __repr__(self) -> str:
        return self.instance.qualify(self.name)


class Message(NamedTuple):
    """An interaction at a point. `cells` is a value of the interaction's record of parameters."""

    port: Port
    interaction: Interaction
    cells: tuple[Value, ...]


class Hint(NamedTuple):
    """In OFFERED: values that were seen, which a solved `any` variable may have had."""

    cells: tuple[Value, ...]
    output: Interaction | None = None
    """The output that had them, if it was one."""


Offer = tuple[Message | Hint | None, ...] | None
"""The only inputs that the outside holds out, and any hints. It may choose if this is None, or has None."""


def hints_in(offered: Offer) -> tuple[Hint, ...]:
    return tuple(each for each in offered or () if isinstance(each, Hint))


@dataclass(eq=False, repr=False)
class Instance:
    body: Body
    parent: Instance | None = None
    label: str = ""
    """The module variable that created it."""
    rank: tuple[int, int, int] = (0, 1, 0)
    """Its order among siblings: by module variable and index, by the n of `#n`, then by body."""
    offspring: dict[tuple[str, int, Body], Instance] = field(default_factory=dict)
    population: int = 1
    """The number of its descendants ever seen, plus itself."""

    def __post_init__(self) -> None:
        control = Ordinal("state", 0, self.body.state_numbers[-1], tuple(self.body.states))
        self.state = Place(self, "state", Kind.STATE, control)
        self.heap = Place(self, "heap", Kind.HEAP)
        self.child_count = Place(self, "number of children", Kind.CHILDREN, _CHILD_COUNT)
        self._heap_cells: dict[tuple[int, Type], dict[int, Place]] = {}
        self._timers: dict[tuple[Transition, tuple[Value, ...]], Place] = {}

    @property
    def number(self) -> int:
        return self.rank[1]

    @cached_property
    def name(self) -> str:
        if self.parent is None:
            return self.body.name
        return self.parent.qualify(self.label if self.number == 1 else f"{self.label}#{self.number}")

    def qualify(self, name: str) -> str:
        """What something of this instance is called. The specification's own need no prefix."""
        return f"{self.name}.{name}" if self.parent else name

    @cached_property
    def cells(self) -> list[Place]:
        return [
            Place(self, variable.name + path, Kind.CELL, scalar)
            for variable in self.body.variables
            for path, scalar in variable.type.cells()
        ]

    @cached_property
    def module_variables(self) -> dict[str, Place]:
        return {cell.name: cell for cell in self.cells if isinstance(cell.type, Header)}

    @cached_property
    def _broods(self) -> dict[str, Place]:
        return {label: Place(self, "children", Kind.CHILDREN) for label in (*self.module_variables, "")}

    def brood(self, label: str) -> Place:
        """The place of the live children that a module variable created. Local variables share one.

        With one place for all, each `init` and `release` would depend on every sibling.
        """
        return self._broods.get(label) or self._broods[""]

    def children(self, read: Callable[[Place], Value]) -> list[Instance]:
        """Those that are alive, in order."""
        return sorted((child for brood in self._broods.values() for child in read(brood)), key=sibling_order)

    @cached_property
    def large_cells(self) -> set[Place]:
        large = (variable for variable in self.body.variables if variable.type.size > LARGE_VARIABLE)
        return {cell for each in large for cell in self.cells[each.offset : each.offset + each.type.size]}

    def heap_cells(self, number: int, target: Type) -> dict[int, Place]:
        """The places of the ordinal cells of one of the heap's variables, by offset."""
        if (number, target) not in self._heap_cells:
            self._heap_cells[number, target] = {
                offset: Place(self, f"^{number}{path}", Kind.HEAP, scalar)
                for offset, (path, scalar) in enumerate(target.cells())
                if isinstance(scalar, Ordinal)
            }
        return self._heap_cells[number, target]

    def timer(self, transition: Transition, values: tuple[Value, ...]) -> Place:
        """A delayed transition's timer for these `any` values. Bounds that can vary are kept there."""
        if (transition, values) not in self._timers:
            self._timers[transition, values] = Place(self, f"{transition.name} timer", Kind.MEMORY)
        return self._timers[transition, values]

    @cached_property
    def system(self) -> Instance | None:
        """The system that it is part of. Systems select and fire independently of one another."""
        return next((elder for elder in self.lineage()[::-1] if elder.body.header.module_class), None)

    @cached_property
    def pointers(self) -> list[Place]:
        return [cell for cell in self.cells if isinstance(cell.type, Pointer)]

    @cached_property
    def ports(self) -> list[Port]:
        common = Place(self, "common queue", Kind.QUEUE)
        ports = []
        for point in self.body.points:
            for path, scalar in point.type.cells():
                assert isinstance(scalar, PointType)
                name = point.name + path
                queue = common if scalar.common_queue else Place(self, name, Kind.QUEUE)
                ports.append(Port(self, name, scalar, queue))
        return ports

    @cached_property
    def external_ports(self) -> list[Port]:
        return self.ports[: sum(point.type.size for point in self.body.header.points)]

    @cached_property
    def queues(self) -> list[Place]:
        return list(dict.fromkeys(port.queue for port in self.ports))

    def places(self) -> list[Place]:
        links = [link for port in self.ports for link in (port.peer, port.up, port.down)]
        return [
            self.state,
            *self.cells,
            self.heap,
            *self.queues,
            self.child_count,
            *self._broods.values(),
            *links,
        ]

    def child(self, label: str, position: int, number: int, body: Body) -> Instance:
        key = (label, number, body)
        if key not in self.offspring:
            self.offspring[key] = Instance(body, self, label, (position, number, body.span.start))
            for ancestor in self.lineage():
                ancestor.population += 1
        return self.offspring[key]

    def forget_all_but(self, known: Container[Instance]) -> None:
        """As if no other descendants had ever been seen."""
        self.offspring = {key: child for key, child in self.offspring.items() if child in known}
        for child in self.offspring.values():
            child.forget_all_but(known)
        self.population = 1 + sum(child.population for child in self.offspring.values())

    def known_children(self) -> list[Instance]:
        """Every child that was ever seen, alive or not, in order."""
        return sorted(self.offspring.values(), key=sibling_order)

    def lineage(self) -> list[Instance]:
        """This instance and its ancestors."""
        return [self, *self.parent.lineage()] if self.parent else [self]

    def __repr__(self) -> str:
        return self.name


def sibling_order(instance: Instance) -> tuple[tuple[int, int, int], str]:
    return instance.rank, instance.label
