"""A Pygments lexer for Estelle. Its words are those of the grammar and the checker."""

import re

from pygments.lexer import RegexLexer, bygroups, words
from pygments.token import Comment, Keyword, Name, Number, Operator, Punctuation, String, Whitespace

from estelle.checker.calls import REQUIRED
from estelle.syntax.tables import tables

_DECLARING = ("specification", "channel", "module", "body", "procedure", "function", "name")
_OPERATORS = ("and", "or", "not", "div", "mod", "in")
_NAME = r"[a-z_][a-z0-9_]*"


class EstelleLexer(RegexLexer):
    name = "Estelle"
    aliases = ("estelle",)
    filenames = ("*.stl",)
    flags = re.IGNORECASE | re.DOTALL

    tokens = {  # noqa: RUF012
        "root": [
            (r"[\s\ufeff\x1a]+", Whitespace),
            (r"(?:\{|\(\*).*?(?:\}|\*\)|\Z)", Comment.Multiline),
            (r"'(?:[^'\n]|'')*+'", String.Single),
            (r"[0-9]+(?:\.[0-9]+(?:e[-+]?[0-9]+)?|e[-+]?[0-9]+)", Number.Float),
            (r"[0-9]+", Number.Integer),
            (
                rf"({'|'.join(_DECLARING)})(\s++)({_NAME})(?=\s*+(?:[;(]|:(?!=)|for\b|system|process|activity))",
                bygroups(Keyword, Whitespace, Name.Function),  # type: ignore[no-untyped-call]
            ),
            (words(_OPERATORS, suffix=r"\b"), Operator.Word),
            (words(("true", "false", "nil", "maxint"), suffix=r"\b"), Keyword.Constant),
            (words(("integer", "boolean", "char", "real"), suffix=r"\b"), Keyword.Type),
            (words(filter(str.isalpha, tables().spellings), suffix=r"\b"), Keyword),
            (words(REQUIRED, suffix=r"\b"), Name.Builtin),
            (_NAME, Name),
            (r":=|[-+*/=<>^@]", Operator),
            (r"[\[\]().,:;]", Punctuation),
        ]
    }
