"""Text to tokens."""

import re
from collections import Counter
from collections.abc import Iterator
from sys import maxsize
from typing import NamedTuple

from estelle.support import text_limits
from estelle.support.diagnostics import Diagnostic, Source, SourceError, Span
from estelle.syntax.tables import END, tables

NAME = "ID"

UNRESERVED = frozenset(
    re.findall(
        r"\w+",
        """activity all any attach body by channel common connect default delay detach disconnect exist
        export external forone forward from individual init ip module name output primitive priority
        process pure queue release same state systemactivity systemprocess terminate timescale when""",
    )
)
"""Keywords that are names wherever they do not fit as keywords."""

_SYNONYMS = {"(.": "[", ".)": "]", "@": "^"}
_SIGNS = {"?": "GIVEN", "!": "SENT", "#": "NUMBER"}
_OPENING = re.compile(r"\{|\(\*")
_DIRECTIVE = "directives such as this are for another tool, and are ignored"
_TOKEN = re.compile(
    r"""[\s\ufeff\x1a]*+(?:
      (?P<word>[A-Za-z_][A-Za-z0-9_]*+)
    | (?P<comment>(?:\{|\(\*)(?:[^}*]++|\*(?!\)))*+(?:\}|\*\)))
    | (?P<unclosed>\{|\(\*)
    | (?P<mark>:=|<>|<=|>=|\.\.\.?|\(\.|\.\)|[-+*/=<>\[\].,:;^@()])
    | (?P<REAL>[0-9]++(?:\.[0-9]++(?:[eE][-+]?[0-9]++)?|[eE][-+]?[0-9]++))
    | (?P<INTEGER>[0-9]++)
    | (?P<STRING>'(?:[^'\n]|'')*+')
    | (?P<stray>"[^"\n]*+"|'[^\n]*+|.)
    | (?P<end>\Z))""",
    re.VERBOSE | re.DOTALL,
)


class Token(NamedTuple):
    kind: str
    start: int
    end: int


def scan(
    source: Source, within: tuple[int, int] = (0, maxsize), *, is_lenient: bool = False
) -> tuple[list[Token], list[Diagnostic]]:
    """The tokens up to `end.`, then END, and any warnings. A lenient scan skips what is no token."""
    if len(source.text) > text_limits.SOURCE_CHARACTERS:
        message = f"the text is longer than the limit of {text_limits.SOURCE_CHARACTERS:,} characters"
        raise SourceError(Diagnostic(Span(source, 0, 0), message))
    keywords = frozenset(tables().spellings)
    tokens: list[Token] = []
    errors: list[Diagnostic] = []
    warnings: list[Diagnostic] = []
    told = Counter[str]()
    for match in _TOKEN.finditer(source.text, *within):
        kind = match.lastgroup or ""
        text = match[kind]
        start, end = match.span(kind)
        if kind == "word":
            text = text.lower()
            tokens.append(Token(text if text in keywords else NAME, start, end))
        elif kind == "mark":
            tokens.append(Token(_SYNONYMS.get(text, text), start, end))
            if text == "." and len(tokens) > 1 and tokens[-2].kind == "end":
                warnings += _after_the_end(source, end)
                break
        elif kind.isupper():
            tokens.append(Token(kind, start, end))
        elif kind == "comment":
            for warning in _doubts(Span(source, start, end)):
                if told[warning.message] < (
                    1 if warning.message is _DIRECTIVE else text_limits.SYNTAX_ERRORS
                ):
                    told[warning.message] += 1
                    warnings.append(warning)
        elif kind != "end" and not is_lenient:
            errors.append(_not_a_token(Span(source, start, end)))
            if kind == "unclosed" or len(errors) == text_limits.SYNTAX_ERRORS:
                break
    if errors:
        raise SourceError(*warnings, *errors)
    last = tokens[-1].end if tokens else 0
    return [*tokens, Token(END, last, last)], warnings


def _doubts(comment: Span) -> Iterator[Diagnostic]:
    """Signs that a comment does not end where its author thinks. As in ISO 7185, `}` and `*)` both end it."""
    text, (source, start, end) = comment.text, comment
    if text.startswith(("{$", "(*$")):
        yield Diagnostic(comment, _DIRECTIVE, severity="warning")
    if inner := _OPENING.search(text, 1):
        hint = f"the comment began on line {comment.line}; if its end is missing, the text since then is lost"
        place = Span(source, start + inner.start(), start + inner.end())
        yield Diagnostic(place, "this stands inside a comment, and comments do not nest", hint, "warning")
    if text.startswith("{") != text.endswith("}"):
        opening, closing = ("{", "*)") if text.startswith("{") else ("(*", "}")
        place, hint = Span(source, end - len(closing), end), f"it began on line {comment.line}"
        yield Diagnostic(
            place, f"this `{closing}` ends a comment that began with `{opening}`", hint, "warning"
        )


def _after_the_end(source: Source, position: int) -> list[Diagnostic]:
    first = next_start(Span(source, position, position))
    if first == len(source.text):
        return []
    hint = f"the specification ends at the `end.` on line {Span(source, position - 1, position).line}"
    return [Diagnostic(Span(source, first, first + 1), "the text from here on is ignored", hint, "warning")]


def scan_part(span: Span, text: str) -> list[Token]:
    """The tokens of a property, then END. `text` is the source's, with its `#` comments made blank."""
    keywords, tokens = frozenset(tables().spellings), list[Token]()
    for match in _TOKEN.finditer(text, span.start, span.end):
        kind = match.lastgroup or ""
        word, (start, end) = match[kind].lower(), match.span(kind)
        if kind == "INTEGER" and tokens and tokens[-1] == ("NUMBER", start - 1, start):
            tokens[-1] = Token("NUMBER", start - 1, end)
        elif kind in ("word", "mark") or kind.isupper() or word in _SIGNS:
            own = _SIGNS.get(word) or _SYNONYMS.get(word) or (word if word in keywords else NAME)
            tokens.append(Token(kind if kind.isupper() else own, start, end))
        elif kind not in ("comment", "end"):
            raise SourceError(_not_a_token(Span(span.source, start, end)))
    last = tokens[-1].end if tokens else span.start
    return [*tokens, Token(END, last, last)]


def next_start(span: Span) -> int:
    """Where the first token after `span` starts."""
    matches = _TOKEN.finditer(span.source.text, span.end)
    return next(match.start(match.lastgroup or "") for match in matches if match.lastgroup != "comment")


def _not_a_token(span: Span) -> Diagnostic:
    text = span.text
    if text in ("{", "(*"):
        return Diagnostic(span, "this comment is never closed", f"end it with {'}' if text == '{' else '*)'}")
    if text.startswith("'"):
        return Diagnostic(span, "this string is not closed on its line")
    if text.startswith('"'):
        return Diagnostic(span, "a string is written between single quotes")
    if text == "}":
        return Diagnostic(span, "this `}` closes no comment", "comments do not nest")
    shown = f"`{text}`" if text.isprintable() else f"U+{ord(text):04X}"
    hint = "a name is made of ASCII letters, digits and underscores" if text.isalpha() else ""
    return Diagnostic(span, f"the character {shown} cannot stand outside a comment or string", hint)
