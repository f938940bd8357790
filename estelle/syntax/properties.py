"""The text of a properties file, to a tree for each property.

A property starts with its keyword, first on a line, and goes on over any indented lines that follow.
"""

import re
from collections.abc import Iterator

from estelle.support import text_limits
from estelle.support.diagnostics import Diagnostic, Source, SourceError, Span, did_you_mean
from estelle.syntax import tree
from estelle.syntax.parser import parse_tokens
from estelle.syntax.tokens import NAME, UNRESERVED, Token, scan_part

KEYWORDS = ("require", "cover", "fair", "final")
WORDS = {
    **dict.fromkeys(("always", "eventually", "next", "possibly"), "PREFIX"),
    **dict.fromkeys(("until", "unless"), "AWAITING"),
    "implies": "IMPLIES",
    "fires": "FIRES",
    "forall": "_FORALL",
}
_OPENERS = {NAME, "INTEGER", "STRING", "(", "not", "exist", "GIVEN", "SENT"} | UNRESERVED
_STRING_OR_COMMENT = re.compile(r"('[^'\n]*+'|(?<=[\w\]])#\d)|#.*")
_OPENING = re.compile(r"([^\S\n]*+)(\w++|\S)")
_TITLE = re.compile(r"\s*+([^\s:]++)\s*+(?=:)")


def parse_properties(source: Source, *, is_lenient: bool = False) -> list[tree.Property]:
    """Raises SourceError with the errors of all lines, or if lenient, leaves out what it cannot read."""
    text = _STRING_OR_COMMENT.sub(lambda match: match[1] or " " * len(match[0]), source.text)
    properties, errors = [], list[Diagnostic]()
    for keyword, end in _pieces(source, text):
        try:
            parsed = parse_tokens(source, _tokens(text, keyword, end), "property", is_lenient=is_lenient)
            assert isinstance(parsed, tree.Property)
            properties.append(parsed)
        except SourceError as error:
            errors += () if is_lenient else error.diagnostics
        if len(errors) >= text_limits.SYNTAX_ERRORS:
            break
    if errors:
        raise SourceError(*errors)
    return properties


def _pieces(source: Source, text: str) -> Iterator[tuple[Span, int]]:
    """The first word of each property, and where the property ends."""
    first: Span | None = None
    for start in source.line_starts:
        if (line := _OPENING.match(text, start)) and (line[2].lower() in KEYWORDS or not (first and line[1])):
            yield from [(first, start)] if first else []
            first = Span(source, *line.span(2))
    yield from [(first, len(text))] if first else []


def _tokens(text: str, keyword: Span, end: int) -> list[Token]:
    word, start = keyword.text.lower(), keyword.end
    if word not in KEYWORDS:
        hint = did_you_mean(word, KEYWORDS) or "write it as `require NAME: FORMULA`"
        raise SourceError(Diagnostic(keyword, "a property starts with require, cover, fair or final", hint))
    tokens = [Token(f"_{word.upper()}", keyword.start, start)]
    if word in ("require", "cover"):
        if not (title := _TITLE.match(text, start, end)):
            raise SourceError(Diagnostic(keyword, "this property has no name", f"write `{word} NAME: ...`"))
        tokens.append(Token(NAME, *title.span(1)))
        start = title.end()
    rest = scan_part(Span(keyword.source, start, end), text)
    for token, following in zip(rest, [*rest[1:], rest[-1]], strict=True):
        kind = WORDS.get(text[token.start : token.end].lower())
        # A variable may have the name of such a word, as in `s.next` or `next = 0`.
        is_name = tokens[-1].kind == "." or following.kind not in _OPENERS
        tokens.append(token._replace(kind=kind) if kind and (token.kind != NAME or not is_name) else token)
    return tokens
