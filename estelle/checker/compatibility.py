"""Which types go together."""

from estelle.checker.scopes import UNKNOWN, Refused, Scope
from estelle.model import code
from estelle.model.types import CHAR, INTEGER, REAL, Array, Ordinal, Pointer, SetType, Type

_BLANK = ord(" ")


def host(type_: Type) -> Type:
    return type_.host if isinstance(type_, Ordinal) else type_


def is_number(type_: Type) -> bool:
    return type_ is REAL or host(type_) is INTEGER


def is_string(type_: Type) -> bool:
    return isinstance(type_, Array) and type_.is_string


def string_type(length: int) -> Array:
    index = Ordinal(f"1..{length}", 1, length, subrange_of=INTEGER)
    return Array(f"packed array [{index.name}] of char", index, CHAR)


def same(first: Type, second: Type) -> bool:
    """One type, or two of one structure of which at least one has no name."""
    if first is second or UNKNOWN in (first, second):
        return True
    if first.name.isidentifier() and second.name.isidentifier():
        return False
    match first, second:
        case Ordinal(), Ordinal():
            return _same_values(first, second)
        case Array(), Array():
            return _same_values(first.index, second.index) and same(first.element, second.element)
        case SetType(member=Ordinal() as one), SetType(member=Ordinal() as other):
            return _same_values(one, other)
        case Pointer(), Pointer():
            return first.target is second.target
    return False


def _same_values(first: Ordinal, second: Ordinal) -> bool:
    return first.host is second.host and first.values == second.values


def compatible(first: Type, second: Type) -> bool:
    match first, second:
        case Ordinal(), Ordinal():
            return first.host is second.host
        case SetType(), SetType():
            return not first.member or not second.member or first.member.host is second.member.host
        case Pointer(), Pointer():
            return not first.target or not second.target or same(first.target, second.target)
        case Array(is_string=True), Array(is_string=True):
            return first.size == second.size
    return same(first, second)


def congruent(first: code.Routine, second: code.Routine) -> bool:
    """Whether two routines take and give the same."""
    ours, theirs = [first.result, *first.parameters], [second.result, *second.parameters]
    return len(ours) == len(theirs) and all(map(_same_parameter, ours, theirs, strict=True))


def _same_parameter(
    first: code.Variable | code.Routine | None, second: code.Variable | code.Routine | None
) -> bool:
    match first, second:
        case code.Variable(), code.Variable():
            return first.storage is second.storage and same(first.type, second.type)
        case code.Routine(), code.Routine():
            return congruent(first, second)
    return first is second


def padded(value: code.Expression, wanted: Type) -> code.Expression:
    """A literal that is too short for the string `wanted`, filled with blanks. Anything else as it is."""
    if isinstance(value, code.Constant) and is_string(wanted):
        codes = (int(value.value),) if value.type is CHAR and isinstance(value.value, int) else value.value
        if isinstance(codes, tuple) and len(codes) <= wanted.size:
            return code.Constant(value.span, wanted, codes + (_BLANK,) * (wanted.size - len(codes)))
    return value


def plain_value(value: code.Expression) -> int | None:
    """The value of an ordinal literal or named constant, with or without a sign."""
    match value:
        case code.Constant(value=int(number)):
            return number
        case code.Unary(operator="-", operand=code.Constant(value=int(number))):
            return -number
    return None


def assignable(scope: Scope, value: code.Expression, wanted: Type) -> code.Expression:
    """The value, as it is to be stored in something of the type `wanted`."""
    if UNKNOWN in (value.type, wanted):
        raise Refused
    value = padded(value, wanted)
    if not compatible(wanted, value.type) and not (wanted is REAL and is_number(value.type)):
        alike = wanted.name == value.type.name or _same_shape(wanted, value.type)
        hint = "types that are declared apart are different; declare one and use its name" if alike else ""
        scope.refuse(value.span, f"expected a value of type {wanted.name}, found {value.type.name}", hint)
    number = plain_value(value)
    if isinstance(wanted, Ordinal) and number is not None and number not in wanted.values:
        scope.refuse(value.span, f"{wanted.spell(number)} is outside {wanted.bounds}")
    return value


def _same_shape(first: Type, second: Type) -> bool:
    return type(first) is type(second) and first.size == second.size > 1
