"""Dead values: the cells that are certain, in a control state, to be written before they are next read.

Each transition is summed up by the cells that it may read before writing them, must write and may write.
Liveness then flows backward through the body's state machine. Copying is a read, and so is anything that is
not understood. Sets of an instance's cells are bit masks.
"""

from collections.abc import Iterable, Iterator
from functools import reduce
from operator import or_
from typing import NamedTuple

from estelle.analysis.comparisons import comparisons, is_sampled
from estelle.analysis.reach import holds_instances, own_code, reachable_from
from estelle.model import code
from estelle.model.code import Block, Expression, Node, Routine, Storage, Variable
from estelle.model.machines import Body, Transition
from estelle.model.types import Array, Record, Type

CellSet = int
_MAX_CALL_DEPTH = 30


class Access(NamedTuple):
    reads: CellSet = 0
    """What may be read while it still has the value from before."""
    surely_writes: CellSet = 0
    may_write: CellSet = 0

    def then(self, later: "Access") -> "Access":
        reads = self.reads | later.reads & ~self.surely_writes
        return Access(reads, self.surely_writes | later.surely_writes, self.may_write | later.may_write)

    def or_else(self, other: "Access") -> "Access":
        writes = self.surely_writes & other.surely_writes
        return Access(self.reads | other.reads, writes, self.may_write | other.may_write)

    def perhaps(self) -> "Access":
        return self._replace(surely_writes=0)

    def in_clause(self) -> "Access":
        """A clause fails if it changes a variable, so its writes look at the old value."""
        return Access(self.reads | self.may_write)


class Region(NamedTuple):
    """Where a designator may lie among the instance's cells."""

    starts: CellSet = 0
    variants: CellSet = 0
    """The variant records around it. Writing a field looks at their tags, and may clear other fields."""

    def cells(self, kind: Type) -> CellSet:
        return self.starts * ((1 << kind.size) - 1) if self.starts else 0

    def writing(self, kind: Type) -> Access:
        cells = self.cells(kind)
        return Access(self.variants, cells if self.starts.bit_count() == 1 else 0, cells | self.variants)


Aliases = dict[Variable, Region]
"""What the `var` parameters and `with` records in scope stand for."""


def _in_turn(accesses: Iterable[Access]) -> Access:
    return reduce(Access.then, accesses, Access())


def _cells_of(variable: Variable) -> CellSet:
    return Region(1 << variable.offset).cells(variable.type)


