"""The monitor that the data-flow and rule-interaction criteria share."""

from abc import abstractmethod
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from estelle.analysis.code_names import CodeName, slug
from estelle.analysis.regions import Holder, Site
from estelle.analysis.summaries import Use
from estelle.model.code import Expression
from estelle.model.machines import Body, Transition
from estelle.model.types import Type
from estelle.runtime.facts import Began, Cell, Queued, Read, Turn, Went, Wrote
from estelle.runtime.instances import Place
from estelle.runtime.start import Start
from estelle.runtime.steps import Firing, Step
from estelle.space.exploration import Graph
from fcce_generators.covering.requirements import Requirement
from fcce_generators.criteria.dataflow import granularity as regions
from fcce_generators.criteria.dataflow.associations import Associations, associations_of
from fcce_generators.criteria.dataflow.tracking import START, Focus, Origin, Tracker, in_order
from fcce_generators.criteria.textual import Keys, Sight, Textual
from fcce_generators.options import Granularity, Options

_USUAL_CELLS = 32


class Part(NamedTuple):
    cells: frozenset[Cell] = frozenset()
    """Cells that are always written together. On the heap, those of every variable of the type."""
    groups: frozenset[Cell] = frozenset()
    """The groups that those cells belong to at the chosen granularity."""
    queue: Place | None = None


class Taken(NamedTuple):
    """A firing, unless this is the start, and the origins of the interaction that it took."""

    firing: Firing | None
    origins: frozenset[Origin]


def outcomes(use: Use) -> list[bool | None]:
    return [True, False] if use.decides else [None]


def is_guard(site: Site, outcome: bool | None) -> bool:
    return isinstance(site, Transition) and outcome is not None


