"""What instrumented code calls to record the facts of one firing."""

from bisect import bisect_right
from collections.abc import Callable, Hashable
from typing import Any

from estelle.analysis.regions import Site
from estelle.model.code import Expression, Output, Variable
from estelle.model.machines import Transition
from estelle.model.types import Type
from estelle.runtime import predicates
from estelle.runtime.facts import UNSEEN, Cell, Judged, Queued, Read, Wrote
from estelle.runtime.instances import Instance, Value
from estelle.runtime.pascal import Failure, Memory
from estelle.runtime.run import Cells, Execution, Journal
from estelle.runtime.variants import VariantRecord

Source = tuple[Cell, int]
Operand = tuple[Callable[[], Any], bool]
"""Gives its value, and whether it is harmless to ask for that when Pascal would not."""


def observer_of(run: Execution) -> Observer:
    if run.journal.observer is None:
        run.journal.observer = Observer(run.journal)
    return run.journal.observer


class Watched:
    """Memory as one site uses it. What the site writes is computed from the sources after `base`."""

    def __init__(self, run: Execution, memory: Memory, site: Site | None, base: int) -> None:
        self.instance, self.memory, self.site, self.base = run.instance, memory, site, base
        self._observer = observer_of(run)

    def __getitem__(self, offset: int) -> Value:
        self._observer.read(self, offset)
        return self.memory[offset]

    def __setitem__(self, offset: int, value: Value) -> None:
        self._observer.write(self, offset)
        self.memory[offset] = value


def unwatched(memory: Memory) -> Memory:
    return memory.memory if isinstance(memory, Watched) else memory


