"""Sequences from anywhere, as files of traces."""

import os
from collections.abc import Iterable
from itertools import groupby
from typing import Any

from estelle.support.diagnostics import Source
from fcce.files import PathLike
from fcce.formats.reading import read_traces
from fcce.formats.suite import SequenceRecord, SuiteFile
from fcce.formats.traces import TraceFile
from fcce.suites import Suite

OneSource = PathLike | Source | TraceFile | SuiteFile | Suite
Traces = OneSource | Iterable[OneSource | SequenceRecord]
"""A file or a suite, several of them, or loose sequences."""


def trace_files(traces: Traces) -> list[TraceFile]:
    """Neighbouring loose sequences make one file, without a name."""
    is_one = isinstance(traces, str | os.PathLike | Source | TraceFile | SuiteFile | Suite)
    sources: Any = [traces] if is_one else traces
    files: list[TraceFile] = []
    for is_loose, group in groupby(sources, lambda each: isinstance(each, SequenceRecord)):
        members = list(group)
        files += [TraceFile.of(members)] if is_loose else map(_trace_file, members)
    return files


def _trace_file(source: OneSource) -> TraceFile:
    match source:
        case TraceFile():
            return source
        case Suite():
            return source.trace_file()
        case SuiteFile():
            return TraceFile.of(source.sequences, header=source)
    return read_traces(source)
