"""An implementation that is a program, with a line of JSON for each message on its input and output."""

import itertools
import json
import time
from collections.abc import Sequence

from fcce.runner.adapters import Connection, Data, Hung
from fcce.runner.child import Child, split_command
from fcce_generators.options import RunOptions

_MAX_STALE = 20_000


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
