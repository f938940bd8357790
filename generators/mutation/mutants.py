"""Mutants: the changes that leave a text which differs from the original, and is well typed."""

from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from difflib import unified_diff
from hashlib import blake2b

from estelle.model.machines import Body, Model
from estelle.support.diagnostics import InputError, Source, Span
from estelle.support.watch import Watch
from fcce_generators.mutation.operators import OPERATORS
from fcce_generators.mutation.sites import Change, Sites

Checker = Callable[[Source], Model]
"""Parses and checks a text as the original was. Raises InputError."""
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

    def model(self, original: Model, check: Checker) -> Model:
        """The checked mutant. Unnamed transitions keep the original's names, even if one was deleted."""
        model = check(Source(original.source.name, self.text(original.source)))
        kept = original.transitions
        if len(model.transitions) < len(kept):
            kept = [each for each in kept if each.span.end != self.change[0].end]
        for transition, namesake in zip(model.transitions, kept, strict=True):
            transition.name = namesake.name
        return model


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
        self._accepted: dict[str, list[Mutant]] = {}

    def mutants(self, is_wanted: Callable[[Mutant], bool] = lambda _: True) -> list[Mutant]:
        """In the order of the text, those of each operator and line with a wanted change. Raises Stopped."""
        names = [name for name, group in self._groups.items() if any(map(is_wanted, group))]
        fresh = {name: self._groups[name] for name in names if name not in self._accepted}
        sound = set(self._sieve([mutant.change for group in fresh.values() for mutant in group]))
        for name, group in fresh.items():
            kept = enumerate((mutant for mutant in group if mutant.change in sound), 1)
            self._accepted[name] = [replace(each, id=f"{name}.{n}") if n > 1 else each for n, each in kept]
        return [mutant for name in names for mutant in self._accepted[name]]


def well_typed(text: str, check: Checker, changes: Iterable[Change]) -> list[Change]:
    sound = []
    for change in changes:
        with suppress(InputError):
            check(Source("", changed(text, change)))
            sound.append(change)
    return sound


def _digest(text: str) -> bytes:
    """Alike for texts that differ only in spaces, or in the case of what is not in quotes."""
    parts = text.split("'")
    parts[::2] = ["".join(part.lower().split()) for part in parts[::2]]
    return blake2b("'".join(parts).encode(errors="replace"), digest_size=16).digest()
