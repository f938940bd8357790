"""Keeps long work within its limits of time and memory, and lets someone follow or interrupt it."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from estelle.support.settings import Limits
from estelle.support.stops import Cause, Stopped

_INTERVAL = 0.1


class Watch:
    def __init__(self, limits: Limits | None = None, report: Callable[[str], None] | None = None) -> None:
        self.limits = limits or Limits()
        self.activity = ""
        self._report = report
        self._interruptible = self._interrupted = False
        self._started = time.monotonic()
        self._next_look = self._started + 2 * _INTERVAL

    def poll(self) -> None:
        """Raises Stopped if the work should end. Cheap enough to call thousands of times a second."""
        now = time.monotonic()
        if self._interrupted:
            raise Stopped(Cause.INTERRUPT)
        if 0 < self.limits.seconds < now - self._started:
            raise Stopped(Cause.TIME, limit=self.limits.seconds)
        if now >= self._next_look:
            self._next_look = now + _INTERVAL
            self.afford(0)
            if self._report:
                self._report(self.activity)

    def announce(self, activity: str) -> None:
        self.activity = activity
        if self._report and time.monotonic() > self._started + 2 * _INTERVAL:
            self._report(activity)

    def afford(self, more_bytes: int) -> None:
        """Raises Stopped if that much more memory would pass the limit."""
        import psutil

        limit = psutil.virtual_memory().total // 2 if self.limits.memory is None else self.limits.memory
        if 0 < limit < psutil.Process().memory_info().rss + more_bytes:
            raise Stopped(Cause.MEMORY, limit=limit)

    def lift(self) -> None:
        """Once work has stopped, let what it found be put together."""
        self.limits, self._interrupted = replace(self.limits, memory=0, seconds=0), False

    @contextmanager
    def interruptible(self) -> Iterator[None]:
        """Work that polls, and has something to show if it is stopped."""
        outer, self._interruptible = self._interruptible, True
        try:
            yield
        finally:
            self._interruptible = outer

    def interrupt(self) -> None:
        """For a handler of Ctrl-C. The first stops such work at its next poll, and any other is immediate."""
        if self._interrupted or not self._interruptible:
            raise KeyboardInterrupt
        self._interrupted = True
