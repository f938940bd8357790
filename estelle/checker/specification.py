"""A syntax tree to a checked specification."""

import sys
from collections.abc import Callable, Collection, Mapping, Sequence
from types import MappingProxyType

from estelle.checker import bodies, calls, effects, modules
from estelle.checker.mentions import Mentions
from estelle.checker.scopes import Context, RequiredRoutine, Scope
from estelle.model.code import Constant
from estelle.model.machines import Body, Header, Model, ModuleClass
from estelle.model.types import BOOLEAN, CHAR, INTEGER, MAXINT, REAL
from estelle.support import text_limits
from estelle.support.collector import uncollected
from estelle.support.diagnostics import Diagnostic, SourceError, Span, UnusedName, did_you_mean
from estelle.syntax import tree as syntax

_NONE: Mapping[str, str] = MappingProxyType({})
_GUESSES: list[Callable[[int], int]] = [
    lambda earlier: earlier + 1,
    lambda _: 2,
    lambda earlier: 10 * (earlier + 1),
    lambda earlier: 1000 // (earlier + 1),
    lambda earlier: 100_000 * earlier,
    lambda earlier: 100_000 * (earlier + 1),
]


@uncollected()
def check(
    tree: syntax.Root,
    constants: Mapping[str, str] = _NONE,
    types: Mapping[str, str] = _NONE,
    *,
    supplied: Collection[str] = (),
    guess: Callable[[int], int] | None = None,
    mentions: Mentions | None = None,
    scopes: dict[Body, Scope] | None = None,
) -> Model:
    """Resolve names and types, and apply the static rules.

    `constants` and `types` are the texts of `--const` and `--type` by name, and `supplied` names the routines
    of `--primitives`. Raises SourceError with every error found, or InputError for a text that is unusable.
    Python's recursion limit is raised, for good, to what a walk over the result may need. With `mentions`,
    errors are left among the warnings, and the model is good only for looking up names. Each body's
    names are left in `scopes`.
    """
    sys.setrecursionlimit(max(sys.getrecursionlimit(), text_limits.PYTHON_FRAMES))
    context = Context(_by_key(constants), _by_key(types), frozenset(name.lower() for name in supplied))
    context.diagnostics, context.guess = dict.fromkeys(tree.warnings), guess
    context.mentions, context.complete = mentions, {} if scopes is None else scopes
    context.root_constants = {
        part.name.key for part in tree.parts if isinstance(part, syntax.ConstantDefinition)
    }
    name = tree.name
    header = Header(name.text, name.span, modules.module_class(tree.module_class), [], [], [])
    root = Body(name.text, name.span, header)
    scope = required_names(context, root, name.span)
    if tree.module_class and header.module_class in (ModuleClass.PROCESS, ModuleClass.ACTIVITY):
        message = f"a specification is not inside a system, so it cannot be of class {header.module_class}"
        scope.error(tree.module_class.span, message, f"make it a system{header.module_class}")
    timescale = _apply_options(scope, tree.options)
    bodies.fill(scope, root, tree.parts)
    effects.check(scope)
    diagnostics = context.in_order()
    failed = any(diagnostic.severity == "error" for diagnostic in diagnostics)
    _all_used("--const", constants, context.constant_names, "constant", lenient=failed)
    _all_used("--type", types, context.open_type_names, "open (`...`) type", lenient=failed)
    if failed and not mentions:
        raise SourceError(*diagnostics)
    declared = {key: type_ for key, (_, type_) in context.types.items()}
    return Model(
        tree.span.source,
        root,
        timescale,
        diagnostics,
        context.primitives,
        declared,
        context.is_long,
        context.guessed,
    )


def check_partial(
    tree: syntax.Root, constants: Mapping[str, str], types: Mapping[str, str], supplied: Collection[str]
) -> Model:
    """As `check`, but a constant may lack its value. Several are tried, and only what all show is told."""
    models, found = list[Model](), list[Sequence[Diagnostic]]()
    for guess in _GUESSES:
        try:
            models.append(check(tree, constants, types, supplied=supplied, guess=guess))
            found.append(models[-1].warnings)
        except SourceError as error:
            found.append(error.diagnostics)
        if models and not models[0].guessed:
            return models[0]
    places = set.intersection(*({each.span for each in diagnostics} for diagnostics in found))
    if models:
        models[0].warnings = [each for each in models[0].warnings if each.span in places]
        return models[0]
    if any(each.severity == "error" and each.span in places for each in found[0]):
        raise SourceError(*(each for each in found[0] if each.span in places))
    return check(tree, constants, types, supplied=supplied)  # No guess fits, so this asks for the values.


def _by_key(texts: Mapping[str, str]) -> dict[str, str]:
    return {name.strip().lower(): text for name, text in texts.items()}


def required_names(context: Context, root: Body, span: Span) -> Scope:
    scope = Scope(context, root)
    for type_ in (INTEGER, BOOLEAN, CHAR, REAL):
        scope.admit(type_.name, type_)
    for value, label in enumerate(BOOLEAN.labels):
        scope.admit(label, Constant(span, BOOLEAN, value))
    scope.admit("maxint", Constant(span, INTEGER, MAXINT))
    for name in calls.REQUIRED:
        if name != "assert" or name not in context.supplied:
            scope.admit(name, RequiredRoutine(name))
    return scope


def _apply_options(scope: Scope, options: list[syntax.DefaultQueue | syntax.Timescale]) -> str | None:
    """Set the default queue discipline. Returns the time scale."""
    timescale = None
    for position, option in enumerate(options):
        if any(type(earlier) is type(option) for earlier in options[: min(position, 2)]):
            scope.error(option.span, "this option is given twice")
        if isinstance(option, syntax.Timescale):
            timescale = option.unit.text
        else:
            scope.context.common_queues = option.discipline.key == "common"
    return timescale


def _all_used(
    flag: str, given: Mapping[str, str], declared: dict[str, str], kind: str, *, lenient: bool
) -> None:
    """Reject undeclared names. With `lenient`, only typos, as errors may have hidden a declaration."""
    for name in given:
        if name.strip().lower() not in declared:
            hint = did_you_mean(name, declared.values())
            if hint or not lenient:
                hint = hint or f"it has {', '.join(declared.values()) or 'none'}"
                raise UnusedName(f"{flag} {name}: the specification has no {kind} of that name; {hint}", name)