def _repeated(cells: CellSet, stride: int, count: int) -> CellSet:
    """The set and its shifts by each multiple of the stride below `count`."""
    if count == 1:
        return cells
    half = _repeated(cells, stride, (count + 1) // 2)
    return half | half << stride * (count // 2)


class _Accesses:
    """Follows each call with its own `var` arguments."""

    def __init__(self) -> None:
        self._calls: dict[object, Access] = {}
        self._active: list[Routine] = []

    def transition(self, transition: Transition) -> Access:
        clauses = own_code(transition)[:-1]
        # Inputs are sampled by values that the block compares them with, as those are before it runs.
        clauses += [other for _, other in comparisons(transition)] if is_sampled(transition) else []
        return self._all(clauses, {}).in_clause().then(self._block(transition.block, {}))

    def _block(self, block: Block, aliases: Aliases) -> Access:
        access = self._of(block.statement, aliases)
        may_jump = any(isinstance(node, code.Goto) for node in reachable_from([block.statement]))
        return access.perhaps() if may_jump else access

    def _all(self, nodes: Iterable[Node | None], aliases: Aliases) -> Access:
        """Any of the nodes, in any order."""
        return _in_turn(self._of(node, aliases).perhaps() for node in nodes)

    def _of(self, node: Node | None, aliases: Aliases) -> Access:
        match node:
            case None:
                return Access()
            case code.Statement():
                return self._statement(node, aliases)
            case code.Name() | code.Element() | code.FieldOf():
                region, finding = self._locate(node, aliases)
                return finding.then(Access(region.cells(node.type)))
            case code.Call():
                return self._call(node, aliases)
            case code.RoutineName():
                return self._unknown(node.routine, aliases)
            case code.RequiredCall(name="new", arguments=[pointer]):
                return self._write(pointer, aliases)
            case code.RequiredCall(name="pack" | "unpack" | "write" | "writeln"):
                changed = {"pack": node.arguments[2:], "unpack": node.arguments[1:2]}.get(node.name, [])
                writes = _in_turn(self._write(target, aliases) for target in changed)
                reads = self._all(node.arguments, aliases)
                return reads.then(reads.in_clause()).then(writes.perhaps())
        return self._all(node.parts(), aliases)

    def _statement(self, node: code.Statement, aliases: Aliases) -> Access:
        def each(*parts: Node | None) -> Iterator[Access]:
            return (self._of(part, aliases) for part in parts)

        match node:
            case code.Compound() | code.Invoke():
                return _in_turn(each(*node.parts()))
            case code.Assign(target=target, value=value):
                return self._all([value], aliases).then(self._write(target, aliases))
            case code.If() | code.ForOne():
                branches = reduce(Access.or_else, each(*_branches(node)))
                return self._all([node.condition], aliases).then(branches)
            case code.Case(selector=selector, arms=arms, otherwise=otherwise):
                # With no match and no `otherwise` the step fails, so there is no way past the arms.
                ways = [*each(*(arm.statement for arm in arms), *filter(None, [otherwise]))] or [Access()]
                return self._all([selector], aliases).then(reduce(Access.or_else, ways))
            case code.Repeat(statements=statements, condition=condition):
                return _in_turn(each(*statements)).then(self._all([condition], aliases))
            case code.For(control=control, first=first, last=last, statement=statement):
                counting = self._all([first, last], aliases).then(self._write(control, aliases))
                return counting.then(self._all([statement], aliases))
            case code.With(alias=alias, record=record, statement=statement):
                region, finding = self._locate(record, aliases)
                return finding.then(self._of(statement, aliases | {alias: region}))
        return self._all(node.parts(), aliases)

    def _write(self, target: Expression, aliases: Aliases) -> Access:
        region, finding = self._locate(target, aliases)
        return finding.then(region.writing(target.type))

    def _locate(self, node: Expression, aliases: Aliases) -> tuple[Region, Access]:
        """The designator's region, and what it takes to find it."""
        match node:
            case code.Name(variable=variable):
                is_own = variable.storage is Storage.MODULE
                return Region(1 << variable.offset) if is_own else aliases.get(variable, Region()), Access()
            case code.Element(array=array, index=index):
                (starts, variants), finding = self._locate(array, aliases)
                assert isinstance(array.type, Array)
                indices, stride = array.type.index.values, node.type.size
                if (
                    isinstance(index, code.Constant)
                    and isinstance(index.value, int)
                    and index.value in indices
                ):
                    starts <<= indices.index(index.value) * stride
                else:
                    starts = _repeated(starts, stride, len(indices))
                return Region(starts, variants), finding.then(self._all([index], aliases))
            case code.FieldOf(record=record, field=field):
                region, finding = self._locate(record, aliases)
                assert isinstance(record.type, Record)
                variants = region.cells(record.type) if record.type.variant_parts else 0
                return Region(region.starts << field.offset, region.variants | variants), finding
        return Region(), self._all([node], aliases)

    def _call(self, call: code.Call, aliases: Aliases) -> Access:
        routine, passing, inner = call.routine, Access(), dict(aliases)
        for argument, formal in zip(call.arguments, routine.parameters, strict=True):
            if isinstance(formal, Variable) and formal.storage is Storage.REFERENCE:
                inner[formal], finding = self._locate(argument, aliases)
            else:
                finding = self._all([argument], aliases)
            passing = passing.then(finding)
        if routine.block is None or routine in self._active or len(self._active) > _MAX_CALL_DEPTH:
            return passing.then(self._unknown(routine, aliases)).then(self._unknown(routine, inner))
        key = (routine, frozenset(item for item in inner.items() if item[1].starts))
        if key not in self._calls:
            self._active.append(routine)
            self._calls[key] = self._block(routine.block, inner)
            self._active.pop()
        return passing.then(self._calls[key])

    @staticmethod
    def _unknown(routine: Routine, aliases: Aliases) -> Access:
        """A call that is not followed may do anything to whatever it can name."""
        nodes = reachable_from([routine.block.statement] if routine.block else [])
        named = {node.variable for node in nodes if isinstance(node, code.Name)}
        cells = reduce(or_, (_cells_of(v) for v in named if v.storage is Storage.MODULE), 0)
        for variable, region in aliases.items():
            if variable in named or variable in routine.parameters:
                cells |= region.cells(variable.type) | region.variants
        return Access(cells, 0, cells)


def _branches(node: code.If | code.ForOne) -> tuple[Node, Node | None]:
    return node.then if isinstance(node, code.If) else node.statement, node.otherwise


def stale_cells(body: Body) -> dict[Transition | None, list[list[int]]]:
    """For each transition, and None for initialisation, the cells to clear in each state that it can end in.

    A transition that never has any is left out.
    """
    states, analysis = range(max(1, len(body.states))), _Accesses()
    accesses = {transition: analysis.transition(transition) for transition in body.transitions}
    live = _live_cells(body, accesses)
    everything = reduce(or_, map(_cells_of, body.variables), 0)
    stale: dict[Transition | None, list[list[int]]] = {None: [_members(everything & ~each) for each in live]}
    for transition, access in accesses.items():
        by_target = [0] * len(states)
        for source, target in _moves(transition, states):
            by_target[target] |= (live[source] | access.may_write) & ~live[target]
        if any(by_target):
            stale[transition] = list(map(_members, by_target))
    return stale


def _live_cells(body: Body, accesses: dict[Transition, Access]) -> list[CellSet]:
    # The parent may read exported variables at any time, and `release` looks at every module variable.
    always = (v for v in body.variables if v in body.header.exports or holds_instances(v.type))
    live = [reduce(or_, map(_cells_of, always), 0)] * max(1, len(body.states))
    while True:
        before = list(live)
        for transition, access in reversed(accesses.items()):
            for source, target in _moves(transition, range(len(live))):
                live[source] |= access.then(Access(live[target])).reads
        if live == before:
            return live


def _moves(transition: Transition, states: range) -> Iterator[tuple[int, int]]:
    for source in states if transition.sources is None else transition.sources:
        yield source, source if transition.target is None else transition.target


def _members(cells: CellSet) -> list[int]:
    return [offset for offset, bit in enumerate(reversed(f"{cells:b}")) if bit == "1"]
