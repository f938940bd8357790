"""Looking ahead without building: to tell a keyword from a name, and to explain and mend a syntax error."""

from collections.abc import Iterable, Sequence
from itertools import product
from typing import NamedTuple

from estelle.support.diagnostics import Diagnostic, Source, Span, did_you_mean
from estelle.syntax.tables import END, tables
from estelle.syntax.tokens import NAME, UNRESERVED, Token

_HORIZON = 8
"""A repair is trusted if this many tokens then fit."""

_TRUSTED, _MOST_LEFT_OUT = 4, 20
_ENDINGS = [[".", END], ["end"], [";", "end"], [")"], ["]"], ["then"], ["do"], ["begin", "end"]]
_FORGOTTEN = (";", "then", "do", "of", ")", "]", ",", ":")
_CONFUSED = {"=": (":=", ":"), ":=": ("=",), ":": ("=", ":=", ";"), ",": (";",), ";": (",",)}
_OPERATORS = {"+", "-", "*", "/", "div", "mod", "and", "or", "=", "<>", "<", "<=", ">", ">=", "in"}
_PASCAL_DECLARATIONS = {"label", "const", "type", "var", "procedure", "function", "pure"}
_CLAUSES = {"from", "to", "when", "provided", "priority", "delay", "any"}
_VALUES = {NAME, "INTEGER", "REAL", "STRING", "nil", "(", "[", "not", "exist", "+", "-"}
_STATEMENTS = {NAME, "INTEGER", "begin", "goto", "if", "case", "while", "repeat", "for", "with", "all"}
_STATEMENTS |= {"forone", "init", "release", "terminate", "connect", "disconnect", "attach", "detach"}
_PHRASES = [
    # A phrase, the symbol that shows that it fits, and the symbols that it stands for.
    ("a statement", "while", _STATEMENTS | {"output", ";", "else", "otherwise"}),
    ("a type", "record", _VALUES | {"^", "packed", "array", "set", "record"}),
    ("an expression", "nil", _VALUES),
    ("an operator", "div", _OPERATORS | {"(", "[", ".", "^"}),
    ("a declaration", "channel", _PASCAL_DECLARATIONS | {"channel", "module", "body", "ip", "modvar"}),
    ("a declaration", "const", _PASCAL_DECLARATIONS),
    ("a transition", "trans", _CLAUSES | {"trans", "initialize", "name", "begin", "state", "stateset"}),
    ("a clause", "provided", _CLAUSES),
]
_WORDS = {NAME: "a name", "INTEGER": "a number", END: "the end of the text"}


class Repair(NamedTuple):
    error: Diagnostic | None
    """None if what was left out may be left out."""
    tokens: list[Token] | None
    """What to read in place of the token at fault. None if no guess can be trusted."""


class WayOn(NamedTuple):
    dropped: int
    """Symbols, from the top of the stack."""
    skipped: int
    inserted: Sequence[str] = ()


def reach(stack: list[int], kinds: Iterable[str]) -> int:
    """How many of `kinds` fit after what is on the stack. The first is taken as it is, even if unreserved."""
    actions, rules, starts, _ = tables()
    accepting = [last for _, last in starts.values()]
    states = stack.copy()
    count = 0
    for kind in kinds:
        while True:
            row = actions[states[-1]]
            if count and kind not in row and kind in UNRESERVED:
                kind = NAME
            action = row.get(kind)
            if action is None:
                return _HORIZON if kind == END and states[-1] in accepting else count
            if action >= 0:
                states.append(action)
                break
            rule = rules[~action]
            del states[len(states) - rule.length :]
            states.append(actions[states[-1]][rule.origin])
        count += 1
    return count


def is_keyword(stack: list[int], pending: list[Token]) -> bool:
    """Whether the next token, which could be either, leads as far as a keyword as it does as a name."""
    if pending[-2].kind == NAME:  # Two names never stand side by side.
        return True
    kind, *following = _kinds(pending)
    return reach(stack, [kind, *following]) >= reach(stack, [NAME, *following])


