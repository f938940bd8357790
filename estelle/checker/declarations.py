"""Pascal's declarations and blocks."""

from collections.abc import Callable, Iterable
from functools import cache, partial

from estelle.checker import constants, denoters, expressions, statements
from estelle.checker.compatibility import congruent
from estelle.checker.scopes import LABELS, Entry, GotoLabel, Refused, Scope
from estelle.model.code import Block, Compound, Constant, Routine, Storage, Variable
from estelle.model.machines import Header
from estelle.model.types import Ordinal, Real, Type, innermost
from estelle.support.diagnostics import InputError, Source, SourceError
from estelle.support.text_limits import CELLS
from estelle.syntax import tree
from estelle.syntax.parser import parse_type


class Declarations:
    """The declarations of a body or block: `enter` each, then `resolve`, then `check_routines`."""

    def __init__(self, scope: Scope, storage: Storage) -> None:
        self.scope = scope
        self.storage = storage
        self.entries: list[Entry] = []
        self._routines: list[tuple[Entry, tree.Routine, tree.Routine]] = []
        """Each with its first declaration and the one that defines it."""
        self._forward: dict[str, tuple[Entry, tree.Routine]] = {}

    def enter(self, node: tree.Node) -> None:
        scope = self.scope
        match node:
            case tree.ConstantDefinition():
                self.entries.append(scope.declare(node.name, partial(_constant, scope, node)))
            case tree.TypeDefinition():
                written = _given_type(scope, node) or node.type
                denoters.declare_enumerations(scope, written, node.name.text)
                define = partial(_type, scope, node.name, written, scope.context.depth)
                self.entries.append(scope.declare(node.name, define))
            case tree.Variables():
                self.enter_variables(node, denoters.data_type)
            case tree.Routine():
                self._enter_routine(node)

    def enter_variables(self, node: tree.Variables, denoted: Callable[[Scope, tree.Type], Type]) -> None:
        denoters.declare_enumerations(self.scope, node.type)
        shared_type = cache(partial(denoted, self.scope, node.type))

        def variable(word: tree.Word) -> Variable:
            return Variable(word.text, word.span, shared_type(), self.storage)

        self.entries += [self.scope.declare(word, partial(variable, word)) for word in node.names]

    def _enter_routine(self, node: tree.Routine) -> None:
        word = node.heading.name
        is_forward = isinstance(node.block, tree.Word) and node.block.key == "forward"
        if word.key in self._forward and not is_forward:
            self._routines.append((*self._forward.pop(word.key), node))
            self.scope.note_use(word, self._routines[-1][0])
            return
        entry = self.scope.declare(word, partial(_heading, self.scope, node.heading))
        self.entries.append(entry)
        if is_forward:
            self._forward[word.key] = entry, node
        else:
            self._routines.append((entry, node, node))

    def resolve(self) -> tuple[list[Variable], list[Routine]]:
        meanings = [entry.resolve() for entry in self.entries]
        denoters.tie_pointers(self.scope)
        for _, node in self._forward.values():
            word = node.heading.name
            self.scope.error(word.span, f"`{word.text}` is declared `forward`, but its block never comes")
        return (
            [meaning for meaning in meanings if isinstance(meaning, Variable)],
            [meaning for meaning in meanings if isinstance(meaning, Routine)],
        )

    def check_routines(self) -> None:
        for entry, first, node in self._routines:
            if isinstance(entry.meaning, Routine):
                if first.pure or node.pure:
                    self.scope.context.pure.add(entry.meaning)
                if node is first or _agrees(self.scope, entry.meaning, node.heading):
                    with self.scope.nested(node.span):
                        define_routine(self.scope, entry.meaning, node)


def _constant(scope: Scope, node: tree.ConstantDefinition) -> Constant:
    context, word = scope.context, node.name
    context.constant_names[word.key] = word.text
    text = context.constants.get(word.key)
    if isinstance(node.value, tree.AnyValue):
        type_ = scope.expect(node.value.type, Type)
        if text is None and context.guess and isinstance(type_, Ordinal | Real):
            guess = _nearest(context.guess(len(context.guessed)), type_)
            text = context.guessed.setdefault(word.text, guess)
        if text is None:
            scope.refuse(
                node.span, f"`{word.text}` has no value", f"give it one with --const {word.text}=..."
            )
        return constants.given(word.text, text, type_, word.span)
    defined = expressions.constant(scope, node.value)
    outermost = scope.parent is not None and scope.parent.parent is None
    if text is None or (word.key in context.root_constants and not outermost):
        return defined
    return constants.overriding(word.text, text, defined)


def _nearest(number: int, type_: Ordinal | Real) -> str:
    if isinstance(type_, Real):
        return str(number)
    return type_.spell(min(max(number, type_.values[0]), type_.values[-1]))


