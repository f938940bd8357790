"""Which definitions are live on a run, and where each queued interaction came from."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from estelle.analysis.regions import Holder, Site
from estelle.model.code import Output
from estelle.runtime.facts import Cell, Erased, Moved, Queued, Read, Renumbered, Turn, Wrote
from estelle.runtime.instances import Instance, Place, Port
from estelle.runtime.steps import Firing
from fcce_generators.criteria.dataflow.granularity import group_of
from fcce_generators.options import Granularity


class Definition(NamedTuple):
    writer: Instance
    site: Site
    holder: Holder


class Origin(NamedTuple):
    """An `output`, and perhaps one of its arguments with a definition that flowed into that."""

    output: Output
    argument: int | None = None
    site: Site | None = None
    holder: Holder | None = None


Queue = tuple[tuple[Port, frozenset[Origin]], ...]
State = tuple[frozenset[tuple[Cell, Definition]], frozenset[tuple[Place, Queue]]]
START: State = (frozenset(), frozenset())


class Focus(NamedTuple):
    """What a Tracker follows. Following less gives the monitor fewer states."""

    granularity: Granularity
    definition: Callable[[Wrote], bool]
    queue: Callable[[Place], bool]
    origin: Callable[[Origin], bool]


def in_order(step: Sequence[Firing]) -> list[Firing]:
    """The step's firings in the order that they ran."""
    return sorted(step, key=lambda f: f.facts[0].number if f.facts and isinstance(f.facts[0], Turn) else -1)


def _add(counts: dict[Any, int], key: Hashable, change: int) -> None:
    if count := counts.pop(key, 0) + change:
        counts[key] = count


class Tracker:
    """A monitor state, unpacked so that one step can update it."""

    def __init__(self, state: State, focus: Focus) -> None:
        self._focus = focus
        self._fill(state[0])
        self._queues = dict(state[1])
        self._found: dict[tuple[Cell, int], set[Definition]] = {}

    def _fill(self, definitions: Iterable[tuple[Cell, Definition]], fresh: Iterable[Cell] = ()) -> None:
        self._live: dict[Cell, Definition] = {}
        self._fresh = set(fresh)
        # How many cells each definition has, so that no question costs more for a larger array.
        self._in_groups: dict[Cell, dict[tuple[Definition, bool], int]] = defaultdict(dict)
        self._in_all: dict[Definition, int] = {}
        for cell, definition in definitions:
            self._live[cell] = definition
            self._count(cell, 1)

    def _count(self, cell: Cell, change: int) -> None:
        definition = self._live[cell]
        group = self._in_groups[group_of(cell, self._focus.granularity)]
        _add(group, (definition, cell in self._fresh), change)
        _add(self._in_all, definition, change)

    def live(self) -> Iterable[Definition]:
        return self._in_all.keys()

    @property
    def state(self) -> State:
        return frozenset(self._live.items()), frozenset(item for item in self._queues.items() if item[1])

    def reaching(self, cell: Cell, *, earlier: bool = False) -> set[Definition]:
        """The live definitions in a cell's group, or only those of earlier firings."""
        group = self._in_groups.get(group_of(cell, self._focus.granularity), ())
        return {definition for definition, is_fresh in group if not (earlier and is_fresh)}

    def head(self, firing: Firing) -> frozenset[Origin]:
        """The origins of what a firing takes."""
        queue = self._queues.get(firing.taken.port.queue) if firing.taken and not firing.input else None
        return queue[0][1] if queue else frozenset()

    def take(self, firing: Firing) -> None:
        if firing.taken and not firing.input and (queue := firing.taken.port.queue) in self._queues:
            self._queues[queue] = self._queues[queue][1:]

    def through(self, facts: Iterable[Hashable]) -> Iterator[Hashable]:
        """Yield each fact of a firing, and then carry it out."""
        if self._fresh:
            self._fill(self._live.items())
        self._found = {}
        for fact in facts:
            yield fact
            if isinstance(fact, Read):
                if isinstance(fact.cell, Cell):
                    self._found[fact.cell, fact.epoch] = self.reaching(fact.cell)
            elif isinstance(fact, Wrote):
                self._write(fact)
            elif isinstance(fact, Queued):
                self._append(fact.port, self._origins(fact))
            elif isinstance(fact, Renumbered):
                self._renumber(fact)
            elif isinstance(fact, Moved):
                self._move(fact)
            elif isinstance(fact, Erased):
                kept = (item for item in self._live.items() if item[0].owner is not fact.instance)
                self._fill(list(kept), self._fresh)
                self._queues = {q: each for q, each in self._queues.items() if q.owner is not fact.instance}

    def _write(self, fact: Wrote) -> None:
        if fact.cell in self._live:
            self._count(fact.cell, -1)
            del self._live[fact.cell]
        if fact.site and self._focus.definition(fact):
            self._live[fact.cell] = Definition(fact.instance, fact.site, fact.cell.holder)
            self._fresh.add(fact.cell)
            self._count(fact.cell, 1)

    def _renumber(self, fact: Renumbered) -> None:
        numbers = {old: new for new, old in enumerate((0, *fact.survivors))}
        kept = [
            (cell._replace(pointer=numbers[cell.pointer]) if cell.owner is fact.instance else cell, each)
            for cell, each in self._live.items()
            if cell.owner is not fact.instance or cell.pointer in numbers
        ]
        # A heap is renumbered as its instance's block ends, so none of it is read again in this firing.
        self._fill(kept, self._fresh)

    def _origins(self, fact: Queued) -> frozenset[Origin]:
        if fact.output is None or not self._focus.queue(fact.port.queue):
            return frozenset()
        origins = [Origin(fact.output)]
        for number, sources in enumerate(fact.sources):
            flowing = (each for source in sources for each in self._found.get(source, ()))
            origins += [Origin(fact.output, number), *(Origin(fact.output, number, *d[1:]) for d in flowing)]
        return frozenset(filter(self._focus.origin, origins))

    def _append(self, port: Port, origins: frozenset[Origin]) -> None:
        if self._focus.queue(port.queue):
            self._queues[port.queue] = (*self._queues.get(port.queue, ()), (port, origins))

    def _move(self, fact: Moved) -> None:
        queue = self._queues.pop(fact.source.queue, ())
        self._queues[fact.source.queue] = tuple(entry for entry in queue if entry[0] is not fact.source)
        for port, origins in queue:
            if fact.target and port is fact.source:
                self._append(fact.target, origins)
