"""Results go to standard output; progress, warnings and errors to standard error."""

import io
import json
import logging
import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any

import click
lazy from rich.console import Console
lazy from rich.status import Status
lazy from rich.table import Table
lazy from rich.text import Text

from estelle.support.settings import Limits
from estelle.support.stops import Stop
from estelle.support.watch import Watch
from fcce.cli.guard import Guard
from fcce.results import JSON_VERSION, Result
from fcce.wording import printable, spell_stop


class Exit(IntEnum):
    FINE, FINDING, BAD_INPUT, PARTIAL, FAULT = range(5)

    @classmethod
    def of(cls, *, partial: object = False, finding: object = False) -> Exit:
        return cls.PARTIAL if partial else cls.FINDING if finding else cls.FINE


class _StatusLine(logging.Handler):
    """One line that says what is going on, on a terminal only. It is cleared before anything is printed."""

    def __init__(self) -> None:
        super().__init__()
        self._status: Status | None = None

    def show(self, activity: str) -> None:
        if sys.stderr.isatty():
            self._status = self._status or Console(stderr=True).status("")
            self._status.update(Text(printable(activity)))
            self._status.start()

    def clear(self) -> None:
        if self._status:
            self._status.stop()
            self._status = None

    def emit(self, record: logging.LogRecord) -> None:
        complain(record.getMessage())


@dataclass
class _Session:
    started: float = field(default_factory=time.monotonic)
    watch: Watch | None = None
    wants_json: bool = False
    owns_stdout: bool = True
    """If not, a file is written there, and all that is said goes to standard error."""
    has_printed: bool = False
    untold: str = ""
    """Which settings came from a file, until a result has said so."""


_progress, _session = _StatusLine(), _Session()


def watcher(limits: Limits) -> Watch:
    """Each phase has a watch of its own, but the time counts from the start of the command."""
    _session.watch = Watch(limits, _progress.show, _session.started)
    return _session.watch


@contextmanager
def session(*, owns_process: bool) -> Iterator[None]:
    global _session
    _session, logger = _Session(), logging.getLogger("estelle")
    logger.setLevel(logging.INFO)
    logger.addHandler(_progress)
    guard = Guard(lambda: _session.watch, say_stopped)
    try:
        with guard.handling_signals():
            if owns_process:
                guard.start()
            yield
    finally:
        complain(*(f"note: {note}" for note in _take_notes()))
        logger.removeHandler(_progress)


def prepare_streams() -> None:
    """Make any text safe to print: a closed stream leads nowhere, and a narrow one gets escapes."""
    for name, mode in ("stdin", "r"), ("stdout", "w"), ("stderr", "w"):
        if getattr(sys, name) is None:
            # In this order, each takes the number of the stream that is closed, so no other file can.
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115, PTH123
        getattr(sys, name).reconfigure(errors="backslashreplace")


def note_json() -> None:
    _session.wants_json = True


def wants_json() -> bool:
    """Whether the running command was given --json."""
    return _session.wants_json


def note_presets(note: str) -> None:
    _session.untold = printable(note)


def _take_notes() -> list[str]:
    notes, _session.untold = list(filter(None, [_session.untold])), ""
    return notes


def noted[AnyResult: Result](result: AnyResult) -> AnyResult:
    """With the settings that came from a file among its caveats."""
    result.caveats = [*result.caveats, *_take_notes()]
    return result


def yield_stdout() -> None:
    _session.owns_stdout = False


def say(text: str = "", **style: Any) -> None:
    _progress.clear()
    text = printable(text)
    click.echo(click.style(text, **style) if style else text, err=not _session.owns_stdout)


def say_all(pieces: Iterable[str]) -> None:
    """Text for people that may be long, with its own line ends."""
    _progress.clear()
    (sys.stdout if _session.owns_stdout else sys.stderr).writelines(map(printable, pieces))


def stream(pieces: Iterable[str]) -> None:
    """The content of a file. Unless a person is reading it, it is exact, and UTF-8 whatever the locale."""
    if sys.stdout.isatty() or not _session.owns_stdout:
        say_all(pieces)
        return
    _progress.clear()
    _session.has_printed = True
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    sys.stdout.writelines(pieces)


def say_json(keys: dict[str, Any]) -> None:
    if notes := _take_notes():
        keys = keys | {"caveats": [*keys.get("caveats", ()), *notes]}
    stream([json.dumps({"version": JSON_VERSION, **keys}, indent=1), "\n"])


def say_stopped(stop: Stop) -> Exit:
    """For work that ended with nothing to show."""
    if wants_json() and not _session.has_printed:
        say_json({"partial": True, "stopped": spell_stop(stop)})
        sys.stdout.flush()
    complain(f"stopped: {spell_stop(stop)}")
    return Exit.PARTIAL


def say_result[AnyResult: Result](result: AnyResult, say_text: Callable[[AnyResult], None]) -> None:
    if wants_json():
        say_json(result.to_json())
    else:
        say_text(result)


def complain(*texts: str) -> None:
    _progress.clear()
    for text in texts:
        click.echo(printable(text), err=True)


def say_table(headings: Sequence[str], rows: Iterable[Sequence[object]], *, left: int = 1) -> None:
    """The first `left` columns are text, and the others are figures."""
    table = Table(box=None, pad_edge=False, show_header=any(headings))
    for number, heading in enumerate(headings):
        table.add_column(
            Text(printable(heading)), justify="left" if number < left else "right", overflow="fold"
        )
    for row in rows:
        table.add_row(*(Text(f"{cell:,}" if isinstance(cell, int) else printable(str(cell))) for cell in row))
    console = Console(width=None if sys.stdout.isatty() else 10_000)
    with console.capture() as capture:
        console.print(table)
    say("\n".join(line.rstrip() for line in capture.get().splitlines()))


def say_limits(result: Result) -> None:
    say(f"open points: {', '.join(result.open_points) or 'none'}")
    for caveat in noted(result).caveats:
        say(f"note: {caveat}")
    if result.stopped:
        say(f"PARTIAL: {result.stopped}", fg="yellow", bold=True)
