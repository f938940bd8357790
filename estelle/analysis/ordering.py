"""`all` statements whose result may depend on the order of their turns, which ISO 9074 leaves open.

Turns commute if each variable that they write is used in one of these ways only:

    a[i] := b[i] + a[i]         each turn has a part of its own
    n := n + a[i]               it accumulates, by one operator
    found := true               it is only ever set to one constant
    t := a[i]; b[i] := t        each turn sets it first, and nothing else reads it
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from typing import NamedTuple

from estelle.analysis.reach import called, reachable, reachable_from
from estelle.model import code
from estelle.model.code import Expression, Node, Storage, Variable
from estelle.model.machines import Model, PointType
from estelle.model.types import Ordinal, innermost

_ACCUMULATING = {"+": "+", "-": "+", "*": "*", "and": "and", "or": "or"}


class _Access(NamedTuple):
    holder: object
    """A variable, a point, or the type of what a pointer leads to."""
    way: Hashable
    """Accesses commute if all of a holder's have one way, and that is not None."""
    writes: bool


class _Loop:
    def __init__(self, loop: code.All, shared_channels: set[object]) -> None:
        self._loop, self._shared_channels = loop, shared_channels
        self.nodes = list(reachable_from([loop.statement]))
        self._meanings: dict[Variable, list[Expression]] = defaultdict(list)
        """What each `with` alias and parameter stands for."""
        for node in self.nodes:
            if isinstance(node, code.With):
                self._meanings[node.alias].append(node.record)
            elif isinstance(node, code.Call):
                for formal, argument in zip(node.routine.parameters, node.arguments, strict=True):
                    if isinstance(formal, Variable):
                        self._meanings[formal].append(argument)
        self._assigned = {
            node.target.variable
            for node in self.nodes
            if isinstance(node, code.Assign) and isinstance(node.target, code.Name)
        }

    def conflicts(self) -> set[object]:
        """What one turn may write and another read or write."""
        if any(isinstance(node, code.Goto) for node in self._loop.walk()):
            return {self._loop}
        private = {each for routine in called(self.nodes) for each in routine.own_variables}
        private |= {node.control.variable for node in self.nodes if isinstance(node, code.For)}
        ways, written = defaultdict[object, set[Hashable]](set), set[object]()
        blocks = (routine.block.statement for routine in called(self.nodes) if routine.block)
        for root in (self._loop.statement, *blocks):
            for holder, way, writes in self._accesses(root):
                ways[holder].add(way)
                written |= {holder} if writes else set()
        return {holder for holder in written - private if len(ways[holder]) > 1 or None in ways[holder]}

    def _accesses(self, node: Node) -> Iterator[_Access]:
        match node:
            case code.Assign(target=target, value=code.Binary(left=left, right=right) as value) if (
                value.operator in _ACCUMULATING and _is_same_name(target, left)
            ):
                yield from self._designated(target, True, _ACCUMULATING[value.operator])
                yield from self._accesses(right)
            case code.Assign(target=code.Name() as target, value=code.Constant(value=constant)):
                yield from self._designated(target, True, ("=", constant))
            case code.Output(point=point) | code.Attach(inner=point) | code.Detach(target=point):
                # Interactions that can meet in one queue have an order.
                is_shared = getattr(point.type, "channel", None) in self._shared_channels
                yield from (
                    each._replace(way=None) if is_shared else each for each in self._designated(point, True)
                )
                yield from (
                    each for part in node.parts() if part is not point for each in self._accesses(part)
                )
            case code.With():
                yield from self._accesses(node.statement)
            case _ if isinstance(node, code.DESIGNATORS):
                yield from self._designated(node, False)
            case _:
                changed = _changed_by(node)
                for part in node.parts():
                    yield from self._designated(part, True) if part in changed else self._accesses(part)

    def _designated(self, node: Node, writes: bool, way: Hashable = None) -> Iterator[_Access]:
        for holder, selectors in self._paths(node, set()):
            turns = [self._turn_variable(each, set()) for each in selectors]
            is_own = all(variable in turns for variable in self._loop.variables)
            yield _Access(holder, tuple(map(turns.index, self._loop.variables)) if is_own else way, writes)
            yield from (each for selector in selectors if selector for each in self._accesses(selector))

    def _paths(self, node: Node, seen: set[Variable]) -> list[tuple[object, list[Expression | None]]]:
        """What a designator may be a part of, each with the indices on the way there."""
        match node:
            case code.Name(variable=variable) if (
                variable.storage is Storage.REFERENCE and variable in self._meanings
            ):
                meanings = [] if variable in seen else self._meanings[variable]
                return [path for each in meanings for path in self._paths(each, seen | {variable})]
            case code.Name():
                return [(node.variable, [])]
            case code.Element():
                return [(holder, [*way, node.index]) for holder, way in self._paths(node.array, seen)]
            case code.FieldOf():
                return [(holder, [*way, None]) for holder, way in self._paths(node.record, seen)]
            case (
                code.Exported(owner=owner, variable=part)
                | code.PointName(owner=Expression() as owner, point=part)
            ):
                return [(part, [owner, *way]) for _, way in self._paths(owner, seen)]
            case code.PointName():
                return [(node.point, [])]
            case code.Dereference():
                return [(node.type, [node.pointer])]
        return []

    def _turn_variable(self, node: Expression | None, seen: set[Variable]) -> Variable | None:
        """The loop's variable that an index surely equals, perhaps through parameters."""
        if not isinstance(node, code.Name) or node.variable in seen | self._assigned:
            return None
        if node.variable in self._loop.variables:
            return node.variable
        found = {
            self._turn_variable(each, seen | {node.variable})
            for each in self._meanings.get(node.variable, ())
        }
        return found.pop() if len(found) == 1 else None

    def set_first(self) -> Iterator[Variable]:
        """The variables that each turn sets before it reads them."""
        statement, earlier = self._loop.statement, list[Node]()
        for each in statement.statements if isinstance(statement, code.Compound) else [statement]:
            target = each.target if isinstance(each, code.Assign | code.Init) else None
            earlier += (part for part in each.parts() if part is not target)
            if isinstance(target, code.Name) and target.variable not in _uses(list(reachable_from(earlier))):
                yield target.variable