def repair(source: Source, stack: list[int], pending: list[Token], previous_end: int) -> Repair:
    """Explain why the next token, the last of `pending`, does not fit."""
    token = pending[-1]
    kind, *following = _kinds(pending)
    span = Span(source, token.start, token.end)
    found = _WORDS[END] if kind == END else f"`{span.text[:40]}`"

    def fits(*kinds: str) -> bool:
        return reach(stack, [*kinds, *following][:_HORIZON]) == _HORIZON

    if kind == "end" and reach(stack, [";", "end"]) == 2:
        return Repair(None, [Token(";", previous_end, previous_end), token])
    if kind == ";" and following[:1] != [END] and reach(stack, ["trans"]):
        return Repair(None, [])
    if kind.isalpha() and kind.islower() and fits(NAME):
        error = Diagnostic(span, f"{found} is a reserved word, and cannot be used as a name")
        return Repair(error, [token._replace(kind=NAME)])
    for meant in _CONFUSED.get(kind, ()):
        if fits(meant):
            return Repair(
                Diagnostic(span, f"expected `{meant}`, found {found}"), [token._replace(kind=meant)]
            )
    for missing in _FORGOTTEN:
        if fits(missing, kind) or (kind in UNRESERVED and fits(missing, NAME)):
            error = Diagnostic(
                Span(source, previous_end, previous_end), f"missing `{missing}` before {found}"
            )
            return Repair(error, [Token(missing, previous_end, previous_end), token])
    expected = {symbol for symbol in [*tables().spellings, *_VALUES, END] if reach(stack, [symbol])}
    hint = "a `;` before `else` ends the `if`" if kind == "else" and "while" in expected else ""
    if kind == "otherwise" and "while" in expected:
        hint = "a `;` before `otherwise` ends the `forone`"
    if kind == NAME:
        hint = did_you_mean(span.text[:40], sorted(filter(str.islower, expected)))
    error = Diagnostic(span, f"expected {_describe(expected)}, found {found}", hint)
    return Repair(error, [] if kind != END and fits() else None)


def way_on(stack: list[int], beginnings: list[int], pending: list[Token]) -> WayOn | None:
    """Where no repair can be trusted: leave out as little as lets the parse go on, or close what is open."""
    if pending[-1].kind == END:
        fitting = (each for each in _ENDINGS if reach(stack, each) >= len(each))
        ending = next(fitting, None)
        return (
            WayOn(0, 0, [kind for kind in ending if kind != END])
            if ending
            else WayOn(1, 0)
            if beginnings
            else None
        )
    near = pending[: -_MOST_LEFT_OUT - _TRUSTED - 1 : -1]
    starts = [near[0].start, *beginnings[: -_MOST_LEFT_OUT - 1 : -1]]
    ways = product(range(len(starts)), range(min(len(near), _MOST_LEFT_OUT)))
    for dropped, skipped in sorted(ways, key=lambda way: near[way[1]].start - starts[way[0]]):
        kinds = [token.kind for token in near[skipped : skipped + _TRUSTED]]
        if (dropped or skipped) and reach(stack[: len(stack) - dropped], kinds) >= _TRUSTED:
            return WayOn(dropped, skipped)
    return WayOn(0, 1)


def _kinds(pending: list[Token]) -> list[str]:
    return [token.kind for token in pending[: -_HORIZON - 2 : -1]]


def _describe(expected: set[str]) -> str:
    phrases = []
    for phrase, sign, symbols in _PHRASES:
        if sign in expected:
            phrases.append(phrase)
            expected = expected - symbols
    *others, last = [_WORDS.get(symbol, f"`{symbol}`") for symbol in sorted(expected)] + phrases
    return f"{', '.join(others)} or {last}" if others else last
