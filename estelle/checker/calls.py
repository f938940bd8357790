"""Calls of declared routines, of undeclared ones, and of Pascal's own."""

from collections.abc import Callable, Sequence
from contextlib import suppress
lazy from difflib import get_close_matches

from estelle.checker import expressions
from estelle.checker.compatibility import congruent, host, is_number, is_string, same
from estelle.checker.scopes import UNKNOWN, Refused, RequiredRoutine, Scope, noun
from estelle.model import code
from estelle.model.code import NOTHING, Routine, Storage, Variable
from estelle.model.machines import Header, PointType
from estelle.model.types import BOOLEAN, CHAR, INTEGER, REAL, Array, Field, Ordinal, Pointer, Type, innermost
from estelle.support.diagnostics import Span
from estelle.syntax import tree

_NEAR = 0.75
"""An undeclared routine whose name is this similar to a declared one is reported as a typo."""

_OPERANDS: dict[str, Callable[[Type], bool]] = {
    "a number": is_number,
    "an integer": lambda type_: host(type_) is INTEGER,
    "an ordinal value": lambda type_: isinstance(type_, Ordinal),
}
_FUNCTIONS: dict[str, tuple[str, Type | None]] = {
    # What each takes, and what it gives if that is not the type that it took.
    **dict.fromkeys(("abs", "sqr"), ("a number", None)),
    **dict.fromkeys(("sin", "cos", "exp", "ln", "sqrt", "arctan"), ("a number", REAL)),
    **dict.fromkeys(("trunc", "round"), ("a number", INTEGER)),
    **dict.fromkeys(("succ", "pred"), ("an ordinal value", None)),
    "ord": ("an ordinal value", INTEGER),
    "chr": ("an integer", CHAR),
    "odd": ("an integer", BOOLEAN),
}
REQUIRED = (*_FUNCTIONS, "new", "dispose", "pack", "unpack", "write", "writeln", "assert")


def function_call(
    scope: Scope, span: Span, word: tree.Word, nodes: list[tree.Expression], wanted: Type | None
) -> code.Expression:
    call = _call(scope, span, word, nodes, wanted or INTEGER)
    if call.type is NOTHING:
        scope.refuse(word.span, f"`{word.text}` is a procedure, so it has no value")
    return call


def procedure_call(scope: Scope, node: tree.Invoke) -> code.Invoke:
    call = _call(scope, node.span, node.name, node.arguments, NOTHING)
    if call.type is not NOTHING:
        scope.refuse(node.name.span, f"`{node.name.text}` is a function, so its value must be used")
    return code.Invoke(node.span, call)


def _call(
    scope: Scope, span: Span, word: tree.Word, nodes: list[tree.Expression], wanted: Type
) -> code.Call | code.RequiredCall:
    scope.offer(word, scope.names())
    if scope.find(word.key):
        routine = scope.meaning(word)
    elif word.key in scope.context.undeclared:
        routine = scope.context.undeclared[word.key]
    else:
        return _first_undeclared_call(scope, span, word, nodes, wanted)
    if isinstance(routine, RequiredRoutine):
        return _required_call(scope, span, routine.name, nodes)
    if not isinstance(routine, Routine):
        scope.refuse(word.span, f"`{word.text}` is {noun(type(routine))}, not a routine")
    result = routine.result.type if routine.result else NOTHING
    return code.Call(span, result, routine, arguments(scope, word, routine.parameters, nodes))


def arguments(
    scope: Scope,
    called: tree.Word,
    parameters: Sequence[Variable | Routine | Field],
    nodes: list[tree.Expression],
) -> list[code.Expression]:
    """The arguments of a call, an `output` or an `init`."""
    _count(scope, called.span, called.text, [parameter.name for parameter in parameters], nodes)
    checked = []
    for parameter, node in zip(parameters, nodes, strict=True):
        with suppress(Refused):
            if isinstance(parameter, Routine):
                checked.append(_routine_argument(scope, parameter, node))
            elif isinstance(parameter, Variable) and parameter.storage is Storage.REFERENCE:
                checked.append(_reference_argument(scope, parameter, node))
            else:
                checked.append(expressions.of_type(scope, node, parameter.type))
    if len(checked) < len(nodes):
        raise Refused
    return checked


def _count(scope: Scope, span: Span, name: str, parameters: list[str], nodes: list[tree.Expression]) -> None:
    if len(nodes) != len(parameters):
        takes = "1 argument" if len(parameters) == 1 else f"{len(parameters) or 'no'} arguments"
        hint = f"{name}({', '.join(parameters)})" if parameters else ""
        scope.refuse(span, f"`{name}` takes {takes}, not {len(nodes)}", hint)


def _reference_argument(scope: Scope, parameter: Variable, node: tree.Expression) -> code.Expression:
    if isinstance(node, tree.Name) and isinstance(scope.meaning(node.name), Routine):
        scope.refuse(node.span, f"`{node.name.text}` is not a variable, so it cannot be changed")
    place = expressions.target(scope, node)
    if not same(parameter.type, place.type):
        message = f"the var parameter `{parameter.name}` needs a variable of type {parameter.type.name}"
        scope.refuse(node.span, f"{message}, not {place.type.name}")
    return place


