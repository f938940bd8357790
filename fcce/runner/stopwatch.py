"""When each message of a test came, by the real clock or by the implementation's virtual one."""

import time

from fcce.runner.adapters import Connection
from fcce_generators.observable.clocks import Interval

_SLICES = 50
"""A virtual clock is moved on in so many parts of a wait, to see in which an output comes."""
_JUST_UNDER = 0.999
_BLOCKED = 0.02
"""Seconds. An output that was waited for so long was not lying ready."""


class Stopwatch:
    """Times are seconds since the reset ended."""

    def __init__(self, connection: Connection, *, is_judged: bool) -> None:
        self._connection, self._is_judged = connection, is_judged
        self._origin = time.monotonic()
        self._virtual = 0.0
        self._last_empty = 0.0
        """When it was last known that no output was waiting."""

    def begin(self) -> Interval:
        """Call it after the reset. Gives the time that the reset took, in which timers may have started."""
        taken, self._origin = self.now(), time.monotonic()
        return Interval(-taken, 0)

    def now(self) -> float:
        return self._virtual if self._connection.has_clock else time.monotonic() - self._origin

    def receive_overdue(self, timeout: float) -> tuple[object, Interval]:
        """On a virtual clock, an output that is due gets the timeout that it would get on a real one."""
        data, when = self.receive(timeout, timeout * _JUST_UNDER)
        if data is None and (seconds := self._connection.recover()):
            self._virtual += seconds
            return self.receive(timeout, None)
        return data, when

    def receive(self, timeout: float, delay: float | None) -> tuple[object, Interval]:
        """What came, or None, and when. An output may have been waiting while the tester was busy."""
        if self._connection.has_clock and delay is not None:
            for _ in range(_SLICES):
                if (data := self._connection.receive(0, None)) is not None:
                    return data, Interval(self._last_empty, self._virtual)
                self._last_empty = self._virtual
                self._connection.advance(delay / _SLICES)
                self._virtual += delay / _SLICES
            delay = None
        began = self.now()
        data = self._connection.receive(timeout, delay)
        if data is None and delay and self._is_judged and (left := began + delay - self.now()) > 0:
            # It said at once that nothing would come, but the timers need their time all the same.
            time.sleep(left + timeout / 2)
            data = self._connection.receive(0, None)
        ended = self.now()
        if data is None or ended - began > _BLOCKED:
            self._last_empty = ended
        return data, Interval(self._last_empty, ended)
