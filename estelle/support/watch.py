"""Keeps long work within its limits of time and memory, and lets someone follow or interrupt it."""

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from estelle.support.machine import usable_cores, usable_memory, used_memory
from estelle.support.settings import Limits
from estelle.support.stops import INTERRUPTED, Cause, Stop, Stopped

_INTERVAL = 0.1
_GRACE_SECONDS, _GRACE_BYTES = 2, 64 << 20
_YOUNG_SECONDS = 0.7
"""For so long the default limit on memory is out of reach, and a short run need not load what measures it."""


class _Compiling:
    """Entered while machine code is made. Limits wait for that, or a short run would never fill the cache."""

    def __init__(self) -> None:
        self._lock, self._began, self._spent = threading.RLock(), 0.0, 0.0

    def __enter__(self) -> None:
        self._lock.acquire()
        self._began = time.monotonic()

    def __exit__(self, *_: object) -> None:
        self._spent, self._began = self.seconds, 0.0
        self._lock.release()

    @property
    def is_under_way(self) -> bool:
        return self._lock.locked()

    @property
    def seconds(self) -> float:
        """So far, in this process."""
        return self._spent + (time.monotonic() - began if (began := self._began) else 0)


COMPILING = _Compiling()


def memory_limit(limits: Limits) -> float:
    return usable_memory() // 2 if limits.memory is None else limits.memory or math.inf


class Watch:
    def __init__(
        self,
        limits: Limits | None = None,
        report: Callable[[str], None] | None = None,
        started: float | None = None,
    ) -> None:
        """`started` is the `time.monotonic()` from which the time is counted."""
        self.limits = limits or Limits()
        self.activity = ""
        self._report = report
        self._interruptible = self._interrupted = False
        self._started = started or time.monotonic()
        self._next_look = self._started + 2 * _INTERVAL
        self._deadlines = {Cause.TIME: self._started + (self.limits.seconds or math.inf)}
        self._more_bytes = 0.0
        self._reached: set[Cause] = set()
        self._forgiven: set[Cause] = set()
        self._compiled_before = 0.0
        """The time of compiling when a grace began. What comes after does not use that up."""

    @property
    def cores(self) -> int:
        return self.limits.jobs or usable_cores()

    def poll(self) -> None:
        """Raises Stopped if the work should end. Cheap enough to call thousands of times a second."""
        now = time.monotonic()
        self._obey(self._late(now))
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
        self._obey(self._too_large(more_bytes))

    def passed(self) -> Stop | None:
        """The limit that is passed now, if any. Another thread may ask this."""
        return self._late(time.monotonic()) or self._too_large(0)

    def _late(self, now: float) -> Stop | None:
        if self._forgiven:
            now -= COMPILING.seconds - self._compiled_before
        if self._interrupted or now > self._deadlines.get(Cause.INTERRUPT, math.inf):
            return INTERRUPTED
        return Stop(Cause.TIME, limit=self.limits.seconds) if now > self._deadlines[Cause.TIME] else None

    def _too_large(self, more_bytes: int) -> Stop | None:
        is_young = time.monotonic() < self._started + _YOUNG_SECONDS and more_bytes < _GRACE_BYTES
        if is_young and self.limits.memory is None:
            return None
        limit = memory_limit(self.limits)
        return (
            Stop(Cause.MEMORY, limit=limit) if used_memory() + more_bytes > limit + self._more_bytes else None
        )

    def _obey(self, stop: Stop | None) -> None:
        if stop:
            self._reached.add(stop.cause)
            raise Stopped(*stop)

    def wind_up(self, stop: Stop | None = None) -> None:
        """Once a limit has stopped the work, give a little more, once, to put together what was found."""
        now = time.monotonic()
        if stop and stop.cause in (Cause.TIME, Cause.MEMORY):
            self._reached.add(stop.cause)
        for cause in self._reached - self._forgiven:
            self._compiled_before = COMPILING.seconds
            if cause is Cause.MEMORY:
                limit = memory_limit(self.limits)
                self._more_bytes = max(0, used_memory() - limit) + max(limit / 4, _GRACE_BYTES)
            else:
                self._deadlines[cause] = now + _GRACE_SECONDS + (now - self._started) / 10
                self._interrupted &= cause is not Cause.INTERRUPT
        self._forgiven |= self._reached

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
