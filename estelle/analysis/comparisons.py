"""Which inputs are listed, solved for or sampled; and for the last, the values that are worth trying."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations
from typing import Any

from estelle.analysis.reach import reachable
from estelle.model import code
from estelle.model.code import RELATIONS, Expression, Node, Storage, Variable
from estelle.model.machines import Transition
from estelle.model.types import Array, Ordinal, SetType, Type

MAX_EXHAUSTIVE_VALUES = 8
_MAX_SOLVED_MEMBERS = 256


def all_values(scalar: Type) -> list[Any] | None:
    """Every value of the scalar, or None if it has too many to list."""
    match scalar:
        case Ordinal(values=values) if len(values) <= MAX_EXHAUSTIVE_VALUES:
            return list(values)
        case SetType(member=Ordinal(values=members)) if len(members) < MAX_EXHAUSTIVE_VALUES.bit_length():
            return [
                frozenset(some) for size in range(len(members) + 1) for some in combinations(members, size)
            ]
    return None


def is_solvable(scalar: Type) -> bool:
    """Reals and sets with a large base can only be sampled."""
    if isinstance(scalar, SetType):
        return scalar.member is None or len(scalar.member.values) <= _MAX_SOLVED_MEMBERS
    return isinstance(scalar, Ordinal)


class _Flows:
    """What each variable may stand for, through `with`, arguments and assignment to a whole variable."""

    def __init__(self, transition: Transition, nodes: list[Node]) -> None:
        assert transition.when
        fields = transition.when.interaction.parameters.fields
        self._offsets = {v: field.offset for v, field in zip(transition.when.parameters, fields, strict=True)}
        self._chosen = transition.choices
        self._sources: dict[Variable, list[Expression]] = defaultdict(list)
        for node in nodes:
            match node:
                case (
                    code.With(alias=variable, record=source)
                    | code.Assign(target=code.Name(variable=variable), value=source)
                ):
                    self._sources[variable].append(source)
                case code.Call(routine=routine, arguments=arguments):
                    for formal, argument in zip(routine.parameters, arguments, strict=True):
                        if isinstance(formal, Variable):
                            self._sources[formal].append(argument)

    def input_offsets(self, node: Expression, visited: set[Variable]) -> set[int]:
        """Where in the input the expression's value may start."""
        match node:
            case code.Name(variable=variable) if variable in self._offsets:
                return {self._offsets[variable]}
            case code.Name(variable=variable) if variable not in visited:
                visited.add(variable)
                return set().union(*(self.input_offsets(s, visited) for s in self._sources[variable]))
            case code.FieldOf(record=record, field=field):
                return {start + field.offset for start in self.input_offsets(record, visited)}
            case code.Element(array=array, index=index):
                assert isinstance(array.type, Array)
                low, indices = array.type.index.low, array.type.index.values
                fixed = [index.value] if isinstance(index, code.Constant) else indices
                starts = self.input_offsets(array, visited)
                return {s + (i - low) * node.type.size for s in starts for i in fixed if isinstance(i, int)}
        return set()

    def known_values(self, node: Expression, visited: set[Variable]) -> Iterator[Expression]:
        """Expressions for the node's value that can be evaluated before the transition fires."""
        if isinstance(node, code.SetOf):
            for member in node.members:
                for bound in member.parts():
                    assert isinstance(bound, Expression)
                    yield from self.known_values(bound, visited)
        elif all(map(self._is_known, node.walk())):
            yield node
        elif isinstance(node, code.Name) and node.variable not in visited:
            visited.add(node.variable)
            for source in self._sources[node.variable]:
                yield from self.known_values(source, visited)

    def _is_known(self, node: Node) -> bool:
        if isinstance(node, code.Name):
            return node.variable.storage is Storage.MODULE or node.variable in self._chosen
        return True


def comparisons(transition: Transition) -> Iterator[tuple[set[int], Expression]]:
    """If its input is sampled: offsets of cells in that, with an expression that they are compared with."""
    cells = transition.when.interaction.parameters.cells() if transition.when else ()
    if all(is_solvable(scalar) for _, scalar in cells):
        return
    nodes = list(reachable([transition]))
    flows = _Flows(transition, nodes)
    pairs: list[tuple[Expression, Expression]] = []
    for node in nodes:
        if isinstance(node, code.Binary) and node.operator in RELATIONS:
            pairs += [(node.left, node.right), (node.right, node.left)]
        elif isinstance(node, code.Case):
            pairs += [(node.selector, label) for arm in node.arms for label in arm.labels]
    for subject, other in pairs:
        if offsets := flows.input_offsets(subject, set()):
            for known in flows.known_values(other, set()):
                yield offsets, known