class Observer:
    """Records a firing's facts, each only once between two writes, so that loops stay short."""

    def __init__(self, journal: Journal) -> None:
        self.sources: list[Source] = []
        """The cells that the statements under way have read, directly or by way of local variables."""
        self._journal = journal
        self._recent: set[Hashable] = set()
        self._is_peeking = False
        self._guard: Transition | None = None
        self._undecided: list[tuple[int, Read]] = []
        self._writers: dict[Cell, Wrote] = {}
        self._epoch = 0
        # Lists are known by their identity, so each entry keeps its list alive.
        self._heap: dict[int, tuple[Memory, Instance, Type, int]] = {}
        self._parameters: dict[int, tuple[Memory, Variable]] = {}
        self._locals: dict[tuple[int, int], tuple[Memory, frozenset[Source]]] = {}

    def note(self, fact: Hashable) -> None:
        if fact not in self._recent and not self._is_peeking:
            self._recent.add(fact)
            self._journal.facts.append(fact)

    def change(self, *facts: Hashable) -> None:
        """Note facts that change memory, after which earlier facts may be noted again."""
        if facts and not self._is_peeking:
            self._journal.facts += facts
            self._recent.clear()

    # Predicates.

    def judge(self, run: Execution, predicate: Expression, operands: list[Operand]) -> bool:
        symbols: list[str] = []

        def look(is_needed: bool) -> str:
            value, is_harmless = operands[len(symbols)]
            symbols.append(
                predicates.symbol(value()) if is_needed else self._peek(value) if is_harmless else UNSEEN
            )
            return symbols[-1]

        truth = predicates.evaluate(predicate, look)
        self.note(Judged(run.instance, predicate, "".join(symbols)))
        return truth

    def _peek(self, value: Callable[[], Any]) -> str:
        before = self._is_peeking, self._journal.statements, len(self.sources)
        self._is_peeking = True
        try:
            return predicates.symbol(value())
        except Failure:
            return UNSEEN
        finally:
            self._is_peeking, self._journal.statements = before[:2]
            del self.sources[before[2] :]

    # Data.

    def receive(self, parameters: list[Variable], memories: list[Memory]) -> None:
        self._parameters |= {id(m): (m, p) for p, m in zip(parameters, memories, strict=True)}

    def follow(self, run: Execution, pointer: int, node: Expression, target: Type) -> Memory:
        cells = run.heap.follow(pointer, node)
        self._heap[id(cells)] = cells, run.instance, target, pointer
        return cells

    def _locate(self, memory: Memory, offset: int) -> tuple[Cell | None, Memory, int]:
        while isinstance(memory, VariantRecord):
            offset += memory.offset
            memory = memory.memory
        if isinstance(memory, Cells):
            owner = memory.places[offset].owner
            assert owner
            variables = owner.body.variables
            variable = variables[bisect_right(variables, offset, key=lambda each: each.offset) - 1]
            return Cell(owner, variable, offset - variable.offset), memory, offset
        if id(memory) in self._heap:
            _, owner, target, pointer = self._heap[id(memory)]
            return Cell(owner, target, offset, pointer), memory, offset
        return None, memory, offset

    def read(self, watched: Watched, offset: int) -> None:
        cell, memory, offset = self._locate(watched.memory, offset)
        if cell:
            self.sources.append((cell, self._epoch))
            self._use(watched, cell)
        elif (id(memory), offset) in self._locals:
            self.sources += self._locals[id(memory), offset][1]
        elif id(memory) in self._parameters:
            self._use(watched, self._parameters[id(memory)][1])

    def _use(self, watched: Watched, cell: Cell | Variable) -> None:
        site = self._guard or watched.site
        if site and not self._is_peeking:
            read = Read(watched.instance, site, None, cell, self._epoch)
            if self._guard or isinstance(site, Expression):
                self._undecided.append((len(self._journal.facts), read))
            else:
                self.note(read)

    def write(self, watched: Watched, offset: int) -> None:
        cell, memory, offset = self._locate(watched.memory, offset)
        if cell is None:
            self._locals[id(memory), offset] = memory, frozenset(self.sources[watched.base :])
        elif not self._guard and self._writers.get(cell) != (
            fact := Wrote(watched.instance, watched.site, cell)
        ):
            self._writers[cell] = fact
            self._epoch += 1
            self.change(fact)

    def passed(self, base: int, cells: list[Value]) -> list[Value]:
        """Let a value parameter carry the sources of its argument."""
        entry = cells, frozenset(self.sources[base:])
        self._locals |= {(id(cells), offset): entry for offset in range(len(cells))}
        return cells

    def decide(self, site: Site, test: Callable[[], object]) -> bool:
        """Evaluate a predicate, and note its reads with the outcome, each where it took place."""
        if self._guard and site is not self._guard:
            return bool(test())
        first = len(self._undecided)
        truth = bool(test())
        facts, reads = self._journal.facts, self._undecided[first:]
        del self._undecided[first:]
        is_stale = any(read.epoch != self._epoch for _, read in reads)
        for position, read in reversed(reads) if is_stale else reads:
            if is_stale:
                facts.insert(position, read._replace(outcome=truth))
            else:
                self.note(read._replace(outcome=truth))
        return truth

    def guard(self, transition: Transition, test: Callable[[], object]) -> bool:
        """All that a guard reads is its own use, even inside the functions that it calls."""
        self._guard = transition
        truth = self.decide(transition, test)
        self._guard = None
        return truth

    # Interactions.

    def output(
        self, run: Execution, node: Output, port: Any, arguments: list[Callable[[], tuple[Value, ...]]]
    ) -> None:
        cells: tuple[Value, ...] = ()
        sources = []
        for argument in arguments:
            base = len(self.sources)
            cells += argument()
            sources.append(frozenset(self.sources[base:]))
        run.output(port, node.interaction, cells)
        if receiver := self._journal.outputs[-1].receiver:
            self._journal.facts.append(Queued(receiver, node, tuple(sources)))

    def restructured(self, run: Execution) -> None:
        self.change(*run.store.upheavals)
        run.store.upheavals.clear()
        self._writers.clear()
