"""Python source under construction.

Nothing that a user wrote gets into it: names are numbered, and all else is passed by reference.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import count
from typing import Any, NamedTuple

from estelle.support.diagnostics import Span

INDENT = "    "


class Line(NamedTuple):
    text: str
    span: Span | None
    """None where a failure belongs to the caller."""


@dataclass
class _Function:
    preamble: list[Line] = field(default_factory=list)
    """Its variables and inner functions."""
    body: list[Line] = field(default_factory=list)
    depth: int = 0


class Listing:
    def __init__(self, span: Span) -> None:
        self.span = span
        """The part of the specification that is being translated."""
        self.objects: dict[str, Any] = {}
        self._names: dict[tuple[str, int], str] = {}
        self._numbers = count()
        self._function = _Function()

    @property
    def lines(self) -> list[Line]:
        return self._function.preamble

    @property
    def depth(self) -> int:
        return self._function.depth

    def fresh(self, prefix: str) -> str:
        return f"{prefix}{next(self._numbers)}"

    def name(self, prefix: str, thing: object) -> str:
        """The same name whenever it is asked for the same thing."""
        key = (prefix, id(thing))
        if key not in self._names:
            self._names[key] = self.fresh(prefix)
        return self._names[key]

    def refer(self, thing: object) -> str:
        name = self.name("k", thing)
        self.objects[name] = thing
        return name

    def emit(self, text: str, *, for_caller: bool = False) -> None:
        self._function.body.append(Line(INDENT * self.depth + text, None if for_caller else self.span))

    def declare(self, text: str) -> None:
        self._function.preamble.append(Line(text, self.span))

    @contextmanager
    def suite(self, header: str) -> Iterator[None]:
        self.emit(f"{header}:")
        length = len(self._function.body)
        self._function.depth += 1
        yield
        if len(self._function.body) == length:
            self.emit("pass")
        self._function.depth -= 1

    @contextmanager
    def function(self, name: str, parameters: list[str]) -> Iterator[None]:
        """A function inside the current one, with variables of its own."""
        outer, self._function = self._function, _Function()
        header = Line(f"def {name}({', '.join(parameters)}):", self.span)
        yield
        inner, self._function = self._function, outer
        outer.preamble += self._defined(header, inner.preamble + inner.body)

    @contextmanager
    def outlined(self) -> Iterator[str]:
        """A piece of the current function, set apart from its nesting. Gives the call that runs it."""
        function, name = self._function, self.fresh("part")
        saved, function.body, function.depth = (function.body, function.depth), [], 0
        header = Line(f"def {name}():", self.span)
        yield f"{name}()"
        function.preamble += self._defined(header, function.body)
        function.body, function.depth = saved

    @staticmethod
    def _defined(header: Line, body: list[Line]) -> list[Line]:
        return [header, *(Line(INDENT + text, span) for text, span in body or [Line("pass", header.span)])]
