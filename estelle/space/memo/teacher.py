"""Filling in, from inside a kernel, the branches that need no firing. They are too many to come back for."""

import ctypes
from collections.abc import Generator, Sequence
from threading import Lock
from typing import Any

from estelle.jit.sharing import Callback
from estelle.space.kernel.arrays import MISSED_NODE, MISSED_VALUE
from estelle.space.memo.forest import Forest


class Teacher:
    def __init__(self, forest: Forest) -> None:
        self._forest, self._one_at_a_time = forest, Lock()
        self._errors: list[BaseException] = []
        self._callbacks: dict[int, Any] = {}

    def address(self, thread: int = 0) -> int:
        """Of a callback that takes a machine's notes, and says whether it could add the branch."""
        if thread not in self._callbacks:
            next(lessons := _lessons(self._forest, self._one_at_a_time, self._errors))
            self._callbacks[thread] = Callback(lessons.send)
        return ctypes.c_void_p.from_buffer(self._callbacks[thread]).value or 0

    def raise_any_error(self) -> None:
        """What was raised while a kernel ran, since it cannot pass through compiled code."""
        if self._errors:
            raise self._errors.pop()


def _lessons(forest: Forest, lock: Lock, errors: list[BaseException]) -> Generator[bool, Sequence[int]]:
    """A generator resumes inside its `try`. A function would meet a waiting Ctrl-C before it got there."""
    while True:
        try:
            notes = yield False
            while True:
                with lock:
                    is_taught = forest.learn_at_once(notes[MISSED_NODE], notes[MISSED_VALUE], is_shared=True)
                notes = yield is_taught
        except GeneratorExit:
            return
        except BaseException as error:
            errors.append(error)
