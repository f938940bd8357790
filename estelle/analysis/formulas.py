"""A property's formula with its quantifiers written out, and what its predicates can read.

`forall i: 1..2 do p[i] = idle` becomes an `and` of two atoms. Each atom then reads very little, so that its
decision tree stays small, though the whole formula may read every instance.
"""

from collections.abc import Iterable, Iterator, Mapping
from itertools import product
from math import prod
from typing import NamedTuple

from estelle.analysis.reach import reachable_from
from estelle.model import code
from estelle.model.machines import Body, Header
from estelle.model.types import Ordinal
lazy from estelle.model import properties as nodes
lazy from estelle.model.properties import Property

_MOST_COPIES = 4096
"""Beyond so many, a quantified predicate stays one atom."""


class Atom(NamedTuple):
    """A predicate or an event, with the values of the quantified variables that it uses."""

    expression: code.Expression
    variables: tuple[code.Variable, ...]
    values: tuple[int, ...]

    @property
    def is_event(self) -> bool:
        return isinstance(self.expression, nodes.Event)


class Composite(NamedTuple):
    operator: str
    """`not`, `and` or `or`, or that of a Connective."""
    operands: tuple[Formula, ...]
    origin: code.Expression | None = None
    """Of an `implies`: its premise as it is written."""


Formula = Atom | Composite


def formula_of(
    node: code.Expression, bound: Mapping[code.Variable, int] | None = None, copies: int = 1
) -> Formula:
    bound = bound or {}
    match node:
        case nodes.Connective(operator=operator, operands=operands):
            parts = tuple(formula_of(each, bound, copies) for each in operands)
            return Composite(operator, parts, operands[0] if operator == "implies" else None)
        case code.Unary(operator="not"):
            return Composite("not", (formula_of(node.operand, bound, copies),))
        case code.Binary(operator="and" | "or"):
            return Composite(
                node.operator, tuple(formula_of(e, bound, copies) for e in (node.left, node.right))
            )
        case code.Exist(variables=variables) if all(isinstance(v.type, Ordinal) for v in variables):
            domains = [v.type.values for v in variables if isinstance(v.type, Ordinal)]
            if (copies := copies * prod(map(len, domains))) <= _MOST_COPIES:
                cases = ({**bound, **dict(zip(variables, each, strict=True))} for each in product(*domains))
                return Composite("or", tuple(formula_of(node.condition, case, copies) for case in cases))
    used = dict.fromkeys(n.variable for n in node.walk() if isinstance(n, code.Name) and n.variable in bound)
    return Atom(node, tuple(used), tuple(map(bound.__getitem__, used)))


def parts_of(formula: Formula) -> Iterator[Formula]:
    """The formula and all inside it."""
    yield formula
    for operand in formula.operands if isinstance(formula, Composite) else ():
        yield from parts_of(operand)


def atoms_of(properties: Iterable[Property]) -> list[Atom]:
    formulas = (formula_of(part) for each in properties for part in each.parts)
    return list(dict.fromkeys(p for formula in formulas for p in parts_of(formula) if isinstance(p, Atom)))


def is_made_of(formula: Formula, *, events: bool) -> bool:
    """Whether it has no temporal operator, and only events or else only predicates."""
    return all(
        part.is_event == events
        if isinstance(part, Atom)
        else part.operator in ("not", "and", "or", "implies")
        for part in parts_of(formula)
    )


class Visible(NamedTuple):
    """What some properties can tell from a configuration. A reduction must keep it."""

    variables: set[code.Variable]
    bodies: set[Body]
    """Those of the instances whose variables, control states or existence matter."""
    has_queues: bool
    """The lengths of the queues of those instances matter too."""


def visible_to(properties: Iterable[Property], bodies: list[Body]) -> Visible:
    parts = list(reachable_from(part for each in properties for part in each.parts))
    variables = {node.variable for node in parts if isinstance(node, code.Name | code.Exported)}
    variables |= {v for node in parts if isinstance(node, nodes.Inner) for v in node.declared.values()}
    kinds = {node.type for node in parts if isinstance(node, code.Expression)}
    ranges = (v.type for node in parts if isinstance(node, code.Exist) for v in node.variables)
    sees_all = any(isinstance(kind, Header) for kind in ranges)
    seen = {*bodies[: bool(parts)], *(body for body in bodies if sees_all or body.header in kinds)}
    return Visible(variables, seen, any(isinstance(node, nodes.QueueLength) for node in parts))
