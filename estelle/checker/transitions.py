"""A body's transitions and initialisations, each with the clauses that it inherits."""

from collections import defaultdict
from math import prod

from estelle.checker import declarations
from estelle.checker.clauses import InheritedClause, Stack
from estelle.checker.scopes import TRANSITIONS, Scope
from estelle.model import code
from estelle.model.machines import Delay, Transition, When
from estelle.model.types import Ordinal
from estelle.support import text_limits
from estelle.syntax import tree


def fill(scope: Scope, parts: list[tree.Node]) -> None:
    """Give the body of `scope` the transitions among its parts."""
    add_sections(scope, parts)
    _make_names_distinct(scope)
    _check_body(scope, parts)


def add_sections(scope: Scope, parts: list[tree.Node]) -> None:
    body = scope.body
    guards = _Guards(scope)
    stack: Stack | None = None
    initial = False
    for node in parts:
        if isinstance(node, tree.Section):
            stack, initial = Stack(scope), node.keyword.key == "initialize"
        elif isinstance(node, tree.Transition):
            if stack is None:
                scope.error(_opening(node).span, "missing `trans` or `initialize` before this")
                continue
            stack.push(node.clauses)
            transition = _transition(stack, node, _name(scope, node, initial))
            guards.note(transition, stack.in_force)
            (body.initializers if initial else body.transitions).append(transition)
            if initial:
                _check_initializer(scope, transition, node)
    guards.find_rivals()


def _opening(node: tree.Transition) -> tree.Node:
    return node.clauses[0] if node.clauses else node


def _name(scope: Scope, node: tree.Transition, initial: bool) -> str:
    body = scope.body
    if node.name:
        scope.note_declaration(node.name, body, TRANSITIONS)
        return node.name.text
    if initial:
        return f"{body.name}#initialize{len(body.initializers) + 1 if body.initializers else ''}"
    return f"{body.name}#{len(body.transitions) + 1}"


def _transition(stack: Stack, node: tree.Transition, name: str) -> Transition:
    scope = stack.check()
    block = declarations.block(scope.inner(), node.declarations, node.statement)
    transition = Transition(name, node.span, scope.body, block)
    for clause in stack.in_force:
        keyword = clause.node.keyword
        transition.clauses[keyword] = clause.node.span
        match clause.value:
            case tuple(sources):
                transition.sources = sources
            case int(target) if keyword == "to":
                transition.target = target
            case int(priority):
                transition.priority = priority
            case When() as when:
                transition.when = when
            case Delay() as delay:
                transition.delay = delay
            case code.Expression() as guard:
                transition.guard = guard
        if keyword == "any":
            transition.choices += clause.binds
            _limit_choices(scope, transition, clause)
    return transition


def _limit_choices(scope: Scope, transition: Transition, clause: InheritedClause) -> None:
    types = (choice.type for choice in transition.choices)
    sizes = [len(type_.values) for type_ in types if isinstance(type_, Ordinal) and type_.low < type_.high]
    sizes = [size for size in sizes if size <= text_limits.LISTED_CHOICES]
    # Each size is at least 2, so the first few settle it.
    if prod(sizes[: text_limits.COMBINATIONS.bit_length()]) > text_limits.COMBINATIONS:
        message = f"`any` has more than the limit of {text_limits.COMBINATIONS:,} combinations of values"
        scope.error(clause.node.span, message, "use a smaller subrange")


def _check_initializer(scope: Scope, transition: Transition, node: tree.Transition) -> None:
    for clause in node.clauses:
        if clause.keyword not in ("to", "provided"):
            message = f"`initialize` takes only `to` and `provided` clauses, not `{clause.keyword}`"
            scope.error(clause.span, message, "is `trans` missing before this?")
            return
        if isinstance(clause, tree.ToClause) and not clause.state:
            scope.error(clause.span, "`initialize` cannot go `to same`, as there is no state yet")
    if scope.body.states and transition.clauses.keys() <= {"provided"}:
        message = f"`{scope.body.name}` has states, so `initialize` needs a `to` clause"
        scope.error(_opening(node).span, message, f"such as `to {scope.body.states[0]}`")


def _check_body(scope: Scope, parts: list[tree.Node]) -> None:
    body = scope.body
    if body.states and not body.initializers:
        states = next(part for part in parts if isinstance(part, tree.States))
        hint = f"add `initialize to {body.states[0]} begin end;`"
        scope.error(states.span, f"`{body.name}` has states, but no `initialize` to choose the first", hint)
    if body.transitions and not body.header.module_class:
        hint = f"give `{body.header.name}` one, such as systemactivity or systemprocess"
        scope.error(body.transitions[0].span, "a module with no class cannot have transitions", hint)


def _make_names_distinct(scope: Scope) -> None:
    body = scope.body
    counts: dict[str, int] = defaultdict(int)
    taken = {transition.name.lower() for transition in body.transitions}
    for transition in body.transitions + body.initializers:
        name, key = transition.name, transition.name.lower()
        counts[key] += 1
        if counts[key] > 1:
            while f"{key}#{counts[key]}" in taken:
                counts[key] += 1
            transition.name = f"{name}#{counts[key]}"
            message = f"another transition is named `{name}`, so this one is called `{transition.name}`"
            scope.warn(transition.span, message)


class _Guards:
    """The `provided` clauses of a body, by the clause that they stand under."""

    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.siblings: dict[object, dict[InheritedClause, tuple[code.Expression, set[code.Variable]]]] = (
            defaultdict(dict)
        )
        self.otherwise: list[tuple[Transition, InheritedClause]] = []

    def note(self, transition: Transition, clauses: list[InheritedClause]) -> None:
        for clause in clauses:
            if isinstance(clause.value, code.Expression):
                self.siblings[clause.beneath].setdefault(clause, (clause.value, clause.uses))
            elif clause.node.keyword == "provided":
                self.otherwise.append((transition, clause))

    def find_rivals(self) -> None:
        firsts: dict[object, InheritedClause] = {}
        for transition, clause in self.otherwise:
            span, siblings = clause.node.span, self.siblings[clause.beneath].values()
            transition.rivals = [guard for guard, _ in siblings]
            first = firsts.setdefault(clause.beneath, clause)
            if first is not clause:
                self.scope.error(
                    span, f"there is already a `provided otherwise` here, on line {first.node.span.line}"
                )
            elif not siblings:
                hint = "its siblings stand under the very same outer clauses, not under a copy of them"
                self.scope.warn(span, "`provided otherwise` has no sibling, so it is always true", hint)
            for guard, uses in siblings:
                if unbound := uses.difference(transition.bound_variables):
                    name = min(variable.name for variable in unbound)
                    message = f"the guard on line {guard.span.line} uses `{name}`, which is not bound here"
                    self.scope.error(span, message, "put its `when` or `any` before the `provided` clauses")