def _routine_argument(scope: Scope, parameter: Routine, node: tree.Expression) -> code.Expression:
    if not isinstance(node, tree.Name):
        scope.refuse(node.span, f"`{parameter.name}` needs the name of a routine")
    if isinstance(scope.meaning(node.name), RequiredRoutine):
        scope.refuse(node.span, f"`{node.name.text}` is one of Pascal's own routines, and cannot be passed")
    routine = scope.expect(node.name, Routine)
    if not congruent(parameter, routine):
        scope.refuse(
            node.span, f"`{routine.name}` does not have the parameters and result of `{parameter.name}`"
        )
    return code.RoutineName(node.span, NOTHING, routine)


def _first_undeclared_call(
    scope: Scope, span: Span, word: tree.Word, nodes: list[tree.Expression], result: Type
) -> code.Call:
    """Make a primitive whose heading fits this call."""
    values = [expressions.checked(scope, node) for node in nodes]
    if word.key not in scope.context.supplied:
        names = {name.lower(): name for name in scope.names(like=(Routine, RequiredRoutine))}
        for near in get_close_matches(word.key, names, n=1, cutoff=_NEAR):
            hint = f"did you mean {names[near]}? If not, supply it with --primitives FILE.py"
            scope.refuse(word.span, f"`{word.text}` is not declared", hint)
        message = f"`{word.text}` is not declared, so it is taken to be a primitive"
        scope.warn(word.span, message, "supply it with --primitives FILE.py")
    for type_ in (result, *(value.type for value in values)):
        if isinstance(innermost(type_), PointType | Header):
            scope.refuse(span, "a primitive cannot take or give a module variable or an interaction point")
    parameters: list[Variable | Routine] = [
        Variable(f"argument{number}", value.span, host(value.type), Storage.LOCAL)
        for number, value in enumerate(values, 1)
    ]
    outcome = None if result is NOTHING else Variable(word.text, word.span, host(result), Storage.LOCAL)
    routine = Routine(word.text, word.span, parameters, outcome, primitive=True)
    if scope.context.undeclared.setdefault(word.key, routine) is routine:  # An argument may have called it.
        scope.context.primitives.append(routine)
    return code.Call(span, host(result), scope.context.undeclared[word.key], values)


def _required_call(scope: Scope, span: Span, name: str, nodes: list[tree.Expression]) -> code.RequiredCall:
    if name in _FUNCTIONS:
        _count(scope, span, name, ["x"], nodes)
        takes, gives = _FUNCTIONS[name]
        value = expressions.known(scope, nodes[0])
        if not _OPERANDS[takes](value.type):
            scope.refuse(value.span, f"`{name}` takes {takes}, not {value.type.name}")
        return code.RequiredCall(span, gives or host(value.type), name, [value])
    if name in ("new", "dispose"):
        values = [_pointer(scope, span, name, nodes)]
    elif name == "assert":
        _count(scope, span, name, ["condition"], nodes)
        values = [expressions.condition(scope, nodes[0])]
    elif name in ("pack", "unpack"):
        values = _packing(scope, span, name, nodes)
    else:
        values = [_written(scope, node) for node in _without_file(scope, nodes)]
    return code.RequiredCall(span, NOTHING, name, values)


def _pointer(scope: Scope, span: Span, name: str, nodes: list[tree.Expression]) -> code.Expression:
    _count(scope, span, name, ["p"], nodes[:1])
    pointer = expressions.target(scope, nodes[0]) if name == "new" else expressions.known(scope, nodes[0])
    if not isinstance(pointer.type, Pointer):
        scope.refuse(pointer.span, f"`{name}` takes a pointer, not {pointer.type.name}")
    for tag in nodes[1:]:
        expressions.constant(scope, tag)
    return pointer


def _packing(scope: Scope, span: Span, name: str, nodes: list[tree.Expression]) -> list[code.Expression]:
    packs = name == "pack"
    _count(scope, span, name, ["a", "i", "z"] if packs else ["z", "a", "i"], nodes)
    source = expressions.known(scope, nodes[0])
    target = expressions.target(scope, nodes[2 if packs else 1])
    whole, part = (source.type, target.type) if packs else (target.type, source.type)
    if not (isinstance(whole, Array) and isinstance(part, Array) and same(whole.element, part.element)):
        scope.refuse(span, f"`{name}` takes two arrays with elements of one type")
    index = expressions.of_type(scope, nodes[1 if packs else 2], whole.index)
    return [source, index, target] if packs else [source, target, index]


def _without_file(scope: Scope, nodes: list[tree.Expression]) -> list[tree.Expression]:
    match nodes:
        case [tree.Name(name=tree.Word(key="output")), *rest] if not scope.find("output"):
            return rest
    return nodes


def _written(scope: Scope, node: tree.Expression) -> code.Expression:
    if isinstance(node, tree.Formatted):
        value = _written(scope, node.value)
        digits = expressions.of_type(scope, node.digits, INTEGER) if node.digits else None
        if digits and value.type not in (REAL, UNKNOWN):
            scope.error(digits.span, "only a real is written with a number of digits")
        return code.Formatted(
            node.span, value.type, value, expressions.of_type(scope, node.width, INTEGER), digits
        )
    value = expressions.checked(scope, node)
    if not (isinstance(value.type, Ordinal) or value.type in (REAL, UNKNOWN) or is_string(value.type)):
        scope.error(node.span, f"a value of type {value.type.name} cannot be written")
    return value
