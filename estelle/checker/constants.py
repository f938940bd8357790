"""Values that are known before anything runs: literals, constant expressions, and texts given for them."""

import math
import operator
import re
from collections.abc import Callable
from typing import Any

from estelle.checker.compatibility import host, is_string, string_type
from estelle.checker.scopes import Scope
from estelle.model import code
from estelle.model.types import CHAR, INTEGER, LONGEST, MAXINT, REAL, Ordinal, Type, quotient
from estelle.support import text_limits
from estelle.support.diagnostics import InputError, Span, did_you_mean
from estelle.syntax import tree

Value = int | float | tuple[int, ...]


_ANY_CONSTANT = Ordinal("a constant", -LONGEST, LONGEST, subrange_of=INTEGER)


def _mod(left: int, right: int) -> int:
    if right < 0:
        raise ArithmeticError
    return left % right


_UNARY: dict[str, Callable[[Any], Any]] = {
    "-": operator.neg,
    "+": operator.pos,
    "not": operator.not_,
    "abs": abs,
    "sqr": lambda value: value * value,
    "ord": int,
    "chr": int,
    "trunc": int,
    "succ": lambda value: value + 1,
    "pred": lambda value: value - 1,
    "odd": lambda value: value % 2,
}
_BINARY: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "div": quotient,
    "mod": _mod,
    "and": operator.and_,
    "or": operator.or_,
    "=": operator.eq,
    "<>": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def literal(scope: Scope, token: tree.Word) -> code.Constant:
    if token.kind == "STRING":
        codes = _unquoted(token.text)
        if max(codes, default=0) > CHAR.high:
            scope.refuse(token.span, f"a char is at most chr({CHAR.high}), and this has chr({max(codes)})")
        if len(codes) > text_limits.CELLS:
            scope.refuse(
                token.span, f"this string is longer than the limit of {text_limits.CELLS:,} characters"
            )
        if len(codes) == 1:
            return code.Constant(token.span, CHAR, codes[0])
        return code.Constant(token.span, string_type(len(codes)), codes)
    if len(token.text) > text_limits.NUMBER_CHARACTERS:
        scope.refuse(
            token.span, f"this number is longer than the limit of {text_limits.NUMBER_CHARACTERS} digits"
        )
    if token.kind == "REAL":
        if math.isinf(float(token.text)):
            scope.refuse(token.span, f"{token.text} is too large for a real")
        return code.Constant(token.span, REAL, float(token.text))
    if int(token.text) > LONGEST:
        scope.refuse(token.span, f"{token.text} is greater than the limit of {LONGEST}")
    scope.context.is_long |= int(token.text) > MAXINT
    return code.Constant(token.span, INTEGER, int(token.text))


def _unquoted(text: str) -> tuple[int, ...]:
    return tuple(map(ord, text[1:-1].replace("''", "'")))


def folded(scope: Scope, expression: code.Expression) -> code.Constant:
    return code.Constant(expression.span, host(expression.type), _evaluate(scope, expression))


def _evaluate(scope: Scope, expression: code.Expression) -> Value:
    span, type_ = expression.span, host(expression.type)
    match expression:
        case code.Constant():
            return expression.value
        case (
            code.Unary(operator=name, operand=operand) | code.RequiredCall(name=name, arguments=[operand])
        ) if name in _UNARY:
            value = _UNARY[name](_evaluate(scope, operand))
        case code.Binary(operator=name) if name in _BINARY:
            try:
                value = _BINARY[name](_evaluate(scope, expression.left), _evaluate(scope, expression.right))
            except ArithmeticError:
                scope.refuse(span, f"`{name}` cannot take `{expression.right.span.phrase}` as its divisor")
        case _:
            scope.refuse(span, f"expected a constant, found `{span.phrase}`")
    if type_ is INTEGER and scope.context.is_long:
        type_ = _ANY_CONSTANT
    if not (type_.low <= value <= type_.high if isinstance(type_, Ordinal) else math.isfinite(value)):
        scope.refuse(span, f"this value is outside the range of {type_.name}")
    return int(value) if isinstance(type_, Ordinal) else float(value)


def value_of(text: str, type_: Type) -> Value:
    """The value of a type that a text such as `-3`, `true`, `'a'` or `1.5` names. Raises InputError."""
    text = text.strip()
    if isinstance(type_, Ordinal):
        value = _ordinal_of(text, type_.host)
        if value not in type_.values:
            raise InputError(f"{text} is outside {type_.bounds}")
        return value
    if type_ is REAL:
        if re.fullmatch(r"[-+]?[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)?", text) and math.isfinite(float(text)):
            return float(text)
        raise InputError(f"`{text}` is not a real number")
    if is_string(type_):
        codes = _characters_of(text)
        if len(codes) > type_.size:
            raise InputError(f"`{text}` is longer than {type_.size} characters")
        return codes + (ord(" "),) * (type_.size - len(codes))
    raise InputError(f"a value of type {type_.name} cannot be written as a constant")


def _characters_of(text: str) -> tuple[int, ...]:
    """A shell takes quotes away, so they may be left out."""
    codes = _unquoted(text) if re.fullmatch(r"'([^']|'')*'", text) else tuple(map(ord, text))
    if max(codes, default=0) > CHAR.high:
        raise InputError(f"`{text}` has a character above chr({CHAR.high})")
    return codes


def _ordinal_of(text: str, type_: Ordinal) -> int:
    if type_ is INTEGER:
        digits = text.lower().replace("maxint", str(MAXINT)) if text.lstrip("+-").isalpha() else text
        if len(digits) > text_limits.NUMBER_CHARACTERS or not re.fullmatch(r"[-+]?[0-9]+", digits):
            raise InputError(f"`{text}` is not an integer")
        return int(digits)
    if type_ is CHAR:
        if number := re.fullmatch(r"chr\(([0-9]{1,9})\)", text, re.IGNORECASE):
            return int(number[1])
        if len(codes := _characters_of(text)) != 1:
            raise InputError(f"`{text}` is not one character")
        return codes[0]
    labels = [label.lower() for label in type_.labels]
    if text.lower() not in labels:
        hint = did_you_mean(text, type_.labels) or f"its values are {', '.join(type_.labels)}"
        raise InputError(f"`{text}` is not a value of {type_.name}; {hint}")
    return labels.index(text.lower())


def given(name: str, text: str, type_: Type, span: Span) -> code.Constant:
    """The constant that `--const name=text` makes."""
    try:
        return code.Constant(span, host(type_), value_of(text, type_))
    except InputError as error:
        raise InputError(f"--const {name}={text}: {error}") from None


def overriding(name: str, text: str, defined: code.Constant) -> code.Constant:
    """The same, in place of a defined constant. A string may change its length."""
    type_ = string_type(len(text)) if is_string(defined.type) else defined.type
    if isinstance(defined.value, int) and abs(defined.value) > MAXINT:
        type_ = _ANY_CONSTANT
    constant = given(name, text, type_, defined.span)
    if is_string(type_):
        constant.value = _characters_of(text.strip())
        constant.type = string_type(len(constant.value))
    return constant
