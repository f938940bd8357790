"""Logs: an interaction a line, as text or as JSON, with a blank line between runs."""

import re
from collections.abc import Iterable, Iterator

from estelle.support.diagnostics import Source
from fcce.formats.errors import error_in_line, explain, parse_json
from fcce.formats.notation import ARGUMENTS, read_interaction, spell_record
from fcce.formats.traces import LogRecord, Trace, TraceFile

_UP_TO_COMMENT = re.compile(rf"(?:{ARGUMENTS}|(?<=[\w\]])#\d|[^#])*+")
_BLANK, _COMMENT = -1, -2


def read_log(source: Source) -> TraceFile:
    interactions: list[LogRecord] = []
    meanings: dict[str, int] = {}
    runs: list[tuple[list[int], list[int]]] = [([], [])]
    entries, lines = runs[0]
    for number, line in enumerate(source.lines, 1):
        entry = meanings.get(line)
        if entry is None:
            try:
                entry = meanings[line] = _enter(line.strip(), interactions)
            except (ValueError, RecursionError) as error:
                raise error_in_line(source, number, explain(error)) from None
        if entry >= 0:
            entries.append(entry)
            lines.append(number)
        elif entry == _BLANK and entries:
            entries, lines = [], []
            runs.append((entries, lines))
    traces = [Trace(f"run{n}", entries, lines=lines) for n, (entries, lines) in enumerate(runs, 1) if entries]
    return TraceFile(source.name, traces, interactions=interactions)


def _enter(line: str, interactions: list[LogRecord]) -> int:
    if not line or line.startswith("#"):
        return _COMMENT if line else _BLANK
    if line.startswith("{"):
        interactions.append(LogRecord.model_validate(parse_json(line)))
    else:
        code = _UP_TO_COMMENT.match(line)
        interactions.append(read_interaction(code[0].rstrip(",; \t") if code else line))
    return len(interactions) - 1


def log_text(runs: Iterable[tuple[str, Iterable[LogRecord]]], *, as_json: bool = False) -> Iterator[str]:
    """The lines of a log. Each run comes with a title, which the text form keeps as a comment."""
    for number, (title, records) in enumerate(runs):
        if number:
            yield "\n"
        if not as_json:
            yield f"# {' '.join(title.split())}\n"
        for record in records:
            yield (record.model_dump_json(exclude_unset=True) if as_json else spell_record(record)) + "\n"
