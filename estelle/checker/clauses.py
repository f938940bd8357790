"""The stack of clauses that transitions inherit.

A clause is checked once, among the names bound where it is written, and transitions under it share that.
Only if a later group replaces the `when` or `any` whose variables it uses is it checked again, among the new.
"""

from contextlib import suppress
from dataclasses import dataclass, field

from estelle.checker import denoters, expressions, links
from estelle.checker.compatibility import is_number, plain_value
from estelle.checker.scopes import STATES, NamedStates, Refused, Scope
from estelle.model import code
from estelle.model.machines import Delay, When
from estelle.model.types import INTEGER
from estelle.syntax import tree

_BINDERS = {"any": 0, "when": 1}
"""The clauses that bind names, in the order that they do so within a group."""


@dataclass(eq=False)
class InheritedClause:
    node: tree.Clause
    group: int
    beneath: object
    """The clause under it on the stack, or the section. Siblings have the same."""
    value: tuple[int, ...] | int | When | Delay | code.Expression | None = None
    names: Scope | None = None
    """What it binds."""
    binds: list[code.Variable] = field(default_factory=list)
    uses: set[code.Variable] = field(default_factory=set)
    """The variables of other clauses that it reads."""
    checked: bool = False
    failed: bool = False


class Stack:
    """The clauses in force under one `trans` or `initialize`."""

    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.clauses: list[InheritedClause] = []
        self._groups = 0

    def push(self, group: list[tree.Clause]) -> None:
        kinds = [clause.node.keyword for clause in self.clauses]
        first = group[0].keyword if group else None
        del self.clauses[max((place for place, kind in enumerate(kinds) if kind == first), default=0) :]
        self._groups += 1
        for node in group:
            self.scope.nested(node.span, len(self.clauses))
            for rival in self.in_force:
                if rival.node.keyword == node.keyword != "any":
                    self._report_twice(node, rival)
            self.clauses.append(
                InheritedClause(node, self._groups, self.clauses[-1] if self.clauses else self)
            )

    @property
    def in_force(self) -> list[InheritedClause]:
        """Of several clauses of one kind, other than `any`, only the latest counts."""
        latest = {clause.node.keyword: clause for clause in self.clauses}
        return [c for c in self.clauses if c.node.keyword == "any" or c is latest[c.node.keyword]]

    def _report_twice(self, node: tree.Clause, rival: InheritedClause) -> None:
        keyword, line = node.keyword, rival.node.span.line
        hint = "write `trans` before it to inherit no clauses" if rival.group != self._groups else ""
        if hint and keyword != "provided":  # A second guard could be meant to add to the first.
            self.scope.warn(node.span, f"this replaces the `{keyword}` inherited from line {line}", hint)
        else:
            message = f"this transition already has a `{keyword}` clause, on line {line}"
            self.scope.error(node.span, message, hint)

    def check(self) -> Scope:
        """Bring every clause up to date. Returns the scope of the names that they bind."""
        scope = self.scope.inner()
        bound: set[code.Variable] = set()
        clauses = self.in_force
        for clause in sorted(clauses, key=lambda each: (each.group, _BINDERS.get(each.node.keyword, 2))):
            if not clause.checked:
                _check(scope, clause, bound)
            if clause.names:
                scope.entries.update(clause.names.entries)
                scope.incomplete |= clause.failed
                bound.update(clause.binds)
        for clause in sorted(clauses, key=lambda each: _BINDERS.get(each.node.keyword, 2)):
            if not clause.uses <= bound:
                bound.difference_update(clause.binds)
                _check(scope, clause, bound)
                bound.update(clause.binds)
                scope.entries.update(clause.names.entries if clause.names else {})
        return scope


