"""What is wrong in a file of sequences, told with its place."""

import json
from typing import Any

from pydantic import ValidationError
from pydantic_core import from_json

from estelle.support.diagnostics import Diagnostic, Source, SourceError, Span

_TOO_DEEP = "brackets are nested too deeply"


def parse_json(text: str) -> Any:
    """Raises ValueError, also for lone surrogates and deep nesting, which could not be written back."""
    try:
        return from_json(text)
    except ValueError as error:
        json.loads(text)  # Where this finds a fault too, it tells the place better.
        if "recursion" in str(error):
            raise ValueError(_TOO_DEEP) from None
        raise ValueError(f"this is not JSON: {error}") from None


def error_at(source: Source, start: int, end: int, message: str, hint: str = "") -> SourceError:
    return SourceError(Diagnostic(Span(source, start, end), message, hint))


def error_in_line(source: Source, line: int, message: str) -> SourceError:
    start = source.line_starts[line - 1]
    return error_at(source, start, start + len(source.lines[line - 1]), message)


def explain(error: Exception) -> str:
    match error:
        case ValidationError():
            first = error.errors()[0]
            where = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in first["loc"])
            problem = first["msg"].removeprefix("Value error, ")
            return f"{where.lstrip('.')}{where and ': '}{problem[:1].lower()}{problem[1:]}"
        case json.JSONDecodeError():
            return f"this is not JSON: {error.msg.removesuffix(' at').lower()}"
        case RecursionError():
            return _TOO_DEEP
        case ValueError() if "integer string conversion" in str(error):
            return "a number has too many digits"
    return str(error)
