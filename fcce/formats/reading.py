"""Opening a suite, a file of traces or a log. Its first line tells which it is."""

import json
import os
import re
from array import array
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, count
from pathlib import Path
from typing import Any

from estelle.support.diagnostics import InputError, Source
from fcce.files import DEFAULT_ENCODING, PathLike, read_pieces
from fcce.formats.errors import error_at, explain, parse_json
from fcce.formats.keys import KeyCheck, UnknownKey
from fcce.formats.log import read_log
from fcce.formats.names import read_names
from fcce.formats.suite import SequenceRecord, StepRecord, SuiteFile, SuiteHeader
from fcce.formats.traces import Trace, TraceFile
from fcce.wording import printable

MAX_BYTES = 2_000_000_000
_PREAMBLE = r"(?:\s|#.*+)*+"
_LOG = re.compile(_PREAMBLE + r'(?:[?!]|\{(?!.*"(?:sequences|version)"\s*:)\s*".*\}[^\S\n]*+(?:\n|\Z))')
_JSON = re.compile(r'\s*+(?:\[\s*+)?\{\s*+["}]')
_OPENING = '{\n "version": '
_STEP_LINE = re.compile(r'\n {3}(\{"fired":.*),"target":(\d{1,18}|null)\}')


def read_traces(source: PathLike | Source, encoding: str = DEFAULT_ENCODING) -> TraceFile:
    """A suite or traces in JSON, typed names of transitions, or a log. Raises InputError."""
    name = source.name if isinstance(source, Source) else printable(os.fspath(source))
    if not isinstance(source, Source) and not Path(source).is_file():  # A pipe can be read only once.
        source = Source(name, "".join(_pieces(source, encoding)))
    keys = KeyCheck(name)
    # Another layout has an error or needs the plain parser, which also locates any error.
    with suppress(ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError):
        return _as_written(name, _pieces(source, encoding), keys)
    source = source if isinstance(source, Source) else Source(name, "".join(_pieces(source, encoding)))
    is_log = _LOG.match(source.text)
    if not is_log and _JSON.match(source.text):
        return _read_json(source, keys)
    file = read_log(source) if is_log else read_names(source)
    if not file.traces:
        raise InputError(f"{source.name} holds no sequence")
    return file


def read_suite(source: PathLike | Source, encoding: str = DEFAULT_ENCODING) -> SuiteFile:
    """A file that `gen` or `simulate` wrote. Raises InputError."""
    file = read_traces(source, encoding)
    if file.header is None:
        raise InputError(f"{file.name} is not a suite; `fcce gen SPEC -o suite.json` writes one")
    return SuiteFile(**dict(file.header), sequences=list(file.sequences()))


def _pieces(source: PathLike | Source, encoding: str) -> Iterator[str]:
    if isinstance(source, Source):
        return iter([source.text])
    if Path(source).is_file() and Path(source).stat().st_size > MAX_BYTES:
        raise InputError(f"{source} has more than {MAX_BYTES:,} bytes, which is the most that is read")
    return read_pieces(source, encoding, MAX_BYTES, "--trace-encoding")


def _read_json(source: Source, keys: KeyCheck) -> TraceFile:
    try:
        data = parse_json(source.text)
        _require_known_object(source, data)
        suite = keys.read(SuiteFile, data)
    except json.JSONDecodeError as error:
        raise error_at(source, error.pos, error.pos + 1, explain(error)) from None
    except UnknownKey as error:
        place = re.search(rf"{re.escape(json.dumps(error.key, ensure_ascii=False))}(?=\s*:)", source.text)
        raise error_at(source, *(place.span() if place else (0, 0)), str(error)) from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{source.name} is not a suite: {explain(error)}") from None
    return TraceFile.of(suite.sequences, source.name, SuiteHeader(**dict(suite)))


def _require_known_object(source: Source, data: Any) -> None:
    if not isinstance(data, dict):
        raise InputError(f"{source.name} is a JSON array; a suite is one object, and a log an object a line")
    version = data.get("version")
    if isinstance(version, int) and version > SuiteHeader().version:
        raise InputError(f"{source.name} has format version {version}, which needs a newer fcce")


def _whole_lines(pieces: Iterable[str]) -> Iterator[str]:
    """Each but the first starts with a newline."""
    rest = ""
    for piece in pieces:
        whole, newline, last = piece.rpartition("\n")
        if newline:
            yield rest + whole
        rest = newline + last if newline else rest + piece
    yield rest


def _as_written(name: str, pieces: Iterator[str], keys: KeyCheck) -> TraceFile:
    """The fast path for fcce's layout, a step a line. Equal steps are parsed once, and no text is kept."""
    if not (first := next(pieces, "")).startswith(_OPENING):
        raise ValueError
    numbers: dict[str, int] = {}
    entries, targets, frame, firsts, gap = array("i"), array("i"), list[str](), list[int](), ""
    for text in _whole_lines(chain([first], pieces)):
        parts = _STEP_LINE.split(text)
        gaps, known = parts[::3], len(entries)
        gaps[0] = gap + gaps[0]
        gap = gaps.pop()
        for place in (place for place, between in enumerate(gaps) if between != ","):
            frame.append(gaps[place])
            firsts.append(known + place)
        entries.extend([numbers.setdefault(step, len(numbers)) for step in parts[1::3]])
        targets.extend(json.loads(f"[{','.join(parts[2::3]).replace('null', '-1')}]"))
    steps = [keys.read(StepRecord, parse_json(step + "}")) for step in numbers]
    # The rest is parsed with a NaN for each run of steps, which is read as that run's number.
    parse_json(rest := "NaN".join([*frame, gap]))
    runs, ends = count(), [*firsts, len(entries)]
    data, traces, run = json.loads(rest, parse_constant=lambda _: next(runs)), [], 0
    for sequence in data["sequences"]:
        if sequence["steps"] not in ([], [run]):
            raise ValueError
        own = slice(ends[run], ends[run + len(sequence["steps"])])
        run += len(sequence["steps"])
        record, known_targets = keys.read(SequenceRecord, sequence | {"steps": []}), targets[own]
        given = (
            [None if each < 0 else each for each in known_targets] if -1 in known_targets else known_targets
        )
        traces.append(Trace(record.id, entries[own], record.start, given, record.outcome))
    if next(runs) != len(firsts) or run != len(firsts):
        raise ValueError
    return TraceFile(name, traces, steps, header=keys.read(SuiteHeader, data, ["sequences"]))
