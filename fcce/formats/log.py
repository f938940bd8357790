"""Logs: an interaction a line, as text or as JSON, with a blank line between runs."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

from estelle.support.diagnostics import Source
from fcce.formats.errors import error_in_line, explain, parse_json
from fcce.formats.keys import KeyCheck
from fcce.formats.notation import ARGUMENTS, read_interaction, spell_record
from fcce.formats.traces import LogRecord, Trace, TraceFile

_UP_TO_COMMENT = re.compile(rf"(?:{ARGUMENTS}|(?<=[\w\]])#\d|[^#])*+")
_TIME = re.compile(r"(?<=[\s)])at\s++(\d{1,15}+(?:\.\d++)?+)\s*+s?$", re.IGNORECASE)
_LATEST = 1e15
_BLANK, _COMMENT = -1, -2


def read_log(source: Source) -> TraceFile:
    interactions: list[LogRecord] = []
    meanings: dict[str, int] = {}
    times: dict[int, float] = {}
    runs: list[tuple[list[int], list[int]]] = [([], [])]
    (entries, lines), keys = runs[0], KeyCheck(source.name)
    for number, line in enumerate(source.lines, 1):
        entry = meanings.get(line)
        if entry is None:
            try:
                line, time = _without_time(line.strip())
                if line not in meanings:
                    meanings[line] = _enter(line, interactions, keys)
            except (ValueError, RecursionError) as error:
                raise error_in_line(source, number, explain(error)) from None
            entry = meanings[line]
            if time is None:
                meanings[source.lines[number - 1]] = entry
            else:
                times[number] = time
        if entry >= 0:
            entries.append(entry)
            lines.append(number)
        elif entry == _BLANK and entries:
            entries, lines = [], []
            runs.append((entries, lines))
    traces = [
        Trace(f"run{n}", entries, lines=lines, times=_times_of(source, lines, times))
        for n, (entries, lines) in enumerate(runs, 1)
        if entries
    ]
    return TraceFile(source.name, traces, interactions=interactions)


def _without_time(line: str) -> tuple[str, float | None]:
    """Also without a comment, so that lines which say the same are read once."""
    if line.startswith("{"):
        time = (data := parse_json(line)).pop("time", None)
        if time is not None and (type(time) not in (int, float) or not abs(time) < _LATEST):
            raise ValueError(f"time must be a number of seconds, not {json.dumps(time):.60}")
        return json.dumps(data), time
    code = _UP_TO_COMMENT.match(line)
    text = code[0].rstrip(",; \t") if code and not line.startswith("#") else line
    stamp = None if line.startswith("#") else _TIME.search(text)
    return (text[: stamp.start()].rstrip(), float(stamp[1])) if stamp else (text, None)


def _enter(line: str, interactions: list[LogRecord], keys: KeyCheck) -> int:
    if not line or line.startswith("#"):
        return _COMMENT if line else _BLANK
    is_json = line.startswith("{")
    interactions.append(
        keys.read(LogRecord, parse_json(line), ["time"]) if is_json else read_interaction(line)
    )
    return len(interactions) - 1


def _times_of(source: Source, lines: list[int], times: dict[int, float]) -> list[float | None]:
    stamped = [line for line in lines if line in times] if times else []
    for before, line in pairwise(stamped):
        if times[line] < times[before]:
            problem = f"this time is earlier than that of line {before}; a blank line starts a new run"
            raise error_in_line(source, line, problem)
    return list(map(times.get, lines)) if stamped else []


def log_text(runs: Iterable[tuple[str, Iterable[LogRecord]]], *, as_json: bool = False) -> Iterator[str]:
    """The lines of a log. Each run comes with a title, which the text form keeps as a comment."""
    for number, (title, records) in enumerate(runs):
        if number:
            yield "\n"
        if not as_json:
            yield f"# {' '.join(title.split())}\n"
        for record in records:
            yield (record.model_dump_json(exclude_unset=True) if as_json else spell_record(record)) + "\n"
