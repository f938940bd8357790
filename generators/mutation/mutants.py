"""Mutants: the changes that leave a text which differs from the original, and is well typed."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, replace
from difflib import unified_diff
from hashlib import blake2b
from itertools import chain, islice
from math import ceil
from random import Random

from estelle.checker.revising import Revisable
from estelle.model.machines import Body, Model
from estelle.support.diagnostics import InputError, Source, Span
from estelle.support.watch import Watch
from fcce_generators.mutation.operators import OPERATORS
from fcce_generators.mutation.sites import Change, Sites

Sieve = Callable[[Sequence[Change]], Iterable[Change]]
"""Gives those that leave the text well typed."""


@dataclass(frozen=True)
class Mutant:
    id: str
    """Its first operator and its line, such as `ORRN:41` and then `ORRN:41.2`."""
    operators: tuple[str, ...]
    """Every operator that produces this text."""
    line: int
    change: Change

    def text(self, original: Source) -> str:
        return changed(original.text, self.change)

    def diff(self, original: Source, context: int = 0) -> str:
        """In the unified format."""
        names = original.name, f"{original.name} ({self.id})"
        lines = self.text(original).split("\n")
        return "\n".join(unified_diff(original.lines, lines, *names, n=context, lineterm=""))

    def data(self, original: Source) -> dict[str, object]:
        return {"id": self.id, "operators": self.operators, "line": self.line, "diff": self.diff(original)}

    @contextmanager
    def model(self, original: Revisable) -> Iterator[Model]:
        """The checked mutant. Unnamed transitions keep the original's names, even if one was deleted."""
        kept = original.model.all_transitions
        with _revised(original, self.change) as model:
            if len(model.all_transitions) < len(kept):
                kept = [each for each in kept if each.span.end != self.change[0].end]
            for transition, namesake in zip(model.all_transitions, kept, strict=True):
                transition.name = namesake.name
            yield model


def _revised(original: Revisable, change: Change) -> AbstractContextManager[Model]:
    source = original.model.source
    return original.revised(
        Source(source.name, changed(source.text, change)), change[0].start, change[-1].end
    )


def changed(text: str, change: Change) -> str:
    pieces: list[str] = []
    done = 0
    for start, end, replacement in change:
        before = text[done:start] or (pieces[-1] if pieces else "")
        # Words must not run into each other, as after `then(a)` has lost its parenthesis.
        opening = " " if _are_letters(before[-1:], replacement[:1]) else ""
        closing = " " if _are_letters(replacement[-1:], text[end : end + 1]) else ""
        pieces += [text[done:start], opening + replacement + closing]
        done = end
    return "".join([*pieces, text[done:]])


def _are_letters(one: str, other: str) -> bool:
    return all(character.isalnum() or character == "_" for character in (one, other))


class MutantPool:
    """Checking a text takes far longer than making it, so that is done only for those that are asked for."""

    def __init__(self, specification: Model, bodies: Collection[Body], sieve: Sieve, watch: Watch) -> None:
        self._sieve = sieve
        source, sites = specification.source, Sites(specification, bodies)
        found: dict[bytes, Mutant | None] = {_digest(source.text): None}
        for operator in OPERATORS.values():
            for change in dict.fromkeys(operator.changes(sites)):
                watch.poll()
                if (key := _digest(changed(source.text, change))) not in found:
                    line = Span(source, *change[-1][:2]).line
                    found[key] = Mutant(f"{operator.name}:{line}", (operator.name,), line, change)
                elif (twin := found[key]) and operator.name not in twin.operators:
                    found[key] = replace(twin, operators=(*twin.operators, operator.name))
        self._groups: dict[str, list[Mutant]] = {}
        """The unchecked changes of one operator and line, which are numbered together."""
        for mutant in sorted(filter(None, found.values()), key=lambda each: each.line):
            self._groups.setdefault(mutant.id, []).append(mutant)
        self._is_sound: dict[Change, bool] = {}

    def mutants(self, is_wanted: Callable[[Mutant], bool] = lambda _: True) -> list[Mutant]:
        """In the order of the text, those of each operator and line with a wanted change. Raises Stopped."""
        return self._numbered([group for group in self._groups.values() if any(map(is_wanted, group))])

    def sample(self, percent: int, seed: int) -> list[Mutant]:
        """As many of each operator's as that share of its changes, rounded up. Raises Stopped."""
        chance, decks = Random(seed), {name: list[Mutant]() for name in OPERATORS}
        for mutant in chain.from_iterable(self._groups.values()):
            decks[mutant.operators[0]].append(mutant)
        shares = [
            (chance.sample(deck, len(deck)), ceil(len(deck) * percent / 100)) for deck in decks.values()
        ]
        while True:  # A change that is not checked yet is taken to be sound.
            hands = (islice((m for m in deck if self._is_sound.get(m.change, True)), n) for deck, n in shares)
            drawn = {mutant.change for hand in hands for mutant in hand}
            if drawn <= self._is_sound.keys():
                break
            self._check(drawn)
        ends = (
            max((n for n, m in enumerate(g, 1) if m.change in drawn), default=0)
            for g in self._groups.values()
        )
        beginnings = [group[:end] for group, end in zip(self._groups.values(), ends, strict=True)]
        return [mutant for mutant in self._numbered(beginnings) if mutant.change in drawn]

    def _check(self, changes: Iterable[Change]) -> None:
        fresh = [change for change in changes if change not in self._is_sound]
        self._is_sound |= dict.fromkeys(fresh, False) | dict.fromkeys(self._sieve(fresh), True)

    def _numbered(self, groups: list[list[Mutant]]) -> list[Mutant]:
        """The sound ones, each with an id that counts those before it in its group."""
        self._check(mutant.change for group in groups for mutant in group)
        kept = (enumerate((each for each in group if self._is_sound[each.change]), 1) for group in groups)
        return [
            replace(each, id=f"{each.id}.{n}") if n > 1 else each for n, each in chain.from_iterable(kept)
        ]


def is_well_typed(original: Revisable, change: Change) -> bool:
    with suppress(InputError), _revised(original, change):
        return True
    return False


def _digest(text: str) -> bytes:
    """Alike for texts that differ only in spaces, or in the case of what is not in quotes."""
    parts = text.split("'")
    parts[::2] = ["".join(part.lower().split()) for part in parts[::2]]
    return blake2b("'".join(parts).encode(errors="replace"), digest_size=16).digest()
