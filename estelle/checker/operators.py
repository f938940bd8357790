"""The operands that each operator takes, and the type that it gives."""

from estelle.checker import expressions
from estelle.checker.compatibility import compatible, host, is_number, is_string, padded
from estelle.checker.scopes import UNKNOWN, Refused, Scope
from estelle.model import code
from estelle.model.machines import Header
from estelle.model.types import BOOLEAN, INTEGER, REAL, Ordinal, Pointer, SetType, Type
from estelle.syntax import tree

_LOGICAL = ("and", "or")
_ARITHMETIC = ("+", "-", "*", "/")


def unary(scope: Scope, node: tree.Unary, wanted: Type | None) -> code.Unary:
    operator = node.operator.key
    operand = expressions.known(scope, node.operand, BOOLEAN if operator == "not" else wanted)
    if not (host(operand.type) is BOOLEAN if operator == "not" else is_number(operand.type)):
        hint = "`not` binds tighter than a comparison; add parentheses" if operator == "not" else ""
        scope.refuse(node.span, f"`{operator}` cannot take {operand.type.name}", hint)
    return code.Unary(node.span, host(operand.type), operator, operand)


def binary(scope: Scope, node: tree.Binary, wanted: Type | None) -> code.Binary:
    operator = node.operator.key
    left, right = _operands(scope, node, wanted)
    if UNKNOWN in (left.type, right.type):
        raise Refused
    left = padded(left, right.type)
    right = padded(right, left.type)
    type_ = _result(operator, host(left.type), host(right.type))
    if type_ is None:
        hint = "put each comparison in parentheses" if operator in _LOGICAL else ""
        message = f"`{operator}` cannot take {left.type.name} and {right.type.name}"
        scope.refuse(node.operator.span, message, hint)
    return code.Binary(node.span, type_, operator, node.operator.span, left, right)


def _operands(
    scope: Scope, node: tree.Binary, wanted: Type | None
) -> tuple[code.Expression, code.Expression]:
    """Both operands. An undeclared function among them gives what suits the other one."""
    operator = node.operator.key
    if operator in (*_LOGICAL, *_ARITHMETIC, "div", "mod"):
        wanted = BOOLEAN if operator in _LOGICAL else wanted if operator in _ARITHMETIC else None
        return expressions.checked(scope, node.left, wanted), expressions.checked(scope, node.right, wanted)
    if isinstance(node.left, tree.Call | tree.Name) and not scope.find(node.left.name.key):
        right = expressions.checked(scope, node.right)
        wanted = right.type.member if operator == "in" and isinstance(right.type, SetType) else right.type
        return expressions.checked(scope, node.left, wanted and host(wanted)), right
    left = expressions.checked(scope, node.left)
    if operator == "in" and isinstance(left.type, Ordinal):
        return left, expressions.checked(scope, node.right, SetType(f"set of {left.type.name}", left.type))
    return left, expressions.checked(scope, node.right, host(left.type))


def _result(operator: str, left: Type, right: Type) -> Type | None:
    numbers = is_number(left) and is_number(right)
    if operator in _LOGICAL:
        return BOOLEAN if left is right is BOOLEAN else None
    if operator in ("div", "mod"):
        return INTEGER if left is right is INTEGER else None
    if operator == "in":
        fits = isinstance(right, SetType) and compatible(left, right.member or left)
        return BOOLEAN if fits and isinstance(left, Ordinal) else None
    if operator not in _ARITHMETIC:
        return BOOLEAN if numbers or (compatible(left, right) and _compares(operator, left)) else None
    if numbers:
        return INTEGER if left is right is INTEGER and operator != "/" else REAL
    if (
        isinstance(left, SetType)
        and isinstance(right, SetType)
        and compatible(left, right)
        and operator != "/"
    ):
        member = left.member or right.member
        return SetType(f"set of {member.host.name}", member.host) if member else left
    return None


def _compares(operator: str, type_: Type) -> bool:
    if isinstance(type_, SetType):
        return operator not in ("<", ">")
    if isinstance(type_, Pointer | Header):
        return operator in ("=", "<>")
    return isinstance(type_, Ordinal) or is_string(type_)
