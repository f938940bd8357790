"""What is wrong in a file of sequences, told with its place."""

import json

from pydantic import ValidationError

from estelle.diagnostics import Diagnostic, Source, SourceError, Span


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
            return f"{where.lstrip('.')}{': ' * bool(where)}{first['msg'][:1].lower()}{first['msg'][1:]}"
        case json.JSONDecodeError():
            return f"this is not JSON: {error.msg.removesuffix(' at').lower()}"
        case RecursionError():
            return "brackets are nested too deeply"
    return str(error)