def _given_type(scope: Scope, node: tree.TypeDefinition) -> tree.Type | None:
    """What `--type` says of a type that is left open."""
    if not isinstance(node.type, tree.OpenType):
        return None
    scope.context.open_type_names[node.name.key] = node.name.text
    text = scope.context.type_texts.get(node.name.key)
    try:
        return None if text is None else parse_type(Source(f"--type {node.name.text}", text))
    except SourceError as error:
        cause = next(each.message for each in error.diagnostics if each.severity == "error")
        raise InputError(f"--type {node.name.text}={text}: {cause}") from None


def _type(scope: Scope, word: tree.Word, node: tree.Type, depth: int) -> Type:
    type_ = denoters.data_type(scope, node, word.text)
    declared = scope.context.types
    if word.key not in declared or depth < declared[word.key][0]:
        declared[word.key] = depth, type_
    return type_


def _heading(scope: Scope, node: tree.Heading) -> Routine:
    word = node.name
    routine = Routine(word.text, word.span, [], None)
    names = scope.inner()
    for section in node.parameters:
        if isinstance(section, tree.Heading):
            with scope.nested(section.span):
                routine.parameters.append(_heading(scope, section))
            names.declare(section.name, routine.parameters[-1])
            continue
        storage = Storage.REFERENCE if isinstance(section, tree.References) else Storage.LOCAL
        type_ = denoters.any_type_or_unknown(scope, section.type)  # It may be a module header.
        for name in section.names:
            routine.parameters.append(Variable(name.text, name.span, type_, storage))
            names.declare(name, routine.parameters[-1])
    if node.result and node.kind.key == "procedure":
        scope.refuse(node.result.span, "a procedure has no result", "declare it as a function")
    if not node.result and node.kind.key == "function":
        scope.refuse(word.span, f"the function `{word.text}` needs a result type")
    if node.result:
        type_ = denoters.data_type_or_unknown(scope, node.result)
        routine.result = Variable(word.text, word.span, type_, Storage.LOCAL)
    return routine


def _agrees(scope: Scope, forward: Routine, node: tree.Heading) -> bool:
    """Whether the heading that follows a forward declaration is bare, or repeats it."""
    agrees = (node.kind.key == "function") == (forward.result is not None)
    if agrees and (node.parameters or node.result):
        try:
            repeated = _heading(scope, node)
        except Refused:
            return False
        denoters.tie_pointers(scope)
        for section in node.parameters:
            for word in [section.name] if isinstance(section, tree.Heading) else section.names:
                scope.note_use(
                    word, next((p for p in forward.parameters if p.name.lower() == word.key), None)
                )
        repeated.parameters = repeated.parameters or forward.parameters
        ours, theirs = ([each.name.lower() for each in routine.parameters] for routine in (forward, repeated))
        agrees = ours == theirs and congruent(forward, repeated)
    if not agrees:
        scope.error(node.span, f"this differs from the forward declaration on line {forward.span.line}")
    return agrees


def define_routine(scope: Scope, routine: Routine, node: tree.Routine) -> None:
    context = scope.context
    if isinstance(node.block, tree.Word):
        for parameter in routine.parameters:
            if isinstance(parameter, Variable) and isinstance(innermost(parameter.type), Header):
                scope.error(parameter.span, "a primitive cannot take a module variable")
        routine.primitive = True
        context.primitives.append(routine)
        return
    inner = scope.inner()
    inner.routines += (routine,)
    for parameter in routine.parameters:
        inner.admit(parameter.name, parameter, parameter.span)
    context.routines.append(routine)
    reported = len(context.diagnostics)
    routine.block = block(inner, node.block.declarations, node.block.statement)
    if routine.result and routine not in context.results_set and reported == len(context.diagnostics):
        scope.warn(routine.span, f"the function `{routine.name}` never assigns its result")


def block(scope: Scope, nodes: list[tree.Node], compound: tree.Compound) -> Block:
    """The block of a routine or a transition, whose names go in `scope`."""
    checked = Block([], [], Compound(compound.span, []))
    declarations = Declarations(scope, Storage.LOCAL)
    for node in nodes:
        if isinstance(node, tree.Labels):
            final = statements.final_labels(compound)
            for word in map(statements.label_name, node.labels):
                scope.declare(word, GotoLabel(checked if word.key in final else None), LABELS)
        else:
            declarations.enter(node)
    checked.variables, checked.routines = declarations.resolve()
    limit_cells(scope, checked.variables)
    declarations.check_routines()
    checked.statement.statements = statements.sequence(scope, compound.statements)
    return checked


def limit_cells(scope: Scope, variables: Iterable[Variable]) -> None:
    cells = 0
    for variable in variables:
        cells += variable.type.size
        if cells > CELLS:
            message = f"with `{variable.name}`, the variables have more than the limit of {CELLS:,} cells"
            scope.error(variable.span, message)
            return
