"""An implementation that is a program, with a line of JSON for each message on its input and output."""

import itertools
import json
import os
import selectors
import shlex
import shutil
import signal
import subprocess
import time
from collections import deque
from collections.abc import Sequence
from contextlib import suppress

import psutil

from estelle.support.diagnostics import InputError
from fcce.runner.adapters import Broken, Connection, Data, Hung
from generators.options import RunOptions

MAX_UNREAD = 1 << 22
"""Bytes of output, in one line or many, that the runner has not asked for yet."""
_MAX_STALE = 20_000
_CHUNK = 1 << 16
_KEPT_ERRORS = 600
_TICK = 0.1
_GRACE = 0.5


def split_command(command: str | Sequence[str]) -> list[str]:
    try:
        words = shlex.split(command) if isinstance(command, str) else list(map(str, command))
    except ValueError as error:
        raise InputError(f"--command: {error}") from None
    if not words:
        raise InputError("--command names no program")
    if not shutil.which(words[0]):
        raise InputError(f"--command: {words[0]} is not a program that can be run")
    return words


class Child:
    """A process whose pipes never block. Ending it kills its descendants too."""

    def __init__(self, words: list[str]) -> None:
        pipe = subprocess.PIPE
        try:
            self._process = subprocess.Popen(
                words, bufsize=0, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True
            )
        except OSError as error:
            raise Broken(f"{words[0]} cannot be started: {error.strerror}") from None
        self._pipes = [
            each for each in (self._process.stdin, self._process.stdout, self._process.stderr) if each
        ]
        self._input, self._output, errors = (each.fileno() for each in self._pipes)
        os.set_blocking(self._input, False)
        self._selector = selectors.DefaultSelector()
        for descriptor in (self._output, errors):
            self._selector.register(descriptor, selectors.EVENT_READ)
        self._lines: deque[bytes] = deque()
        self._partial = self._errors = b""
        self._unread = 0
        self._descendants: set[psutil.Process] = set()

    def write(self, data: Data, limit: float) -> None:
        line, deadline = json.dumps(data).encode() + b"\n", time.monotonic() + limit
        while line:
            try:
                line = line[os.write(self._input, line) :]
            except BlockingIOError:
                if time.monotonic() > deadline:
                    raise self.fault(f"did not read its input for {limit:g} s", Hung) from None
                self._collect(_TICK / 100)
            except BrokenPipeError:
                raise self._ended("input") from None

    def read(self, deadline: float) -> Data | None:
        """The next object, or None at the deadline."""
        while not self._lines:
            if self._output not in self._selector.get_map():
                raise self._ended("output")
            left = deadline - time.monotonic()
            if not self._collect(min(left, _TICK)) and self._process.poll() is not None:
                raise self._ended("output")
            if left <= 0 and not self._lines:
                return None
        line = self._lines.popleft()
        self._unread -= len(line) + 1
        with suppress(ValueError, RecursionError):
            if isinstance(data := json.loads(line), dict):
                return data
        raise self.fault(f"printed a line that is no JSON object: {line[:100].decode(errors='replace')!r}")

    def _collect(self, wait: float) -> bool:
        """Take in what has been printed, and say whether there was any output."""
        ready = [key.fd for key, _ in self._selector.select(max(wait, 0))]
        for descriptor in ready:
            if not (chunk := os.read(descriptor, _CHUNK)):
                self._selector.unregister(descriptor)
            elif descriptor == self._output:
                self._take(chunk)
            else:
                self._errors = (self._errors + chunk)[-_KEPT_ERRORS:]
        return self._output in ready

    def _take(self, chunk: bytes) -> None:
        *lines, self._partial = (self._partial + chunk).split(b"\n")
        lines = [line for line in lines if line.strip()]
        self._lines += lines
        self._unread += sum(len(line) + 1 for line in lines)
        if self._unread + len(self._partial) > MAX_UNREAD:
            raise self.fault(f"floods: it printed over {MAX_UNREAD >> 20} MB at a stretch")

    def _ended(self, pipe: str) -> Broken:
        try:
            code = self._process.wait(_GRACE)
        except subprocess.TimeoutExpired:
            return self.fault(f"closed its {pipe}")
        self._collect(0)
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
            self._pipes[0].close()
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(_GRACE)
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)
            for descendant in self._descendants:
                with suppress(psutil.Error):
                    descendant.kill()
            self._process.wait()
            self._selector.close()
            for pipe in self._pipes:
                pipe.close()


class Subprocess(Connection):
    def __init__(self, command: str | Sequence[str], options: RunOptions) -> None:
        self.is_prompt = self.keeps_order = self.has_clock = False
        self._words = split_command(command)
        self._options = options
        self._child: Child | None = None
        self._unanswered = 0
        """How many requests to sync are under way."""
        self._is_asked = False
        """A sync was sent after the latest input."""

    @property
    def child(self) -> Child:
        assert self._child
        return self._child

    def reset(self) -> None:
        is_new = self._child is None
        self._child = self._child or Child(self._words)
        limit = self._options.start_up if is_new else self._options.hang
        self.child.write({"reset": True}, limit)
        deadline = time.monotonic() + limit
        for count in itertools.count():
            if (line := self.child.read(deadline)) is None or time.monotonic() > deadline:
                break
            if count == _MAX_STALE:
                raise self.child.fault(f"floods: {count:,} outputs came after reset")
            if line.get("ready") is True:
                self.is_prompt, self._unanswered, self._is_asked = line.get("sync") is True, 0, False
                self.keeps_order = line.get("ordered") is True
                self.has_clock = line.get("clock") is True
                self.is_prompt |= self.has_clock
                if is_new:
                    self.child.note_descendants()
                return
            if is_new or not line.keys() & {"point", "idle"}:
                raise self.child.fault(f'answered reset with {json.dumps(line):.100}, not {{"ready": true}}')
        advice = " (does it flush its output?)" if is_new else ""
        raise self.child.fault(f'did not answer reset with {{"ready": true}} in {limit:g} s{advice}', Hung)

    def send(self, message: Data) -> None:
        self.child.write(message, self._options.hang)
        self._is_asked = False

    def advance(self, seconds: float) -> None:
        self.send({"advance": seconds})

    def receive(self, timeout: float, delay: float | None) -> object:
        if delay is not None or not self.is_prompt:
            line = self._read(time.monotonic() + timeout + (delay or 0), until_idle=False)
            if line is not None or not self.is_prompt:
                return line
        if not (self._unanswered and self._is_asked):
            self.child.write({"sync": True}, self._options.hang)
            self._unanswered, self._is_asked = self._unanswered + 1, True
        line = self._read(time.monotonic() + self._options.hang, until_idle=True)
        if line is None and self._unanswered:
            raise self.child.fault(
                f'did not answer sync with {{"idle": true}} in {self._options.hang:g} s', Hung
            )
        return line

    def _read(self, deadline: float, *, until_idle: bool) -> Data | None:
        while (line := self.child.read(deadline)) == {"idle": True} and self._unanswered:
            self._unanswered -= 1
            if until_idle and not self._unanswered:
                return None
        return line

    def require_life(self) -> None:
        if not self.is_prompt:
            self.reset()

    def close(self) -> None:
        child, self._child = self._child, None
        if child:
            child.end()