class DataFlow(Textual):
    """A subclass says what each fact covers. Only what it puts in `defined` and `origins` is tracked."""

    has_memory = True

    def __init__(self, graph: Graph, options: Options) -> None:
        self.defined: set[tuple[Site, Holder]] = set()
        self.origins: set[Origin] = set()
        super().__init__(graph, options)

    @property
    def granularity(self) -> Granularity:
        return self.options.granularity

    @cached_property
    def associations(self) -> Associations:
        return associations_of(self.graph.space.program.specification)

    @abstractmethod
    def shown_by(self, fact: Hashable, tracker: Tracker, taken: Taken) -> Iterable[Sight]: ...

    def doubts(self, number: int) -> list[str]:
        """Clearing a dead pointer frees what it led to, and so ends definitions early."""
        clears = "dead-values" in self.graph.space.program.settings.reductions
        on_heap = clears and any(isinstance(holder, Type) for _, holder in self.defined)
        return super().doubts(number) + (["with dead pointers cleared"] if on_heap else [])

    # Wording.

    def definition(self, site: Site, holder: Holder, body: Body) -> CodeName:
        self.defined.add((site, holder))
        name, variable = self.sites.seen_from(site, body), regions.spell(holder)
        return CodeName(
            f"{variable if variable.isidentifier() else '^' + slug(variable)}@{name.id}",
            f"{variable}, as set by {name.text},",
            name.line,
        )

    def use(self, site: Site, outcome: bool | None) -> CodeName:
        name = self.sites[site]
        if isinstance(site, Transition):
            part = "the guard" if is_guard(site, outcome) else "a clause"
            line = site.clauses.get("provided" if is_guard(site, outcome) else "", site.span).line
            name = CodeName(name.id, f"{part} of {name.text}", line)
        if outcome is None:
            return name._replace(text=f"is used by {name.text}")
        assert isinstance(site, Transition | Expression)
        word = str(outcome).lower()
        return CodeName(f"{name.id}:{word}", f"is read by {name.text}, which is {word}", name.line)

    @staticmethod
    def requirement(kind: str, owner: str, *names: CodeName) -> Requirement:
        return Requirement(
            f"{kind}:{owner}:{':'.join(name.id for name in names)}",
            f"{owner}: {' '.join(name.text for name in names)}",
            tuple(dict.fromkeys(name.line for name in names)),
        )

    # The monitor.

    def tracker(self, state: Hashable) -> Tracker:
        cells, _, queue = self.part or Part()

        def follows(fact: Wrote) -> bool:
            is_own = self.part is None or fact.cell._replace(pointer=0) in cells
            return is_own and (fact.site, fact.cell.holder) in self.defined

        def carries(origin: Origin) -> bool:
            return origin in self.origins and (self.part is None or bool(cells) == bool(origin.site))

        focus = Focus(
            self.granularity, follows, lambda place: bool(self.origins) and queue in (None, place), carries
        )
        return Tracker(state, focus)  # type: ignore[arg-type]

    def _sights(self, tracker: Tracker, facts: Iterable[Hashable], taken: Taken) -> list[Sight]:
        return [sight for fact in tracker.through(facts) for sight in self.shown_by(fact, tracker, taken)]

    def at_start(self, start: Start) -> Keys:
        tracker = self.tracker(START)
        sights = self._sights(tracker, start.journal.facts, Taken(None, frozenset()))
        return tracker.state, sights

    def in_step(self, state: Hashable, step: Step) -> Keys:
        tracker = self.tracker(state)
        firings = [Taken(firing, tracker.head(firing)) for firing in in_order(step)]
        for firing in step:
            tracker.take(firing)
        sights = [
            s for each in firings if each.firing for s in self._sights(tracker, each.firing.facts, each)
        ]
        return tracker.state, sights

    def in_probes(self, state: Hashable, probes: Step) -> Keys:
        tracker = self.tracker(state)
        return state, [
            s for each in probes for s in self._sights(tracker, each.facts, Taken(each, tracker.head(each)))
        ]

    def essence(self, firing: Firing) -> Firing | None:
        _, groups, queue = self.part or Part()
        taken = firing.taken if self.origins and not firing.input else None
        taken = taken._replace(cells=()) if taken and queue in (None, taken.port.queue) else None

        def matters(fact: Hashable) -> bool:
            if isinstance(fact, Queued):
                return queue in (None, fact.port.queue)
            if isinstance(fact, Began | Went):
                return self.sees_statements
            if self.part is None or not isinstance(fact, Read | Wrote):
                return True
            if not isinstance(fact.cell, Cell):
                return taken is not None
            return self._group(fact.cell) in groups

        facts = tuple(filter(matters, firing.facts))
        if taken is None and all(isinstance(fact, Turn) for fact in facts):
            return None
        return Firing(firing.instance, firing.transition, taken=taken, facts=facts)

    def parts(self) -> Iterator[Part]:
        space = self.graph.space
        firings = {id(firing): firing for step in space.steps for firing in step}.values()
        logs = [*(start.journal.facts for start, _ in space.starts), *(firing.facts for firing in firings)]
        parts = [Part(cells, frozenset(map(self._group, cells))) for cells in self._written_together(logs)]
        if not self.origins:
            yield from parts
            return
        bare = {origin.output for origin in self.origins if origin.site is None}
        carried = {(origin.output, origin.holder) for origin in self.origins}
        sent: dict[Place | None, set[Cell | None]] = defaultdict(set)
        for fact in (fact for log in logs for fact in log if isinstance(fact, Queued)):
            # Where links change, an interaction can move from one queue to another.
            found = sent[fact.port.queue if space.program.is_static else None]
            sources = (cell for argument in fact.sources for cell, _ in argument)
            found.update(self._group(cell) for cell in sources if (fact.output, cell.holder) in carried)
            if fact.output in bare:
                found.add(None)
        for queue, found in sent.items():
            if None in found:
                yield Part(queue=queue)
            yield from (part._replace(queue=queue) for part in parts if not found.isdisjoint(part.groups))

    def weight(self, parts: list[Part]) -> int:
        return 1 + sum(len(part.cells) for part in parts) // _USUAL_CELLS

    def _written_together(self, logs: list[Sequence[Hashable]]) -> list[frozenset[Cell]]:
        """Sets of cells that always share a definition, so that tracking a whole set adds no states."""
        last_writes: dict[Cell, dict[tuple[int, int], Site | None]] = defaultdict(dict)
        for number, log in enumerate(logs):
            for fact in log:
                if isinstance(fact, Wrote):
                    last_writes[fact.cell._replace(pointer=0)][number, fact.cell.pointer] = fact.site
        holders, classes = {holder for _, holder in self.defined}, defaultdict(list)
        for cell, writes in last_writes.items():
            if cell.holder in holders:
                classes[cell.owner, frozenset(writes.items())].append(cell)
        return list(map(frozenset, classes.values()))

    def _group(self, cell: Cell) -> Cell:
        return regions.group_of(cell._replace(pointer=0), self.granularity)
