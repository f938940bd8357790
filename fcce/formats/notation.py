"""Interactions and values as Pascal writes them, to and from plain data."""

import json
import re
from typing import Any

from estelle.support.diagnostics import squeezed
from fcce.formats.errors import parse_json
from fcce.formats.traces import LogRecord

_DEEPEST = 16
_SURROGATES = range(0xD800, 0xE000)
_STRING = r"""'[^'\n]*+'|"(?:[^"\\\n]|\\.)*+\""""
GAP = r"[^\S\n]*+"
"""Any space within a line."""


def _bracketed(depth: int) -> str:
    inner = f"|{_bracketed(depth - 1)}" if depth else ""
    return rf"""\((?:[^()'"\n]++|{_STRING}{inner})*+\)"""


ARGUMENTS = _bracketed(_DEEPEST)
INDICES = r"(?:\[(?:[^\]'\n]|'[^'\n]*+')*+\])"
NAME = rf"[^\W\d]\w*+(?:{GAP}{INDICES}(?={GAP}[.\[#]))*+(?:#\d++)?"
QUALIFIED = rf"{NAME}(?:{GAP}\.{GAP}{NAME})*+"
"""Such as `ab[1].send`, `server.worker#2.stop` or `sender_body#3`."""

_INTERACTION = re.compile(rf"([?!]){GAP}({QUALIFIED}){GAP}({ARGUMENTS})?")
_TOKEN = re.compile(
    r"""\s*+(?:(?P<string>(?:'[^']*+')++)|(?P<quoted>"(?:[^"\\]|\\.)*+")|(?i:chr)\s*\(\s*(?P<code>\d{1,5})\s*\)"""
    r"|(?P<real>[-+]?\d++(?:\.\d++(?:[eE][-+]?\d++)?|[eE][-+]?\d++))|(?P<integer>[-+]?\d{1,100}+)"
    rf"|(?P<key>{QUALIFIED})\s*+(?::=|[:=])|(?P<word>{QUALIFIED}(?:{INDICES})*+)|(?P<mark>\S))"
)


class _ValueReader:
    def __init__(self, text: str) -> None:
        self._tokens = [(m.lastgroup, m[m.lastgroup or 0]) for m in _TOKEN.finditer(text)][::-1]

    def take(self) -> tuple[str | None, str]:
        return self._tokens.pop() if self._tokens else ("mark", "the end")

    def items(self, closer: str, depth: int) -> list[tuple[str, Any]]:
        """Up to the closing bracket, each value with its name or its position."""
        if depth > _DEEPEST:
            raise ValueError("brackets are nested too deeply")
        items: list[tuple[str, Any]] = []
        while (token := self.take()) != ("mark", closer):
            if items and token not in (("mark", ","), ("mark", ";")):
                raise ValueError(f"expected a comma or {closer} but found {token[1]}")
            token = self.take() if items else token
            key, token = (token[1], self.take()) if token[0] == "key" else (str(len(items) + 1), token)
            items.append((key, self._value(*token, depth)))
        return items

    def _value(self, kind: str | None, text: str, depth: int) -> Any:
        match kind, text:
            case "string", _:
                return text[1:-1].replace("''", "'")
            case "quoted", _:
                return parse_json(text)
            case "code", _:
                if int(text) in _SURROGATES:
                    raise ValueError(f"chr({text}) is no character")
                return chr(int(text))
            case "real", _:
                return float(text)
            case "integer", _:
                return int(text)
            case "word", _:
                return {"true": True, "false": False}.get(text.lower(), text)
            case _, "?":
                return None
            case _, "(":
                return dict(self.items(")", depth + 1))
            case _, "[":
                return [value for _, value in self.items("]", depth + 1)]
        raise ValueError(f"expected a value but found {text}")


def read_arguments(text: str) -> list[tuple[str, Any]]:
    """From a text such as `(1, seq: 0)`. Raises ValueError."""
    return _ValueReader(text[1:]).items(")", 0)


def read_interaction(text: str) -> LogRecord:
    """From a text such as `?u.request(1)`. Raises ValueError."""
    match = _INTERACTION.fullmatch(text)
    if not match or "." not in match[2]:
        raise ValueError("expected ?point.interaction(values) or !point.interaction(values)")
    point, _, interaction = match[2].rpartition(".")
    is_open = match[3] is None or squeezed(match[3]) in ("(...)", "(…)")
    return LogRecord(
        direction="input" if match[1] == "?" else "output",
        point=point.strip(),
        interaction=interaction.strip(),
        **({} if is_open else {"parameters": dict(read_arguments(match[3]))}),
    )


def spell_data(data: Any) -> str:
    match data:
        case None:
            return "?"
        case dict():
            items = (spell_data(v) if k.isdigit() else f"{k}: {spell_data(v)}" for k, v in data.items())
            return f"({', '.join(items)})"
        case list() | tuple() | set() | frozenset():
            return f"[{', '.join(map(spell_data, data))}]"
        case str() if data.isascii() and data.isidentifier() and data.lower() not in ("true", "false"):
            return data
        case str() if data.isprintable():
            return "'" + data.replace("'", "''") + "'"
    return json.dumps(data, default=str)


def spell_record(record: LogRecord) -> str:
    """The inverse of `read_interaction`."""
    mark = {"input": "?", "output": "!", None: ""}[record.direction]
    values = spell_data(record.parameters) if record.parameters else ""
    return f"{mark}{record.point}.{record.interaction}{values}"
