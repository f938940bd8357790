"""A child process that exchanges lines of JSON. Each pipe has a thread, since Windows cannot poll pipes."""

import json
import os
import shlex
import shutil
import signal
import subprocess
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import IO

import psutil

from estelle.support.diagnostics import OptionError
from fcce.runner.adapters import Broken, Data, Hung
from fcce_generators.options import LONGEST_WAIT

MAX_UNREAD = 1 << 22
"""Bytes of output, in one line or many, that the runner has not asked for yet."""
_CHUNK = 1 << 16
_KEPT_ERRORS = 600
_TICK = 0.1
_GRACE = 0.5


def split_command(command: str | Sequence[str]) -> list[str]:
    try:
        if isinstance(command, str):  # On Windows, a backslash is part of a path.
            command = shlex.split(command.replace("\\", "\\\\") if os.name == "nt" else command)
    except ValueError as error:
        raise OptionError("command", str(error)) from None
    if not (words := list(map(str, command))):
        raise OptionError("command", "it names no program")
    if not shutil.which(words[0]):
        raise OptionError("command", f"{words[0]} is not a program that can be run")
    return words


class Child:
    """No call waits past its limit. Ending it kills its descendants too."""

    def __init__(self, words: list[str]) -> None:
        pipe = subprocess.PIPE
        try:
            self._process = process = subprocess.Popen(
                words, bufsize=0, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True
            )
        except OSError as error:
            raise Broken(f"{words[0]} cannot be started: {error.strerror}") from None
        self._unsent, self._sent = SimpleQueue[bytes](), SimpleQueue[bool]()
        self._arrival = threading.Condition()
        self._lines: deque[bytes] = deque()
        self._partial = self._errors = b""
        self._unread = 0
        self._has_output = True
        self._descendants: set[psutil.Process] = set()
        _serve(process.stdin, self._feed)
        _serve(process.stdout, self._listen)
        self._error_reader = _serve(process.stderr, self._keep_errors)

    def write(self, data: Data, limit: float) -> None:
        self._unsent.put(json.dumps(data).encode() + b"\n")
        try:
            is_sent = self._sent.get(timeout=min(limit, LONGEST_WAIT))
        except Empty:
            self._require_no_flood()
            raise self.fault(f"did not read its input for {limit:g} s", Hung) from None
        if not is_sent:
            raise self._ended("input")

    def read(self, deadline: float) -> Data | None:
        """The next object, or None at the deadline."""
        with self._arrival:
            self._require_no_flood()
            while not self._lines:
                left = deadline - time.monotonic()
                is_quiet = self._has_output and not self._arrival.wait(min(max(left, 0), _TICK))
                self._require_no_flood()
                if self._lines:
                    break
                if not self._has_output or (is_quiet and left > 0 and self._process.poll() is not None):
                    raise self._ended("output")
                if left <= 0:
                    return None
            line = self._lines.popleft()
            self._unread -= len(line) + 1
        with suppress(ValueError, RecursionError):
            if isinstance(data := json.loads(line), dict):
                return data
        raise self.fault(f"printed a line that is no JSON object: {line[:100].decode(errors='replace')!r}")

    def _feed(self, pipe: IO[bytes]) -> None:
        while line := self._unsent.get():
            with suppress(OSError):
                while line:
                    line = line[pipe.write(line) :]
            self._sent.put(not line)

    def _listen(self, pipe: IO[bytes]) -> None:
        while self._has_output:
            chunk = pipe.read(_CHUNK)
            with self._arrival:
                *lines, self._partial = (self._partial + chunk).split(b"\n")
                lines = [line for line in lines if line.strip()]
                self._lines += lines
                self._unread += sum(len(line) + 1 for line in lines)
                self._has_output = bool(chunk) and not self._floods
                self._arrival.notify()

    def _keep_errors(self, pipe: IO[bytes]) -> None:
        while chunk := pipe.read(_CHUNK):
            self._errors = (self._errors + chunk)[-_KEPT_ERRORS:]

    @property
    def _floods(self) -> bool:
        return self._unread + len(self._partial) > MAX_UNREAD

    def _require_no_flood(self) -> None:
        if self._floods:
            raise self.fault(f"floods: it printed over {MAX_UNREAD >> 20} MB at a stretch")

    def _ended(self, pipe: str) -> Broken:
        self._require_no_flood()
        try:
            code = self._process.wait(_GRACE)
        except subprocess.TimeoutExpired:
            return self.fault(f"closed its {pipe}")
        self._error_reader.join(_TICK)
        return self.fault(f"exited with code {code}" if code >= 0 else f"died of signal {-code}")

    def fault(self, what: str, kind: type[Broken] = Broken) -> Broken:
        """The error to raise, with the clues that the program left."""
        message = f"the program {what}"
        if unfinished := self._partial[:100].decode(errors="replace"):
            message += f"; its last line has no newline: {unfinished!r}"
        if errors := self._errors.decode(errors="replace").strip():
            message += f"; its standard error ends with:\n{errors}"
        return kind(message)

    def note_descendants(self) -> None:
        """Remember them now: one that leaves the process group cannot be found after its parent dies."""
        if self._process.poll() is None:
            with suppress(psutil.Error):
                self._descendants.update(psutil.Process(self._process.pid).children(recursive=True))

    def end(self) -> None:
        try:
            self.note_descendants()
            self._unsent.put(b"")
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(_GRACE)
        finally:
            if hasattr(os, "killpg"):
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(self._process.pid, signal.SIGKILL)
            for descendant in self._descendants:
                with suppress(psutil.Error):
                    descendant.kill()
            self._process.kill()
            self._process.wait()


def _serve(pipe: IO[bytes] | None, work: Callable[[IO[bytes]], None]) -> threading.Thread:
    def run() -> None:
        assert pipe
        with suppress(OSError), pipe:
            work(pipe)

    thread = threading.Thread(target=run, name="fcce pipe", daemon=True)
    thread.start()
    return thread
