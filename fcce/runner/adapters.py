"""What the runner needs of an implementation, and how it holds one that is written in Python."""

import asyncio
import ctypes
import inspect
import threading
import time
from collections.abc import Callable
from queue import Empty, SimpleQueue
from traceback import extract_tb
from typing import Any, Protocol

from estelle.support.diagnostics import InputError, did_you_mean
from estelle.support.stops import Stopped
from fcce.user_code import run_python
from fcce_generators.options import LONGEST_WAIT, RunOptions

Data = dict[str, Any]
"""A message: `point`, `interaction` and `parameters`."""


class Adapter(Protocol):
    """An implementation in Python.

    It may also have a `close()`, an `advance(seconds)` that moves its own clock on, and `keeps_order = True`
    if it receives the outputs of different points in the order in which they were made. Any method may be
    `async`.
    """

    def reset(self) -> None: ...

    def send(self, message: Data) -> None: ...

    def receive(self, timeout: float) -> Data | None:
        """The next output, or None if none comes in `timeout` seconds. Return at once if none will."""


class Broken(Exception):
    """The implementation crashed, or did not keep to the protocol."""


class Hung(Broken):
    """It owed an answer for too long."""


class Connection(Protocol):
    """The way to an implementation. No call lasts for ever; each may raise Broken."""

    is_prompt: bool
    """It says when nothing is coming, so silence takes no time."""
    keeps_order: bool
    """Known once it is reset: outputs come in the order in which they were made, at whatever points."""
    has_clock: bool
    """Known once it is reset: time passes for it only in `advance`."""

    def reset(self) -> None:
        """Starts the implementation if it is not running."""

    def send(self, message: Data) -> None: ...

    def receive(self, timeout: float, delay: float | None) -> object:
        """What came, unchecked, or None. With a `delay`, a timer needs that long first."""

    def advance(self, seconds: float) -> None: ...

    def recover(self) -> float:
        """Let a Player make good what it lost by its own choice. Gives the seconds that its clock moved."""
        return 0

    def require_life(self) -> None:
        """At the end of a test: make sure that the last silence was not that of a hung implementation."""

    def close(self) -> None:
        """It is closed even if this raises."""


def load_adapter(name: str) -> Callable[[], Adapter]:
    """The class that `file.py:Class` names."""
    path, _, wanted = name.rpartition(":")
    if not (path and wanted.isidentifier()):
        raise InputError(f"--adapter {name}: write it as FILE.py:CLASS")
    names = run_python(path)
    if not callable(names.get(wanted)):
        classes = [each for each, value in names.items() if hasattr(value, "receive")]
        hint = did_you_mean(wanted, classes) or f"its adapters are: {', '.join(classes) or 'none'}"
        raise InputError(f"{path} defines no {wanted}; {hint}")
    factory: Callable[[], Adapter] = names[wanted]
    return factory


def _broken(method: str, error: BaseException) -> Broken:
    frame = extract_tb(error.__traceback__)[-1]
    where = "" if frame.filename == __file__ else f" ({frame.filename}:{frame.lineno})"
    return Broken(f"the adapter's {method} raised {type(error).__name__}: {error!s:.500}{where}")


class _Caller(threading.Thread):
    """Makes all the calls to one adapter, so that the runner can walk away from one that never returns."""

    def __init__(self) -> None:
        super().__init__(name="fcce adapter", daemon=True)
        self._calls: SimpleQueue[Callable[[], Any] | None] = SimpleQueue()
        self._answers: SimpleQueue[tuple[Any, BaseException | None]] = SimpleQueue()
        self.is_busy = False
        self.start()

    def run(self) -> None:
        with asyncio.Runner() as loop:
            while call := self._calls.get():
                try:
                    answer = call()
                    self._answers.put((loop.run(answer) if inspect.iscoroutine(answer) else answer, None))
                except BaseException as error:
                    self._answers.put((None, error))

    def call(self, name: str, call: Callable[[], Any], limit: float) -> Any:
        self.is_busy = True
        self._calls.put(call)
        try:
            answer, error = self._answers.get(timeout=min(limit, LONGEST_WAIT))
        except Empty:
            raise Hung(f"the adapter's {name} did not return in {limit:g} s") from None
        self.is_busy = False
        if error:
            raise _broken(name, error)
        return answer

    def dismiss(self) -> None:
        self._calls.put(None)
        if self.is_busy:  # A loop that was left to spin would slow every later test.
            stop = ctypes.py_object(SystemExit)
            ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(self.ident or 0), stop)


class InProcess:
    def __init__(self, factory: Callable[[], Adapter], options: RunOptions) -> None:
        self.is_prompt, self.keeps_order, self.has_clock = True, False, False
        self._factory = factory
        self._options = options
        self._worker: _Caller | None = None
        self._adapter: Any = None

    def _call(self, name: str, call: Callable[[], Any], limit: float) -> Any:
        if getattr(self._adapter, "never_hangs", False):  # A Player needs no thread, and is quicker without.
            try:
                return call()
            except Stopped:
                raise
            except Exception as error:
                raise _broken(name, error) from None
        self._worker = self._worker or _Caller()
        return self._worker.call(name, call, limit)

    def reset(self) -> None:
        if self._adapter is None:
            self._adapter = self._call("constructor", self._factory, self._options.start_up)
            self.keeps_order = getattr(self._adapter, "keeps_order", False) is True
            self.has_clock = hasattr(self._adapter, "advance")
        self._call("reset", lambda: self._adapter.reset(), self._options.start_up)

    def send(self, message: Data) -> None:
        self._call("send", lambda: self._adapter.send(message), self._options.hang)

    def receive(self, timeout: float, delay: float | None) -> object:
        wait, began = timeout + (delay or 0), time.monotonic()
        answer = self._call("receive", lambda: self._adapter.receive(wait), wait + self._options.hang)
        if answer is None and timeout == self._options.timeout:
            self.is_prompt = time.monotonic() - began < timeout / 2
        return answer

    def advance(self, seconds: float) -> None:
        self._call("advance", lambda: self._adapter.advance(seconds), self._options.hang)

    def recover(self) -> float:
        is_played = getattr(self._adapter, "never_hangs", False)
        return float(self._call("recover", self._adapter.recover, self._options.hang)) if is_played else 0

    def require_life(self) -> None:
        """Its calls have returned, which shows that already."""

    def close(self) -> None:
        if self._worker and self._worker.is_busy:
            self._dismiss()
        adapter, self._adapter = self._adapter, None
        try:
            if hasattr(adapter, "close"):
                self._call("close", adapter.close, self._options.hang)
        finally:
            self._dismiss()

    def _dismiss(self) -> None:
        if self._worker:
            self._worker.dismiss()
            self._worker = None
