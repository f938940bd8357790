"""Holds a command to its limits, and to signals, in work that does not poll a Watch.

A thread looks at the clock and the memory. If the work goes on past a limit, the thread raises Halted in
it. If that does not end it either, as in compiled code, the thread cleans up and ends the process.
"""

import _thread
import os
import signal
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import NoReturn

lazy import psutil

from estelle.support.machine import used_memory
from estelle.support.stops import INTERRUPTED, Cause, Halted, Stop
from estelle.support.watch import COMPILING, Watch
from fcce.files import DRAFTS

_LOOK_SECONDS = 0.05
_PATIENCE_SECONDS, _PATIENCE_BYTES = 1.0, 100 << 20
"""How far work may go on past a limit before it is halted."""
_ANSWER_SECONDS = 0.5
"""For Python to run the handler of a signal."""
_CLEAN_UP_SECONDS = 15
"""For halted work to end. An implementation under test may take a while to close."""
_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


class Guard:
    def __init__(self, watch: Callable[[], Watch | None], give_up: Callable[[Stop], int]) -> None:
        """`watch` gives the current one. `give_up` says why the process ends, and gives its exit code."""
        self._watch, self._give_up = watch, give_up
        self._halt: Stop | None = None
        self._answered, self._ended = threading.Event(), threading.Event()

    @contextmanager
    def handling_signals(self) -> Iterator[None]:
        """SIGTERM and SIGHUP are as Ctrl-C, so that files and child processes are cleaned up."""
        is_main = threading.current_thread() is threading.main_thread()
        numbers = [
            n for n in _SIGNALS if is_main and (n == signal.SIGINT or signal.getsignal(n) == signal.SIG_DFL)
        ]
        previous = {number: signal.signal(number, self._on_signal) for number in numbers}
        try:
            yield
        finally:
            self._ended.set()
            for number, handler in previous.items():
                signal.signal(number, handler)

    def start(self) -> None:
        """Only for a process that runs one command, since this may end it."""
        threading.Thread(target=self._patrol, args=[_signal_socket()], daemon=True).start()

    def _on_signal(self, *_: object) -> None:
        self._answered.set()
        if stop := self._halt:
            self._halt = None
            raise Halted(stop)
        if not (watch := self._watch()):
            raise KeyboardInterrupt
        watch.interrupt()

    def _patrol(self, signals: tuple[socket.socket, socket.socket]) -> None:
        since: tuple[float, int] | None = None
        while not self._ended.is_set():
            with suppress(TimeoutError):
                signals[0].recv(64)
                self._require_answer(INTERRUPTED)
            if not (stop := self._passed()):
                since = None
                continue
            now, used = time.monotonic(), used_memory()
            since = since or (now, used)
            has_grown = stop.cause is Cause.MEMORY and used > since[1] + _PATIENCE_BYTES
            if (now > since[0] + _PATIENCE_SECONDS or has_grown) and not self._ended.is_set():
                self._stop_work(stop)

    def _passed(self) -> Stop | None:
        stop = watch.passed() if (watch := self._watch()) else None
        return None if stop != INTERRUPTED and COMPILING.is_under_way else stop

    def _stop_work(self, stop: Stop) -> None:
        self._halt, used = stop, used_memory()
        self._answered.clear()
        if hasattr(signal, "pthread_kill"):  # A real signal also ends a sleep or a wait.
            signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)
        else:
            _thread.interrupt_main()
        self._require_answer(stop)
        deadline = time.monotonic() + _CLEAN_UP_SECONDS
        while not self._ended.wait(_LOOK_SECONDS):
            if time.monotonic() > deadline or used_memory() > used + _PATIENCE_BYTES:
                self._end_process(stop)

    def _require_answer(self, stop: Stop) -> None:
        if not (self._answered.wait(_ANSWER_SECONDS) or self._ended.is_set()):
            self._end_process(stop)
        self._answered.clear()

    def _end_process(self, stop: Stop) -> NoReturn:
        for draft in list(DRAFTS):
            with suppress(OSError):
                draft.unlink()
        for child in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                child.kill()
        os._exit(self._give_up(stop))


def _signal_socket() -> tuple[socket.socket, socket.socket]:
    """Its first end gets a byte as a signal arrives, though the handler must wait for compiled code."""
    ends = socket.socketpair()
    ends[0].settimeout(_LOOK_SECONDS)
    ends[1].setblocking(False)
    signal.set_wakeup_fd(ends[1].fileno(), warn_on_full_buffer=False)
    return ends
