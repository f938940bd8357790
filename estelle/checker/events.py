"""The events of properties: `fires s.send`, `?u.put` and `!v.get(1)`."""

from collections.abc import Iterator
from dataclasses import replace

from estelle.checker import expressions
from estelle.checker.property_names import Names, point_named
from estelle.checker.scopes import TRANSITIONS, Scope
from estelle.model import code
from estelle.model import properties as nodes
from estelle.model.machines import Header, Interaction, PointType
from estelle.model.types import BOOLEAN, Array, Record, Type, innermost
from estelle.support.diagnostics import did_you_mean
from estelle.syntax import tree


def event(names: Names, scope: Scope, node: tree.Event) -> nodes.Event:
    if node.sign.key == "fires":
        return replace(fires(names, scope, node.subject), span=node.span)
    if not isinstance(subject := node.subject, tree.Selection):
        scope.refuse(
            node.span, "an interaction needs its point", f"write `{node.sign.text}point.interaction`"
        )
    is_input = node.sign.text == "?"
    point, interaction = _interaction(names, scope, subject, is_input)
    arguments = list(_arguments(scope, node.patterns, interaction.parameters, 0))
    return _timeless(scope, nodes.Passes(node.span, BOOLEAN, is_input, point, interaction.name, arguments))


def fires(names: Names, scope: Scope, node: tree.Expression) -> nodes.Event:
    """`instance.transition`, a transition of any instance, or any transition of an instance."""
    subject, number = (node.owner, node.number.text) if isinstance(node, tree.Numbered) else (node, "")
    if isinstance(subject, tree.Name | tree.Selection):
        owner = names.instance(scope, subject.owner) if isinstance(subject, tree.Selection) else None
        bodies = names.bodies_of(owner) if owner else names.model.bodies
        known = [each.name for body in bodies for each in body.transitions]
        scope.offer(subject.name, (name for name in known if "#" not in name))
        if (name := subject.name.key + number) in map(str.lower, known):
            home = next(body for body in bodies if any(t.name.lower() == name for t in body.transitions))
            scope.note_use(subject.name, home, TRANSITIONS)
            return _timeless(scope, nodes.Fires(node.span, BOOLEAN, owner, name))
        children = (v for body in bodies for v in body.variables if isinstance(v.type, Header))
        if subject.name.key not in (each.name.lower() for each in children) and (
            owner or not scope.find(subject.name.key)
        ):
            hint = did_you_mean(name, known) or f"there are: {', '.join(known[:12]) or 'none'}"
            whose = f"`{owner.span.phrase}` has" if owner else "there is"
            scope.refuse(subject.name.span, f"{whose} no transition `{subject.name.text}{number}`", hint)
    return _timeless(scope, nodes.Fires(node.span, BOOLEAN, names.instance(scope, node), None))


def _interaction(
    names: Names, scope: Scope, subject: tree.Selection, is_input: bool
) -> tuple[code.Expression, Interaction]:
    """A point with no instance before it stands for that point of each instance."""
    first = subject.owner
    while isinstance(first, tree.Element):
        first = first.array
    kinds: list[Type] = []
    if isinstance(first, tree.Name):
        bodies = names.model.bodies
        points = list(filter(None, (point_named(scope, [body], first.name) for body in bodies)))
        if not points:
            known = list(dict.fromkeys(point.name for body in bodies for point in body.points))
            hint = did_you_mean(first.name.text, known) or f"there are: {', '.join(known[:12])}"
            scope.refuse(first.span, f"there is no point `{first.name.text}`", hint)
        scope, kinds = scope.inner(), [innermost(point.type) for point in points]
        scope.admit(points[0].name, points[0])
    point = expressions.known(scope, subject.owner)
    if not isinstance(point.type, PointType):
        hint = "it needs an index" if isinstance(point.type, Array) else ""
        scope.refuse(point.span, f"`{point.span.phrase}` is not an interaction point", hint)
    possible = {
        each.name.lower(): each
        for kind in reversed(kinds or [point.type])
        if isinstance(kind, PointType)
        for each in kind.interactions(sent=not is_input)
    }
    if not scope.member(subject.name, list(possible.values())):
        hint = did_you_mean(subject.name.text, possible) or f"there are: {', '.join(possible) or 'none'}"
        if subject.name.key in (each.name.lower() for each in point.type.channel.interactions):
            hint = f"it goes the other way: write `{'!' if is_input else '?'}{subject.span.phrase}`"
        what = f"{'input' if is_input else 'output'} `{subject.name.text}`"
        scope.refuse(subject.name.span, f"`{point.span.phrase}` has no {what}", hint)
    return point, possible[subject.name.key]


def _arguments(
    scope: Scope, patterns: list[tree.Pattern], record: Record, offset: int
) -> Iterator[nodes.Argument]:
    """By position or by name. What is left out, or written as `_`, may have any value."""
    fields = {each.name.lower(): each for each in record.fields}
    for position, pattern in enumerate(patterns):
        if pattern.name and not scope.member(pattern.name, record.fields):
            hint = did_you_mean(pattern.name.text, fields)
            scope.refuse(pattern.name.span, f"{record.name} has no `{pattern.name.text}`", hint)
        if not pattern.name and position >= len(fields):
            scope.refuse(pattern.span, f"this value is one too many for {record.name}")
        field = fields[pattern.name.key] if pattern.name else record.fields[position]
        yield from _argument(scope, pattern.value, field.type, offset + field.offset)


def _argument(scope: Scope, node: tree.Node, kind: Type, offset: int) -> Iterator[nodes.Argument]:
    match node, kind:
        case tree.Name(name=tree.Word(key="_")), _:
            pass
        case tree.Word(), _:
            yield nodes.Argument(node.span, offset, kind.size, None)
        case tree.RecordPattern(fields=fields), Record():
            yield from _arguments(scope, fields, kind, offset)
        case tree.SetOf(members=members), Array() if len(members) == len(kind.index.values):
            for position, member in enumerate(members):
                yield from _argument(scope, member.low, kind.element, offset + position * kind.element.size)
        case tree.Expression(), _:
            yield nodes.Argument(node.span, offset, kind.size, expressions.of_type(scope, node, kind))
        case _:
            scope.refuse(node.span, f"expected a value of type {kind.name}, found a record")


def _timeless(scope: Scope, checked: nodes.Event) -> nodes.Event:
    """A step changes variables, so it would not be clear which of their values an event meant."""
    values = [
        *(node.index for node in checked.walk() if isinstance(node, code.Element)),
        *(node for node in checked.walk() if isinstance(node, nodes.Argument)),
    ]
    for part in (part for value in values for part in value.walk()):
        is_stored = isinstance(part, code.Name) and part.variable.storage is code.Storage.MODULE
        if is_stored or isinstance(part, code.Call | nodes.Event | nodes.InState):
            hint = "bind the value with `forall` or `exist`, and compare it with the variable"
            scope.refuse(part.span, "an event can use only constants and quantified variables", hint)
    return checked
