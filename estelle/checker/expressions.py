"""Expressions as they are written, to expressions with names resolved and types known."""

import re
from contextlib import suppress
from dataclasses import replace

from estelle.checker import calls, constants, denoters, operators
from estelle.checker.compatibility import assignable, compatible, host, plain_value
from estelle.checker.scopes import EXIST_HINT, UNKNOWN, FieldInScope, Refused, RequiredRoutine, Scope, noun
from estelle.model import code
from estelle.model.machines import Header, Point, PointType
from estelle.model.types import BOOLEAN, Array, Ordinal, Pointer, Record, SetType, Type, innermost
from estelle.support import text_limits
from estelle.support.diagnostics import did_you_mean
from estelle.syntax import tree

_NIL = Pointer("nil")
_VALUES = (code.Constant, code.Variable, FieldInScope, Point, code.Routine, RequiredRoutine)


def checked(scope: Scope, node: tree.Expression, wanted: Type | None = None) -> code.Expression:
    """The expression, or a stand-in of type UNKNOWN. An undeclared function gives what is `wanted`."""
    try:
        return known(scope, node, wanted)
    except Refused:
        return code.Constant(node.span, UNKNOWN, 0)


def known(
    scope: Scope, node: tree.Expression, wanted: Type | None = None, *, place: bool = False
) -> code.Expression:
    """The expression, or Refused. In a `place`, the name of a function being defined is its result."""
    with scope.nested(node.span):
        extension = scope.context.extension
        expression = (extension and extension(scope, node, wanted)) or _translate(scope, node, wanted, place)
    if expression.type is UNKNOWN:
        raise Refused
    return expression


def of_type(scope: Scope, node: tree.Expression, wanted: Type) -> code.Expression:
    """The expression, which must be assignable to `wanted`, or a stand-in."""
    try:
        return assignable(scope, known(scope, node, wanted), wanted)
    except Refused:
        return code.Constant(node.span, UNKNOWN, 0)


def condition(scope: Scope, node: tree.Expression) -> code.Expression:
    return of_type(scope, node, BOOLEAN)


def ordinal(scope: Scope, node: tree.Expression) -> tuple[code.Expression, Ordinal]:
    value = known(scope, node)
    if not isinstance(value.type, Ordinal):
        scope.refuse(node.span, f"expected a value of an ordinal type, found {value.type.name}")
    return value, value.type


def constant(scope: Scope, node: tree.Expression) -> code.Constant:
    return constants.folded(scope, known(scope, node))


def case_labels(
    scope: Scope, nodes: list[tree.Expression | tree.Members], selector: Type, taken: set[object]
) -> list[code.Constant]:
    """The labels of an arm or a variant. Their values are added to `taken`."""
    labels = []
    for node in nodes:
        with suppress(Refused):
            for label in _case_values(scope, node, selector, len(taken)):
                if label.value in taken:
                    scope.refuse(node.span, f"the label `{node.span.phrase}` is used twice")
                taken.add(label.value)
                labels.append(label)
    return labels


def _case_values(
    scope: Scope, node: tree.Expression | tree.Members, selector: Type, earlier: int
) -> list[code.Constant]:
    if not isinstance(node, tree.Members):
        label = constant(scope, node)
        assignable(scope, label, host(selector))
        return [label]
    low, high = (
        plain_value(assignable(scope, constant(scope, bound), host(selector))) or 0
        for bound in (node.low, node.high or node.low)
    )
    if low > high:
        scope.refuse(node.span, f"the range `{node.span.phrase}` is empty")
    if earlier + high - low >= text_limits.CASE_LABELS:
        scope.refuse(node.span, f"this makes more than the limit of {text_limits.CASE_LABELS:,} labels")
    return [code.Constant(node.span, host(selector), value) for value in range(low, high + 1)]


def is_variable(expression: code.Expression) -> bool:
    return isinstance(code.root_of(expression), code.Name | code.Exported | code.Dereference)


