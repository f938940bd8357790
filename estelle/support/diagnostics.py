"""Places in a text, and the one way that anything wrong with it is told."""

from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate
from typing import Literal, NamedTuple
lazy from difflib import get_close_matches

_EXCERPT_WIDTH = 160


@dataclass(frozen=True, eq=False)
class Source:
    """A text whose lines end in a bare newline, and the name that messages call it by."""

    name: str
    text: str = field(repr=False)

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def line_starts(self) -> list[int]:
        return [0, *accumulate(len(line) + 1 for line in self.lines[:-1])]


class Span(NamedTuple):
    """The characters `source.text[start:end]`."""

    source: Source
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]

    @property
    def phrase(self) -> str:
        """The text on one line, for use inside a sentence."""
        return " ".join(self.text.split())

    @property
    def line(self) -> int:
        return bisect_right(self.source.line_starts, self.start)

    @property
    def column(self) -> int:
        return self.start - self.source.line_starts[self.line - 1] + 1


@dataclass(frozen=True)
class Diagnostic:
    span: Span
    message: str
    hint: str = ""
    severity: Literal["error", "warning"] = "error"

    def __str__(self) -> str:
        span = self.span
        first = max(0, span.column - _EXCERPT_WIDTH // 2) if span.column > _EXCERPT_WIDTH else 0
        excerpt = span.source.lines[span.line - 1][first : first + _EXCERPT_WIDTH]
        # Control characters would move the caret, or command the terminal.
        excerpt = "".join(c if c.isprintable() else " " for c in excerpt).rstrip()
        indent = span.column - 1 - first
        carets = "^" * max(1, min(span.end - span.start, len(excerpt) - indent))
        margin = " " * len(str(span.line))
        lines = [
            f"{span.source.name}:{span.line}:{span.column}: {self.severity}: {self.message}",
            f" {span.line} | {excerpt}",
            f" {margin} | {' ' * indent}{carets}",
        ]
        if self.hint:
            lines.append(f" {margin} = {self.hint}")
        return "\n".join(lines)


class InputError(Exception):
    """Something that the user gave cannot be used. The message is complete and needs no traceback."""


class OptionError(InputError):
    """The value of an option cannot be used. The command line calls the option by its flag."""

    def __init__(self, option: str, problem: str, hint: str = "") -> None:
        super().__init__(option, problem, hint)
        self.option, self.problem, self.hint = option, problem, hint

    def __str__(self) -> str:
        return f"{self.option}: {self.problem}" + (self.hint and f"; {self.hint}")


class UnusedName(InputError):
    """A constant or type was given that the specification does not have."""

    def __init__(self, message: str, name: str) -> None:
        super().__init__(message, name)
        self.name = name

    def __str__(self) -> str:
        return str(self.args[0])


class SourceError(InputError):
    """A text has errors at known places. `diagnostics` holds its warnings too."""

    def __init__(self, *diagnostics: Diagnostic) -> None:
        super().__init__(*diagnostics)
        self.diagnostics = diagnostics

    def __str__(self) -> str:
        return "\n".join(map(str, self.diagnostics))


def squeezed(name: str) -> str:
    """The form in which names are compared."""
    return "".join(name.split()).lower()


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A hint that offers the known name nearest to `name`, or nothing if none is near."""
    spellings = {candidate.lower(): candidate for candidate in known}
    near = get_close_matches(name.lower(), spellings, n=1)
    return f"did you mean {spellings[near[0]]}?" if near else ""
