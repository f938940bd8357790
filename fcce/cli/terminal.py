"""Results go to standard output; progress, warnings and errors to standard error."""

import json
import logging
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from enum import IntEnum
from typing import TYPE_CHECKING, Any, TypeVar

import click

from estelle.support.settings import Limits
from estelle.support.watch import Watch
from fcce.results import JSON_VERSION, Result

if TYPE_CHECKING:
    from rich.status import Status

AnyResult = TypeVar("AnyResult", bound=Result)


class Exit(IntEnum):
    FINE, FINDING, BAD_INPUT, PARTIAL, FAULT = range(5)

    @classmethod
    def of(cls, *, partial: object = False, finding: object = False) -> "Exit":
        return cls.PARTIAL if partial else cls.FINDING if finding else cls.FINE


class _StatusLine(logging.Handler):
    """One line that says what is going on, on a terminal only. It is cleared before anything is printed."""

    def __init__(self) -> None:
        super().__init__()
        self.watches: list[Watch] = []
        self._status: Status | None = None

    def show(self, activity: str) -> None:
        if sys.stderr.isatty():
            from rich.console import Console
            from rich.text import Text

            self._status = self._status or Console(stderr=True).status("")
            self._status.update(Text(activity))
            self._status.start()

    def clear(self) -> None:
        if self._status:
            self._status.stop()
            self._status = None

    def emit(self, record: logging.LogRecord) -> None:
        complain(record.getMessage())

    def interrupt(self, *_: object) -> None:
        if not self.watches:
            raise KeyboardInterrupt
        self.watches[-1].interrupt()


_progress = _StatusLine()


def watcher(limits: Limits) -> Watch:
    _progress.watches[:] = [Watch(limits, _progress.show)]
    return _progress.watches[0]


@contextmanager
def session() -> Iterator[None]:
    logger, is_main = logging.getLogger("estelle"), threading.current_thread() is threading.main_thread()
    logger.setLevel(logging.INFO)
    logger.addHandler(_progress)
    previous = signal.signal(signal.SIGINT, _progress.interrupt) if is_main else None
    try:
        yield
    finally:
        _progress.clear()
        _progress.watches.clear()
        logger.removeHandler(_progress)
        if previous:
            signal.signal(signal.SIGINT, previous)


def say(text: str = "", **style: Any) -> None:
    _progress.clear()
    click.echo(click.style(text, **style) if style else text)


def stream(pieces: Iterable[str]) -> None:
    _progress.clear()
    sys.stdout.writelines(pieces)


def say_json(keys: dict[str, Any]) -> None:
    stream([json.dumps({"version": JSON_VERSION, **keys}, indent=1), "\n"])


def wants_json() -> bool:
    """Whether the running command was given --json."""
    return bool(click.get_current_context().meta.get("json"))


def say_result(result: AnyResult, say_text: Callable[[AnyResult], None]) -> None:
    if wants_json():
        say_json(result.to_json())
    else:
        say_text(result)


def complain(*texts: str) -> None:
    _progress.clear()
    for text in texts:
        click.echo(text, err=True)


def say_table(headings: Sequence[str], rows: Iterable[Sequence[object]], *, left: int = 1) -> None:
    """The first `left` columns are text, and the others are figures."""
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=None, pad_edge=False, show_header=any(headings))
    for number, heading in enumerate(headings):
        table.add_column(Text(heading), justify="left" if number < left else "right", overflow="fold")
    for row in rows:
        table.add_row(*(Text(f"{cell:,}" if isinstance(cell, int) else str(cell)) for cell in row))
    console = Console(width=None if sys.stdout.isatty() else 10_000)
    with console.capture() as capture:
        console.print(table)
    say("\n".join(line.rstrip() for line in capture.get().splitlines()))


def say_limits(result: Result) -> None:
    say(f"open points: {', '.join(result.open_points) or 'none'}")
    for caveat in result.caveats:
        say(f"note: {caveat}")
    if result.stopped:
        say(f"PARTIAL: {result.stopped}", fg="yellow", bold=True)
