"""Which declaration each name in a text stands for. The checker notes this only for an editor."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from estelle.support.diagnostics import Source, Span
from estelle.syntax.tree import Word


class Mention(NamedTuple):
    word: Word
    thing: Any
    """What the word means. With a `space`, what has a member of that name, such as a body for a state."""
    space: str = ""


class Mentions:
    def __init__(self, cursor: tuple[Source, int] | None = None) -> None:
        self.declarations: list[Mention] = []
        self.uses: list[Mention] = []
        self.originals: dict[int, tuple[object, object]] = {}
        """By identity: a variable that stands for an interaction's parameter, and that parameter."""
        self._cursor = cursor
        self.offered: dict[str, None] | None = None
        """The names that could stand at the cursor, if the checker came to a name there."""

    def offer(self, place: Span, names: Iterable[str]) -> None:
        if self._cursor and place.source is self._cursor[0] and place.start <= self._cursor[1] <= place.end:
            self.offered = (self.offered or {}) | dict.fromkeys(names)
