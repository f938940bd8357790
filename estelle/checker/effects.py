"""The side effects of routines, propagated over the call graph, and the rules that forbid them."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from estelle.analysis.reach import nodes_of
from estelle.checker.scopes import Scope
from estelle.model import code
from estelle.model.code import Routine, Storage, Variable, root_of
from estelle.model.machines import Header
from estelle.support.diagnostics import Span

_ACTIONS = (code.Output, *code.RESTRUCTURING)
_CHANGED_ARGUMENT = {"new": 0, "pack": 2, "unpack": 1}


@dataclass(eq=False)
class _Effects:
    own: set[Variable]
    calls: list[code.Call | code.RoutineName] = field(default_factory=list)
    aliases: dict[Variable, code.Expression] = field(default_factory=dict)
    uses_instance: Span | None = None
    changes_instance: Span | None = None
    changes: dict[Variable, Span] = field(default_factory=dict)
    """Var parameters, and variables of the routines around it."""
    module_changes: dict[Variable, Span] = field(default_factory=dict)

    def progress(self) -> tuple[bool, bool, int]:
        return bool(self.uses_instance), bool(self.changes_instance), len(self.changes | self.module_changes)

    def change(self, place: code.Expression) -> None:
        root = root_of(place)
        while isinstance(root, code.Name) and root.variable in self.aliases:
            root = root_of(self.aliases[root.variable])
        if isinstance(root, code.Name) and root.variable.storage is not Storage.MODULE:
            if root.variable not in self.own:
                self.changes.setdefault(root.variable, place.span)
        elif isinstance(root, code.Name | code.Exported):
            self.changes_instance = self.changes_instance or place.span
            if isinstance(root, code.Name):
                self.module_changes.setdefault(root.variable, place.span)


def check(scope: Scope) -> None:
    context = scope.context
    effects = {routine: _direct(routine) for routine in context.routines}
    _propagate(effects)
    for span, routine in context.borrowed:
        if routine in effects and (use := effects[routine].uses_instance):
            message = f"`{routine.name}` works on the outer body that declares it, so it cannot be used here"
            scope.error(span, message, f"line {use.line} has `{use.phrase}`")
    for loop, variable in context.loops:
        _protect_control(scope, loop, variable, effects)
    for routine, found in effects.items():
        outside = [span for variable, span in found.changes.items() if variable not in routine.parameters]
        changes = found.changes.values() if routine.result else outside
        where = found.changes_instance or next(iter(changes), None)
        if where and (routine.result or routine in context.pure):
            kind = "function" if routine.result else "pure procedure"
            hint = f"see `{where.phrase}` on line {where.line}"
            scope.warn(routine.span, f"the {kind} `{routine.name}` has a side effect", hint)


def _protect_control(
    scope: Scope, loop: code.For, variable: Variable, effects: dict[Routine, _Effects]
) -> None:
    """ISO 7185 lets no routine change the variable of a `for` that is running."""
    for call in loop.statement.walk():
        if isinstance(call, code.Call | code.RoutineName) and (found := effects.get(call.routine)):
            where = found.changes.get(variable) or found.module_changes.get(variable)
            if where and variable not in call.routine.parameters:
                message = (
                    f"`{call.routine.name}` changes `{variable.name}`, the variable of a `for` around this"
                )
                scope.error(call.span, message, f"see line {where.line}; declare a variable of its own there")


def _direct(routine: Routine) -> _Effects:
    assert routine.block
    effects = _Effects(routine.own_variables)
    for node in nodes_of(routine.block.statement):
        if _uses_instance(node):
            effects.uses_instance = effects.uses_instance or node.span
        if isinstance(node, _ACTIONS):
            effects.changes_instance = effects.changes_instance or node.span
        match node:
            case code.With():
                effects.aliases[node.alias] = node.record
            case code.Assign(target=place) | code.For(control=place):
                effects.change(place)
            case code.RequiredCall(name=name) if name in _CHANGED_ARGUMENT:
                effects.change(node.arguments[_CHANGED_ARGUMENT[name]])
            case code.Call() | code.RoutineName():
                effects.calls.append(node)
    return effects


def _uses_instance(node: code.Node) -> bool:
    if isinstance(node, code.All | code.ForOne | code.Exist):
        return any(isinstance(variable.type, Header) for variable in node.variables)
    if isinstance(node, code.Name):
        return node.variable.storage is Storage.MODULE
    return isinstance(node, (code.PointName, code.Exported, *_ACTIONS))


def _propagate(effects: dict[Routine, _Effects]) -> None:
    callers = defaultdict(list)
    for caller, found in effects.items():
        for call in found.calls:
            callers[call.routine].append((caller, call))
    pending = list(effects)
    while pending:
        routine = pending.pop()
        theirs = effects[routine]
        for caller, call in callers[routine]:
            ours = effects[caller]
            before = ours.progress()
            ours.uses_instance = ours.uses_instance or theirs.uses_instance
            ours.changes_instance = ours.changes_instance or theirs.changes_instance
            ours.module_changes = theirs.module_changes | ours.module_changes
            for place in list(_changed_by(call, theirs)):
                ours.change(place)
            if ours.progress() != before:
                pending.append(caller)


def _changed_by(call: code.Call | code.RoutineName, effects: _Effects) -> Iterator[code.Expression]:
    parameters = call.routine.parameters
    for variable, span in effects.changes.items():
        if variable not in parameters:
            yield code.Name(span, variable.type, variable)
        elif isinstance(call, code.Call):
            yield call.arguments[parameters.index(variable)]
