"""Module bodies. The specification is the outermost one."""

from functools import cache, partial

from estelle.checker import clauses, denoters, modules, transitions
from estelle.checker.declarations import Declarations
from estelle.checker.scopes import BODIES, STATES, Entry, NamedStates, Scope
from estelle.model.code import Constant, Storage
from estelle.model.machines import Body, Header, Point
from estelle.model.types import Type, innermost
from estelle.syntax import tree


def fill(outer: Scope, body: Body, parts: list[tree.Node]) -> None:
    """Check what is written inside a body, and put it there."""
    header = body.header
    scope = Scope(outer.context, body, outer)
    inherited = header.parameters + header.exports
    for variable in inherited:
        scope.admit(variable.name, variable, variable.span)
    for point in header.points:
        scope.admit(point.name, point, point.span)
    declarations = Declarations(scope, Storage.MODULE)
    children = _enter(scope, declarations, parts)
    variables, body.routines = declarations.resolve()
    body.variables = inherited + variables
    internal = [entry.meaning for entry in declarations.entries if isinstance(entry.meaning, Point)]
    body.points = header.points + internal
    modules.lay_out(scope, body.variables)
    modules.lay_out(scope, body.points)
    declarations.check_routines()
    for entry, node in children:
        if isinstance(child := entry.meaning, Body):
            body.bodies.append(child)
            with scope.nested(node.span):
                fill(scope, child, node.parts if isinstance(node, tree.Body) else [])
    transitions.fill(scope, parts)
    scope.context.complete[body] = scope
    for entry in scope.entries.values():
        if isinstance(entry.meaning, Constant | Type):
            body.declared[entry.name] = entry.meaning
        elif isinstance(entry.meaning, NamedStates) and entry.meaning.is_set:
            body.state_sets[entry.name.lower()] = entry.meaning.indices


def _enter(
    scope: Scope, declarations: Declarations, parts: list[tree.Node]
) -> list[tuple[Entry, tree.Body | tree.ExternalBody]]:
    """Enter every name that the parts declare. Returns the bodies among them."""
    entries = declarations.entries
    children = []
    for node in parts:
        if isinstance(node, tree.Channel | tree.Header | tree.Points):
            denoters.declare_enumerations(scope, node)
        match node:
            case tree.Transition() | tree.Section():
                pass
            case tree.Channel():
                entries.append(scope.declare(node.name, partial(modules.channel, scope, node)))
            case tree.Header():
                entries.append(scope.declare(node.name, partial(modules.header, scope, node)))
            case tree.Body() | tree.ExternalBody():
                entries.append(scope.declare(node.name, partial(_child, scope, node), BODIES))
                children.append((entries[-1], node))
            case tree.Points():
                entries += _enter_points(scope, node)
            case tree.ModuleVariables():
                declarations.enter_variables(node, _module_type)
            case tree.States():
                for word in node.names:
                    scope.declare(word, NamedStates((len(scope.body.states),), is_set=False), STATES)
                    scope.body.states.append(word.text)
                    scope.note_declaration(word, scope.body, STATES)
            case tree.StateSet():
                entries.append(scope.declare(node.name, partial(_state_set, scope, node), STATES))
                scope.note_declaration(node.name, scope.body, STATES)
            case tree.Labels():
                scope.error(node.span, "only a routine or a transition can declare labels")
            case _:
                declarations.enter(node)
    return children


def _enter_points(scope: Scope, node: tree.Points) -> list[Entry]:
    points = cache(partial(modules.points, scope, node))

    def point(position: int) -> Point:
        return points()[position]

    return [scope.declare(word, partial(point, position)) for position, word in enumerate(node.names)]


def _child(scope: Scope, node: tree.Body | tree.ExternalBody) -> Body:
    header = scope.expect(node.header, Header)
    if node.header.key not in scope.entries:  # A header of this body was checked at its declaration.
        modules.check_attribute(scope, header, node.header.span)
    return Body(node.name.text, node.name.span, header, external=isinstance(node, tree.ExternalBody))


def _module_type(scope: Scope, node: tree.Type) -> Type:
    type_ = denoters.any_type(scope, node)
    if not isinstance(element := innermost(type_), Header):
        scope.refuse(node.span, f"a module variable needs a module header, not the type {element.name}")
    return type_


def _state_set(scope: Scope, node: tree.StateSet) -> NamedStates:
    with scope.nested(node.span):
        return NamedStates(clauses.states(scope, node.members), is_set=True)
