"""A process that calls one function on one item after another, so that a hang or a crash costs one item.

Its standard input brings pickles of the function and of each item, and its standard output takes the results.
"""

import faulthandler
import gc
import os
import pickle
import platform
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from typing import IO, Any, NamedTuple, cast

from estelle.support.collector import uncollected
from estelle.support.diagnostics import InputError
from estelle.support.machine import usable_cores

_spares: list[subprocess.Popen[bytes]] = []


class Lost(NamedTuple):
    reason: str


class Worker:
    def __init__(self, pickled_function: bytes, seconds: float) -> None:
        """A call that takes longer than `seconds` ends the process. The next starts another."""
        self.pickled_function = pickled_function
        self._seconds = seconds
        self._process: subprocess.Popen[bytes] | None = None
        self._is_closed = False

    def call(self, item: object) -> Any:
        """The result, or Lost. What the function raises is raised here."""
        started = time.monotonic()
        is_new = self._process is None
        process = self._process = self._process or _spare() or _start()
        requests, replies = cast(IO[bytes], process.stdin), cast(IO[bytes], process.stdout)
        try:
            if self._is_closed:
                raise EOFError
            requests.write(
                (pickle.dumps((self.pickled_function, self._seconds)) if is_new else b"") + pickle.dumps(item)
            )
            requests.flush()
            has_raised, result = pickle.load(replies)
        except EOFError, OSError, ValueError, pickle.UnpicklingError:
            code, self._process = _reap(process), None
            if time.monotonic() - started >= self._seconds:
                return Lost("it hung, and its worker was stopped")
            return Lost(f"its worker died with {'signal' if code < 0 else 'exit code'} {abs(code)}")
        if has_raised:
            raise result
        return result

    def close(self) -> None:
        """Any thread may do this, and a call that is under way is then Lost."""
        self._is_closed = True
        if process := self._process:
            process.kill()
            _reap(process)


@contextmanager
def started_early(count: int, module: str) -> Iterator[None]:
    """The processes of the next few workers load a module now, while this one gets their work ready."""
    _spares.extend(_start(module) for _ in range(min(count, usable_cores())))
    try:
        yield
    finally:
        while spare := _spare():
            spare.kill()
            _reap(spare)


def _spare() -> subprocess.Popen[bytes] | None:
    with suppress(IndexError):
        return _spares.pop()
    return None


def _start(*modules: str) -> subprocess.Popen[bytes]:
    # In a session of its own it gets no Ctrl-C: that is for its owner to deal with.
    return subprocess.Popen(
        [sys.executable, "-P", "-m", __name__, *modules],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"},
        start_new_session=True,
    )


def _reap(process: subprocess.Popen[bytes]) -> int:
    for pipe in filter(None, (process.stdin, process.stdout)):
        with suppress(OSError):
            pipe.close()
    with suppress(subprocess.TimeoutExpired):
        process.wait(1)
    process.kill()
    return process.wait()


def _unpickled(pickled_function: bytes) -> Any:
    """If it cannot be loaded, each call says why: that is no fault of an item."""
    try:
        return pickle.loads(pickled_function)
    except Exception as error:
        cause = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"

    def refuse(_item: object) -> None:
        raise InputError(
            f"a worker on {platform.node()} cannot load the specification or its primitives: {cause}"
        )

    return refuse


def _serve(modules: list[str]) -> None:
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nowhere = os.open(os.devnull, os.O_RDWR)
    for stream in (0, 1):  # What a user's primitives read or print must not get among the pickles.
        os.dup2(nowhere, stream)
    with suppress(EOFError, BrokenPipeError):
        with uncollected(as_old=True):
            for module in modules:
                import_module(module)
            pickled_function, seconds = pickle.load(requests)
            function = _unpickled(pickled_function)
        # An item leaves large arrays in cycles. They stay among the young until it ends, and are freed then.
        gc.set_threshold(20_000, 1 << 30)
        while True:
            item = pickle.load(requests)
            # This timer needs no help from Python, and works even if the owner is gone.
            faulthandler.dump_traceback_later(seconds, exit=True, file=nowhere)
            try:
                reply = False, function(item)
            except Exception as error:
                reply = True, error
            faulthandler.cancel_dump_traceback_later()
            pickle.dump(reply, replies)
            replies.flush()
            gc.collect(1)


if __name__ == "__main__":
    _serve(sys.argv[1:])
    os._exit(0)