def target(scope: Scope, node: tree.Expression) -> code.Expression:
    """A variable, or a part of one, that is about to be changed."""
    place = known(scope, node, place=True)
    if not is_variable(place) or isinstance(node, tree.Parenthesised):
        scope.refuse(node.span, f"`{node.span.phrase}` is not a variable, so it cannot be changed")
    root = code.root_of(place)
    if isinstance(root, code.Name):
        if why := scope.context.read_only.get(root.variable):
            scope.refuse(node.span, f"`{root.variable.name}` is {why}, so it cannot be changed")
        if root.variable in scope.context.received:
            message = f"`{node.span.phrase}` is changed, but it belongs to the interaction that was received"
            scope.warn(node.span, message, "only this transition's copy changes")
    return place


def _translate(scope: Scope, node: tree.Expression, wanted: Type | None, place: bool) -> code.Expression:
    match node:
        case tree.Name():
            return _name(scope, node.name, wanted, place)
        case tree.Literal():
            return constants.literal(scope, node.token)
        case tree.Binary():
            if node.operator.key in code.RELATIONS and (widened := _widened(scope, node.left, node)):
                return known(scope, widened, wanted)
            return operators.binary(scope, node, wanted)
        case tree.Parenthesised():
            return known(scope, node.inner, wanted)
        case tree.Selection():
            return selection(scope, node, known(scope, node.owner, place=place))
        case tree.Element():
            return _element(scope, node, known(scope, node.array, place=place))
        case tree.Unary():
            return operators.unary(scope, node, wanted)
        case tree.Call():
            return calls.function_call(scope, node.span, node.name, node.arguments, wanted)
        case tree.Dereference():
            pointer = known(scope, node.pointer, place=place)
            if not isinstance(pointer.type, Pointer) or not pointer.type.target:
                scope.refuse(node.span, f"`{pointer.span.phrase}` is not a pointer to anything")
            return code.Dereference(node.span, pointer.type.target, pointer)
        case tree.Nil():
            return code.Constant(node.span, _NIL, 0)
        case tree.SetOf():
            return _set(scope, node)
        case tree.Exist():
            inner = scope.inner()
            variables = denoters.bind(inner, node.domains, "exist")
            scope.context.bound_by_exist.update(inner.entries)
            return code.Exist(node.span, BOOLEAN, variables, _suchthat(inner, node.condition))
    return scope.refuse(node.span, "a width can be given only in `write` and `writeln`")


def _widened(scope: Scope, left: tree.Expression, comparison: tree.Binary) -> tree.Expression | None:
    """`exist ... suchthat x = y` ends at `x`. If that is no Boolean, the whole comparison was meant."""
    span = left.span._replace(end=comparison.span.end)
    with scope.nested(left.span):
        match left:
            case tree.Unary(operator=tree.Word(key="not")):
                inner = _widened(scope, left.operand, comparison)
                return inner and replace(left, span=span, operand=inner)
            case tree.Binary(operator=tree.Word(key="and" | "or")):
                inner = _widened(scope, left.right, comparison)
                return inner and replace(left, span=span, right=inner)
            # This checks `first` twice, so it must not nest.
            case tree.Exist(condition=first) if not re.search(r"(?i)\bexist\b", first.span.text):
                names = scope.inner()
                denoters.bind(names, left.domains, "exist")
                if host(checked(names, first, BOOLEAN).type) not in (BOOLEAN, UNKNOWN):
                    whole = replace(comparison, span=span._replace(start=first.span.start), left=first)
                    return tree.Exist(span, left.domains, whole)
    return None


def _suchthat(scope: Scope, node: tree.Expression) -> code.Expression:
    value = known(scope, node, BOOLEAN)
    if host(value.type) is not BOOLEAN:
        scope.refuse(node.span, f"expected a value of type boolean, found {value.type.name}", EXIST_HINT)
    return value


