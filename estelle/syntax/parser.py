"""Tokens to a syntax tree.

Lark makes the tables, and the loop here runs them. That lets a word be a keyword in one place and a name in
another, lets the parse go on after an error, and builds each node as it is reduced, without recursion.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, cast

from estelle.support import text_limits
from estelle.support.collector import uncollected
from estelle.support.diagnostics import Diagnostic, Source, SourceError, Span
from estelle.syntax import repairs, tree
from estelle.syntax.tables import ABSENT, END, INLINE, ONLY_PART, tables
from estelle.syntax.tokens import NAME, UNRESERVED, Token, next_start, scan

_LOCAL_DECLARATIONS = (
    tree.Labels,
    tree.ConstantDefinition,
    tree.TypeDefinition,
    tree.Variables,
    tree.Routine,
)


@uncollected()
def parse(source: Source) -> tree.Root:
    """The tree of a specification. Raises SourceError."""
    tokens, warnings = scan(source)
    try:
        specification = cast(tree.Root, parse_tokens(source, tokens, "specification"))
    except SourceError as error:  # A comment that ends in the wrong place may be the cause.
        raise SourceError(*warnings, *error.diagnostics) from None
    specification.warnings = warnings
    return specification


def parse_leniently(source: Source) -> tree.Root:
    """The tree of as much as can be read, for an editor. Raises SourceError if that is not even a heading."""
    return cast(
        tree.Root, parse_tokens(source, scan(source, is_lenient=True)[0], "specification", is_lenient=True)
    )


def parse_type(source: Source) -> tree.Type:
    """The tree of a type that stands alone, such as `0..1`. Raises SourceError."""
    return cast(tree.Type, parse_tokens(source, scan(source)[0], "type"))


def parse_parts(span: Span) -> list[tree.Node]:
    """Some parts of a body, read as if they came just after `trans`. Raises SourceError."""
    opening = [Token(kind, span.start, span.start) for kind in ("specification", NAME, ";", "trans")]
    closing = [Token(kind, span.end, span.end) for kind in ("end", ".", END)]
    tokens = [*opening, *scan(span.source, span[1:])[0][:-1], *closing]
    return cast(tree.Root, parse_tokens(span.source, tokens, "specification")).parts[1:]


def parse_tokens(
    source: Source, tokens: list[Token], start_symbol: str, *, is_lenient: bool = False
) -> object:
    actions, rules, starts, _ = tables()
    builders = _builders()
    state, accepting = starts[start_symbol]
    stack = [state]
    values: list[Any] = []
    beginnings: list[int] = []
    errors: list[Diagnostic] = []
    pending = tokens[::-1]
    previous_end = 0
    while True:
        kind, start, end = pending[-1]
        row = actions[state]
        if kind in UNRESERVED and NAME in row and not (kind in row and repairs.is_keyword(stack, pending)):
            kind = NAME
        action = row.get(kind)
        while action is not None and action < 0:
            origin, length, builds, parts = rules[~action]
            if builds == ONLY_PART and length == 1 and type(values[-1]) is not Token:
                state = stack[-1] = actions[stack[-2]][origin]
            else:
                base = len(values) - length
                first = beginnings[base] if length else start
                built = _gather(source, values, base, parts)
                if builder := builders[~action]:
                    built = builder(Span(source, first, max(first, previous_end)), *built)
                del stack[base + 1 :], values[base:], beginnings[base:]
                state = actions[stack[-1]][origin]
                stack.append(state)
                values.append(built)
                beginnings.append(first)
            action = actions[state].get(kind)
        if action is not None:
            state = action
            stack.append(state)
            values.append(pending.pop())
            beginnings.append(start)
            previous_end = end
            if len(stack) > text_limits.PARSER_STACK:
                message = f"this is nested deeper than the limit of {text_limits.NESTING} levels"
                raise SourceError(*errors, Diagnostic(Span(source, start, end), message))
        elif kind == END and state == accepting:
            if errors:
                raise SourceError(*errors)
            return values[0]
        else:
            error, replacement = repairs.repair(source, stack, pending, previous_end)
            if is_lenient and replacement is None and (way := repairs.way_on(stack, beginnings, pending)):
                kept = len(values) - way.dropped
                del stack[kept + 1 :], values[kept:], beginnings[kept:], pending[len(pending) - way.skipped :]
                pending += (Token(each, previous_end, previous_end) for each in reversed(way.inserted))
                state = stack[-1]
                continue
            errors += [error] if error and not is_lenient else []
            if replacement is None or len(errors) == text_limits.SYNTAX_ERRORS:
                raise SourceError(*errors)
            pending[-1:] = reversed(replacement)


def _gather(source: Source, values: list[Any], base: int, parts: list[tuple[int, bool]]) -> Any:
    """The parts that a rule keeps of `values[base:]`."""
    gathered: list[Any] = []
    for position, spliced in parts:
        value = None if position == ABSENT else values[base + position]
        if type(value) is Token:
            text = source.text[value.start : value.end]
            gathered.append(tree.Word(Span(source, value.start, value.end), value.kind, text, text.lower()))
        elif not spliced:
            gathered.append(value)
        elif gathered:
            gathered += cast(list[Any], value)
        else:  # A growing list is not copied.
            gathered = cast(list[Any], value)
    return gathered


@cache
def _builders() -> list[Callable[..., object] | None]:
    """For each rule, what makes its value from its span and parts. None leaves them as a list."""
    special: dict[str, Callable[..., object] | None] = {
        INLINE: None,
        ONLY_PART: lambda _, part: part,
        "parts": _give_back_declarations,
    }
    return [
        special.get(rule.builds, getattr(tree, rule.builds.title().replace("_", ""), None))
        for rule in tables().rules
    ]


def _give_back_declarations(_: Span, *parts: tree.Node) -> list[tree.Node]:
    """A body's parts, with the declarations that lead up to a transition of no clauses moved into it."""
    kept: list[tree.Node] = []
    for part in parts:
        if isinstance(part, tree.Transition) and not part.clauses:
            first = len(kept)
            while first and type(kept[first - 1]) in _LOCAL_DECLARATIONS:
                first -= 1
            if first < len(kept) and first and isinstance(kept[first - 1], tree.Section | tree.Transition):
                part.declarations = kept[first:]
                part.span = part.span._replace(start=next_start(kept[first - 1].span))
                del kept[first:]
        kept.append(part)
    return kept
