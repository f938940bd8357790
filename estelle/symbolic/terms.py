"""Arithmetic on whole numbers, and conditions on it, as terms. Equal terms are one object."""

from collections.abc import Iterable, Mapping
from typing import Any
from weakref import WeakValueDictionary

from estelle.symbolic.tracing import EQUAL, FUNCTIONS, LESS

CONSTANT, VARIABLE, NOT, AND = range(4)
"""The operations that a tape does not have."""


class Term:
    """A constant's operand is its value. A variable's are its name, which is a tuple, and its bounds."""

    __slots__ = ("__weakref__", "operands", "operation", "variables")

    def __init__(self, operation: int, operands: tuple[Any, ...]) -> None:
        self.operation, self.operands = operation, operands
        parts = (part.variables for part in operands if isinstance(part, Term))
        self.variables: frozenset[Term] = frozenset([self] if operation == VARIABLE else []).union(*parts)


Values = Mapping[Term, int]
"""Of variables."""

_terms: WeakValueDictionary[tuple[Any, ...], Term] = WeakValueDictionary()


def term(operation: int, *operands: Any) -> Term:
    return _terms.get((operation, *operands)) or _terms.setdefault(
        (operation, *operands), Term(operation, operands)
    )


def constant(value: int) -> Term:
    return term(CONSTANT, value)


def variable(name: tuple[int, ...], low: int, high: int) -> Term:
    return term(VARIABLE, name, low, high)


def in_order(variables: Iterable[Term]) -> list[Term]:
    return sorted(variables, key=lambda each: each.operands)


def plainest(variable: Term) -> int:
    """Its value that is nearest to zero."""
    _, low, high = variable.operands
    return int(min(max(0, low), high))


def condition(test: Term, holds: bool) -> Term:
    return test if holds else term(NOT, test)


class Evaluation(dict[Term, int]):
    """The value of any term, given those of the variables. A quotient by zero is taken to be 0."""

    def __missing__(self, part: Term) -> int:
        operation, operands = part.operation, part.operands
        if operation == CONSTANT:
            value: int = operands[0]
        elif operation == VARIABLE:
            value = plainest(part)
        elif operation == NOT:
            value = not self[operands[0]]
        elif operation == AND:
            value = all(self[each] for each in operands)
        else:
            left, right = self[operands[0]], self[operands[1]]
            try:
                value = (
                    left < right
                    if operation == LESS
                    else left == right
                    if operation == EQUAL
                    else FUNCTIONS[operation](left, right)
                )
            except ZeroDivisionError:
                value = 0
        self[part] = value
        return value