def _check(scope: Scope, clause: InheritedClause, bound: set[code.Variable]) -> None:
    clause.checked, clause.failed, clause.value, clause.uses = True, True, None, set()
    read: list[code.Expression | None] = []
    with suppress(Refused):
        match node := clause.node:
            case tree.FromClause():
                clause.value = states(scope, node.states)
            case tree.ToClause(state=tree.Word() as word):
                clause.value = _target(scope, word)
            case tree.AnyClause():
                clause.names = scope.inner()
                clause.binds = denoters.bind(clause.names, node.domains, "any")
            case tree.WhenClause():
                clause.names = scope.inner()
                clause.value = when = _when(scope, clause.names, node)
                clause.binds, read = when.parameters, [when.point]
            case tree.ProvidedClause(condition=tree.Expression() as written):
                clause.value = guard = expressions.condition(scope, written)
                read = [guard]
            case tree.PriorityClause():
                clause.value = _priority(scope, node.value)
            case tree.DelayClause():
                clause.value = delay = _delay(scope, node)
                read = [delay.least, delay.most]
        clause.failed = False
    if bound:
        parts = (part for expression in read if expression for part in expression.walk())
        clause.uses = {part.variable for part in parts if isinstance(part, code.Name)} & bound


def states(scope: Scope, words: list[tree.Word]) -> tuple[int, ...]:
    """The states that a list of states and sets of them names, each once."""
    indices: list[int] = []
    for word in words:
        with suppress(Refused):
            indices += scope.expect(word, NamedStates, STATES).indices
    return tuple(dict.fromkeys(indices))


def _target(scope: Scope, word: tree.Word) -> int:
    named = scope.expect(word, NamedStates, STATES)
    if named.is_set:
        scope.refuse(word.span, f"`to` needs one state, and `{word.text}` is a set of states")
    return named.indices[0]


def _when(scope: Scope, names: Scope, node: tree.WhenClause) -> When:
    point, type_ = links.own_point(scope, node.point, "when")
    interaction = links.interaction(scope, type_, node.interaction, sending=False)
    parameters = [
        code.Variable(member.name, node.interaction.span, member.type, code.Storage.LOCAL)
        for member in interaction.parameters.fields
    ]
    scope.context.received.update(parameters)
    declared = [parameter.name.lower() for parameter in parameters]
    listed = node.parameters or []
    if [word.key for word in listed] != [key for key in declared if any(word.key == key for word in listed)]:
        _rename(names, node, parameters)
    else:
        for word in listed:
            scope.member(word, interaction.parameters.fields)
    if mentions := scope.context.mentions:
        pairs = zip(parameters, interaction.parameters.fields, strict=True)
        mentions.originals |= {id(parameter): (parameter, member) for parameter, member in pairs}
    for parameter in parameters:
        if parameter.name.lower() not in names.entries:
            names.admit(parameter.name, parameter)
    return When(point, interaction, parameters)


def _rename(names: Scope, node: tree.WhenClause, parameters: list[code.Variable]) -> None:
    """Let the names that a `when` lists stand for the parameters in their places."""
    listed = node.parameters or []
    declared = [parameter.name.lower() for parameter in parameters]
    misplaced = any(
        word.key in declared and word.key != key for word, key in zip(listed, declared, strict=False)
    )
    if misplaced or len(listed) != len(parameters):
        heading = ", ".join(parameter.name for parameter in parameters)
        has = f"the parameters ({heading})" if parameters else "no parameters"
        names.refuse(node.span, f"`{node.interaction.text}` has {has}")
    for word, parameter in zip(listed, parameters, strict=True):
        names.declare(word, parameter)


def _priority(scope: Scope, node: tree.Expression) -> int:
    priority = expressions.constant(scope, node)
    if priority.type is not INTEGER or not isinstance(priority.value, int) or priority.value < 0:
        scope.refuse(node.span, "a priority must be an integer that is not negative")
    return priority.value


def _delay(scope: Scope, node: tree.DelayClause) -> Delay:
    least = _time(scope, node.least)
    if isinstance(node.most, tree.Word):
        return Delay(least, None)
    most = _time(scope, node.most) if node.most else least
    first, last = plain_value(least), plain_value(most)
    if first is not None and last is not None and first > last:
        scope.refuse(node.span, f"the least delay, {first}, is greater than the greatest, {last}")
    return Delay(least, most)


def _time(scope: Scope, node: tree.Expression) -> code.Expression:
    time = expressions.known(scope, node)
    if not is_number(time.type):
        scope.refuse(node.span, f"a delay must be a number, not {time.type.name}")
    if (plain_value(time) or 0) < 0:
        scope.refuse(node.span, "a delay cannot be negative")
    return time
