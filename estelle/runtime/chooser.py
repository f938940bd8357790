"""Nondeterminism by repetition: a firing is run once for each way that its choices can go."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

_EXHAUSTED = object()


class Disabled(Exception):
    """This way of choosing does not lead to a firing."""


class Chooser:
    def __init__(self, picks: Iterable[Any] = ()) -> None:
        """With the `picks` of an earlier run, it repeats that run."""
        self._chosen = list(picks)
        self._remaining: list[Iterator[Any]] = []
        self._depth = 0

    @property
    def picks(self) -> tuple[Any, ...]:
        return tuple(self._chosen)

    def choose[Option](self, options: Callable[[], Iterable[Option]]) -> Option:
        """This run's pick. The options are asked for only by the first run that gets here."""
        if self._depth == len(self._chosen):
            remaining = iter(options())
            first = next(remaining, _EXHAUSTED)
            if first is _EXHAUSTED:
                raise Disabled
            self._chosen.append(first)
            self._remaining.append(remaining)
        self._depth += 1
        chosen: Option = self._chosen[self._depth - 1]
        return chosen

    def advance(self) -> bool:
        """Prepare the next run, if there is one."""
        self._depth = 0
        while self._remaining:
            self._chosen[-1] = next(self._remaining[-1], _EXHAUSTED)
            if self._chosen[-1] is not _EXHAUSTED:
                return True
            del self._chosen[-1], self._remaining[-1]
        return False


def each_way() -> Iterator[Chooser]:
    """A chooser for each run, until every way that the choices can go has been taken."""
    chooser = Chooser()
    yield chooser
    while chooser.advance():
        yield chooser
