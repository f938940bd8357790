"""Opening a suite, a file of traces or a log. Its first line tells which it is."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from estelle.support.diagnostics import InputError, Source
from fcce.files import DEFAULT_ENCODING, PathLike, read_source
from fcce.formats.errors import error_at, explain, parse_json
from fcce.formats.keys import KeyCheck, UnknownKey
from fcce.formats.log import read_log
from fcce.formats.names import read_names
from fcce.formats.suite import SequenceRecord, StepRecord, SuiteFile, SuiteHeader
from fcce.formats.traces import Trace, TraceFile

MAX_BYTES = 2_000_000_000
_PREAMBLE = r"(?:\s|#.*+)*+"
_LOG = re.compile(_PREAMBLE + r'(?:[?!]|\{(?!.*"(?:sequences|version)"\s*:)\s*".*\}[^\S\n]*+(?:\n|\Z))')
_JSON = re.compile(r'\s*+(?:\[\s*+)?\{\s*+["}]')
_STEP_LINE = re.compile(r'\n {3}(\{"fired":.*),"target":(\d{1,18}|null)\}')


def read_traces(source: PathLike | Source, encoding: str = DEFAULT_ENCODING) -> TraceFile:
    """A suite or traces in JSON, typed names of transitions, or a log. Raises InputError."""
    if not isinstance(source, Source):
        source = _read_within_limit(source, encoding)
    is_log = _LOG.match(source.text)
    if not is_log and _JSON.match(source.text):
        return _read_json(source)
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


def _read_within_limit(path: PathLike, encoding: str) -> Source:
    if Path(path).is_file() and Path(path).stat().st_size > MAX_BYTES:
        raise InputError(f"{path} has more than {MAX_BYTES:,} bytes, which is the most that is read")
    return read_source(path, encoding, MAX_BYTES, "--trace-encoding")


def _read_json(source: Source) -> TraceFile:
    keys = KeyCheck(source.name)
    try:
        return _as_written(source, keys)
    except (ValueError, TypeError, LookupError, AttributeError, StopIteration, RecursionError):
        pass  # Another layout, or an error, which the plain parser below will locate.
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


def _as_written(source: Source, keys: KeyCheck) -> TraceFile:
    """The fast path for fcce's own layout, a step a line. Equal steps are parsed only once."""
    pieces = _STEP_LINE.split(source.text)
    numbers: dict[str, int] = {}
    entries = [numbers.setdefault(text, len(numbers)) for text in pieces[1::3]]
    targets = json.loads(f"[{','.join(pieces[2::3])}]")
    steps = [keys.read(StepRecord, parse_json(text + "}")) for text in numbers]
    positions: Iterator[int] = iter(range(len(entries)))
    # The rest is parsed with a NaN for each step, which is read as that step's position.
    parse_json(frame := "NaN".join(pieces[::3]))
    data = json.loads(frame, parse_constant=lambda _: next(positions))
    traces, first = [], 0
    for sequence in data["sequences"]:
        end = first + len(sequence["steps"])
        if sequence["steps"] != list(range(first, end)) or end > len(entries):
            raise ValueError
        record = keys.read(SequenceRecord, sequence | {"steps": []})
        traces.append(Trace(record.id, entries[first:end], record.start, targets[first:end], record.outcome))
        first = end
    return TraceFile(source.name, traces, steps, header=keys.read(SuiteHeader, data, ["sequences"]))