def _name(scope: Scope, word: tree.Word, wanted: Type | None, place: bool) -> code.Expression:
    if word.key in scope.context.supplied and not scope.find(word.key):
        return calls.function_call(scope, word.span, word, [], wanted)
    meaning = scope.meaning(word, like=_VALUES)
    match meaning:
        case code.Variable():
            return code.Name(word.span, meaning.type, meaning)
        case code.Constant():
            return code.Constant(word.span, meaning.type, meaning.value)
        case Point():
            return code.PointName(word.span, meaning.type, meaning)
        case FieldInScope(alias, member):
            return code.FieldOf(word.span, member.type, code.Name(word.span, alias.type, alias), member)
        case code.Routine(result=code.Variable() as result) if place and meaning in scope.routines:
            scope.context.results_set.add(meaning)
            return code.Name(word.span, result.type, result)
        case code.Routine() | RequiredRoutine():
            return calls.function_call(scope, word.span, word, [], wanted)
    return scope.refuse(word.span, f"`{word.text}` is {noun(type(meaning))}, not a value")


def selection(scope: Scope, node: tree.Selection, owner: code.Expression) -> code.Expression:
    type_, word = owner.type, node.name
    if isinstance(type_, Record):
        if member := scope.member(word, type_.fields):
            return code.FieldOf(node.span, member.type, owner, member)
        hint = did_you_mean(word.text, (member.name for member in type_.fields))
        scope.refuse(word.span, f"`{owner.span.phrase}` has no field `{word.text}`", hint)
    if isinstance(type_, Header):
        if point := scope.member(word, type_.points):
            return code.PointName(node.span, point.type, point, owner)
        if variable := scope.member(word, type_.exports):
            return code.Exported(node.span, variable.type, owner, variable)
        names = [point.name for point in type_.points] + [variable.name for variable in type_.exports]
        message = f"module `{type_.name}` has no interaction point or exported variable `{word.text}`"
        scope.refuse(word.span, message, did_you_mean(word.text, names))
    hint = "an array needs an index" if isinstance(type_, Array) else ""
    if isinstance(type_, Pointer):
        hint = f"write {owner.span.phrase}^.{word.text}"
    if isinstance(innermost(type_), PointType):
        hint = "an interaction is named only by `when` and `output`"
    return scope.refuse(node.span, f"`{owner.span.phrase}` is not a record or a module variable", hint)


def _element(scope: Scope, node: tree.Element, array: code.Expression) -> code.Expression:
    scope.nested(node.span, len(node.indices))
    for written in node.indices:
        type_ = array.type
        if type_ is UNKNOWN:
            raise Refused
        if not isinstance(type_, Array):
            scope.refuse(written.span, f"one index too many: {type_.name} is not an array")
        index = of_type(scope, written, type_.index.host)
        number = plain_value(index)
        if index.type is not UNKNOWN and number is not None and number not in type_.index.values:
            scope.warn(index.span, f"the index {type_.index.spell(number)} is outside {type_.index.bounds}")
        span = node.span if written is node.indices[-1] else node.span._replace(end=written.span.end)
        array = code.Element(span, type_.element, array, index)
    return array


def _set(scope: Scope, node: tree.SetOf) -> code.SetOf:
    members = []
    base: Ordinal | None = None
    for written in node.members:
        low, type_ = ordinal(scope, written.low)
        base = base or type_.host
        if not compatible(base, type_):
            scope.refuse(low.span, f"a set cannot hold both {base.name} and {type_.name}")
        high = of_type(scope, written.high, base) if written.high else None
        first, last = plain_value(low), plain_value(high or low)
        if first is not None and last is not None and last - first >= text_limits.SET_MEMBERS:
            scope.refuse(written.span, f"this is more than the limit of {text_limits.SET_MEMBERS:,} members")
        members.append(code.Members(written.span, low, high))
    return code.SetOf(node.span, SetType(f"set of {base.name}" if base else "[]", base), members)
