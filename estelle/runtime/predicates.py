"""A predicate as Boolean operators over operands, evaluated so that every operand is seen."""

from collections.abc import Callable, Iterator
from typing import Any

from estelle.analysis.reach import called, reachable_from
from estelle.model import code
from estelle.model.code import Expression, Routine
from estelle.model.types import BOOLEAN, Array, Ordinal, Real

TRUE_FOR = {"<": "<", "<=": "<=", "=": "=", "<>": "<>", ">=": "=>", ">": ">"}
"""The relations between two values under which each comparison holds."""


def operands(predicate: Expression) -> Iterator[Expression]:
    match predicate:
        case code.Unary(operator="not"):
            yield from operands(predicate.operand)
        case code.Binary(operator="and" | "or"):
            yield from operands(predicate.left)
            yield from operands(predicate.right)
        case _:
            yield predicate


def as_comparison(operand: Expression) -> code.Binary | None:
    """The operand, if it compares ordered values."""
    if not (isinstance(operand, code.Binary) and operand.operator in TRUE_FOR):
        return None
    kind = operand.left.type
    is_ordered = kind.host is not BOOLEAN if isinstance(kind, Ordinal) else isinstance(kind, Real | Array)
    return operand if is_ordered else None


def symbol(value: Any) -> str:
    """`t` or `f` for a Boolean value, and `<`, `=` or `>` for a comparison's two sides."""
    if isinstance(value, tuple):
        return "=" if value[0] == value[1] else "<" if value[0] < value[1] else ">"
    return "t" if value else "f"


def is_true(operand: Expression, shown: str) -> bool:
    return shown == "t" or (isinstance(operand, code.Binary) and shown in TRUE_FOR.get(operand.operator, ""))


def evaluate(predicate: Expression, look: Callable[[bool], str], is_needed: bool = True) -> bool:
    """`look` gives each operand's symbol in turn, and is told whether short-circuiting would get there."""
    match predicate:
        case code.Unary(operator="not"):
            return not evaluate(predicate.operand, look, is_needed)
        case code.Binary(operator="and" | "or"):
            left = evaluate(predicate.left, look, is_needed)
            is_settled = left == (predicate.operator == "or")
            right = evaluate(predicate.right, look, is_needed and not is_settled)
            return left if is_settled else right
    return is_true(predicate, look(is_needed))


def is_harmless(operand: Expression) -> bool:
    """Whether the text shows that evaluating it changes, prints and chooses nothing."""
    return all(map(_keeps_to_itself, called(reachable_from([operand]))))


def _keeps_to_itself(routine: Routine) -> bool:
    if routine.block is None:
        return False
    own = routine.own_variables

    def is_own(place: Expression) -> bool:
        root = code.root_of(place)
        return isinstance(root, code.Name) and root.variable in own

    for node in routine.block.statement.walk():
        match node:
            case code.With() if is_own(node.record):
                own.add(node.alias)
            case code.Assign(target=target) | code.For(control=target) if not is_own(target):
                return False
            case code.Goto() if node.leaves is not routine.block:
                return False
            case code.Invoke(call=code.RequiredCall()):
                return False
            case _ if isinstance(node, (code.Output, code.ForOne, *code.RESTRUCTURING)):
                return False
    return True
