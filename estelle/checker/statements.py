"""Pascal's statements, and Estelle's loops."""

from contextlib import suppress

from estelle.checker import calls, denoters, expressions, links
from estelle.checker.compatibility import host
from estelle.checker.expressions import condition
from estelle.checker.scopes import LABELS, UNKNOWN, FieldInScope, GotoLabel, Refused, Scope
from estelle.model import code
from estelle.model.types import Ordinal, Record
from estelle.syntax import tree


def label_name(word: tree.Word) -> tree.Word:
    """A label without leading zeros, which do not count."""
    digits = word.text.lstrip("0") or "0"
    return tree.Word(word.span, word.kind, digits, digits)


def final_labels(compound: tree.Compound) -> set[str]:
    """The labels after which a block does nothing more."""
    labels: set[str] = set()
    for node in reversed(compound.statements):
        met = set()
        while isinstance(node, tree.Labelled):
            met.add(label_name(node.label).key)
            node = node.statement
        if not isinstance(node, tree.Empty):
            break
        labels |= met
    return labels


def sequence(scope: Scope, nodes: list[tree.Statement]) -> list[code.Statement]:
    statements = []
    for node in nodes:
        while isinstance(node, tree.Labelled):
            node = _unlabelled(scope, node)
        if not isinstance(node, tree.Empty):
            statements.append(statement(scope, node))
    return statements


def _unlabelled(scope: Scope, node: tree.Labelled) -> tree.Statement:
    with suppress(Refused):
        scope.expect(label_name(node.label), GotoLabel, LABELS)
    return node.statement


def statement(scope: Scope, node: tree.Statement) -> code.Statement:
    with suppress(Refused), scope.nested(node.span):
        return _translate(scope, node)
    return code.Compound(node.span, [])


def _optional(scope: Scope, node: tree.Statement | None) -> code.Statement | None:
    return statement(scope, node) if node else None


def _translate(scope: Scope, node: tree.Statement) -> code.Statement:
    span = node.span
    match node:
        case tree.Assign():
            return _assign(scope, node)
        case tree.Compound():
            return code.Compound(span, sequence(scope, node.statements))
        case tree.If():
            test = condition(scope, node.condition)
            return code.If(span, test, statement(scope, node.then), _optional(scope, node.otherwise))
        case tree.Invoke():
            return calls.procedure_call(scope, node)
        case tree.Empty():
            return code.Compound(span, [])
        case tree.Labelled():
            return statement(scope, _unlabelled(scope, node))
        case tree.Case():
            return _case(scope, node)
        case tree.While():
            return code.While(span, condition(scope, node.condition), statement(scope, node.statement))
        case tree.Repeat():
            return code.Repeat(span, sequence(scope, node.statements), condition(scope, node.condition))
        case tree.For():
            return _for(scope, node)
        case tree.With():
            return _with(scope, node, 0)
        case tree.Goto():
            return _goto(scope, node)
        case tree.All():
            inner = scope.inner()
            return code.All(span, denoters.bind(inner, node.domains, "all"), statement(inner, node.statement))
        case tree.ForOne():
            inner = scope.inner()
            variables = denoters.bind(inner, node.domains, "forone")
            test, chosen = condition(inner, node.condition), statement(inner, node.statement)
            return code.ForOne(span, variables, test, chosen, _optional(scope, node.otherwise))
    return links.statement(scope, node)


def _assign(scope: Scope, node: tree.Assign) -> code.Assign:
    try:
        target = expressions.target(scope, node.target)
    except Refused:
        expressions.checked(scope, node.value, UNKNOWN)
        raise
    return code.Assign(node.span, target, expressions.of_type(scope, node.value, target.type))


def _case(scope: Scope, node: tree.Case) -> code.Case:
    selector: code.Expression = code.Constant(node.selector.span, UNKNOWN, 0)
    with suppress(Refused):
        selector, _ = expressions.ordinal(scope, node.selector)
    taken: set[object] = set()
    arms = []
    for arm in node.arms:
        labels = expressions.case_labels(scope, arm.labels, selector.type, taken)
        with scope.nested(arm.span):
            arms.append(code.Arm(arm.span, labels, statement(scope, arm.statement)))
    return code.Case(node.span, selector, arms, _optional(scope, node.otherwise))


def _for(scope: Scope, node: tree.For) -> code.For:
    word = node.control
    variable = code.Variable(word.text, word.span, UNKNOWN, code.Storage.LOCAL)
    with suppress(Refused):
        variable = _control_variable(scope, word)
    # A loop that never runs may have bounds outside its variable's range.
    first = expressions.of_type(scope, node.first, host(variable.type))
    last = expressions.of_type(scope, node.last, host(variable.type))
    scope.context.read_only[variable] = "the variable of a `for` around this"
    repeated = statement(scope, node.statement)
    del scope.context.read_only[variable]
    control = code.Name(word.span, variable.type, variable)
    loop = code.For(node.span, control, first, last, node.direction.key == "downto", repeated)
    scope.context.loops.append((loop, variable))
    return loop


def _control_variable(scope: Scope, word: tree.Word) -> code.Variable:
    variable = scope.expect(word, code.Variable)
    expressions.target(scope, tree.Name(word.span, word))
    if variable.storage is code.Storage.REFERENCE:
        scope.refuse(word.span, f"`{word.text}` is a var parameter, so it cannot control a `for`")
    if not isinstance(variable.type, Ordinal):
        scope.refuse(
            word.span, f"the variable of a `for` must be of an ordinal type, not {variable.type.name}"
        )
    return variable


def _with(scope: Scope, node: tree.With, position: int) -> code.Statement:
    if position == len(node.records):
        return statement(scope, node.statement)
    written = node.records[position]
    inner = scope.inner()
    record: code.Expression = code.Constant(written.span, UNKNOWN, 0)
    with suppress(Refused):
        record = _record_variable(scope, written)
    alias = code.Variable(written.span.phrase, written.span, record.type, code.Storage.REFERENCE)
    root = code.root_of(record)
    if isinstance(root, code.Name) and root.variable in scope.context.received:
        scope.context.received.add(alias)
    if isinstance(record.type, Record):
        for member in record.type.fields:
            inner.admit(member.name, FieldInScope(alias, member))
    else:
        inner.incomplete = True
    with scope.nested(written.span):
        return code.With(node.span, alias, record, _with(inner, node, position + 1))


def _record_variable(scope: Scope, node: tree.Expression) -> code.Expression:
    record = expressions.known(scope, node, place=True)
    if not isinstance(record.type, Record) or not expressions.is_variable(record):
        scope.refuse(node.span, f"`with` needs a record variable, and `{node.span.phrase}` is not one")
    return record


def _goto(scope: Scope, node: tree.Goto) -> code.Goto:
    block = scope.expect(label_name(node.label), GotoLabel, LABELS).ends
    if block is None:
        message = "a `goto` may lead only to the end of a routine or a transition"
        scope.refuse(node.span, message, f"put `{node.label.text}:` just before the block's last `end`")
    block.is_left = True
    return code.Goto(node.span, block)