def _is_same_name(one: Expression, other: Expression) -> bool:
    return isinstance(one, code.Name) and isinstance(other, code.Name) and one.variable is other.variable


def _changed_by(node: Node) -> list[Expression]:
    match node:
        case code.Release(target=code.Name(variable=Variable(storage=Storage.LOCAL))):
            return []
        case code.Assign() | code.Init() | code.Release():
            return [node.target]
        case code.RequiredCall(name="new" | "dispose" | "pack" | "unpack"):
            return node.arguments
        case code.Call(routine=code.Routine(block=None) as routine):
            pairs = zip(node.arguments, routine.parameters, strict=True)
            return [argument for argument, formal in pairs if formal in routine.var_parameters]
    return []


def _uses(nodes: list[Node]) -> Counter[Variable]:
    return Counter(node.variable for node in nodes if isinstance(node, code.Name))


def order_dependent_loops(model: Model) -> list[code.All]:
    nodes = list(reachable(model.all_transitions))
    kinds = (innermost(point.type) for body in model.bodies for point in body.points)
    shared: set[object] = {
        kind.channel for kind in kinds if isinstance(kind, PointType) and kind.common_queue
    }
    loops = [node for node in nodes if isinstance(node, code.All) and _has_several_turns(node)]
    everywhere, found = _uses(nodes if loops else []), []
    for node in loops:
        loop = _Loop(node, shared)
        inside = _uses(loop.nodes)
        if loop.conflicts() - {each for each in loop.set_first() if inside[each] == everywhere[each]}:
            found.append(node)
    return found


def _has_several_turns(loop: code.All) -> bool:
    return any(not isinstance(each.type, Ordinal) or len(each.type.values) > 1 for each in loop.variables)
