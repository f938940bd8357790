"""Mutants: the changes that leave a text which differs from the original, and is well typed."""

from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from difflib import unified_diff
from hashlib import blake2b

from estelle.model.machines import Body, Model
from estelle.support.diagnostics import InputError, Source, Span
from estelle.support.watch import Watch
from generators.mutation.operators import OPERATORS
from generators.mutation.sites import Change, Sites

Checker = Callable[[Source], Model]
"""Parses and checks a text as the original was. Raises InputError."""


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


def mutants(specification: Model, bodies: Collection[Body], check: Checker, watch: Watch) -> list[Mutant]:
    """In the order of the text. Raises Stopped."""
    source, sites = specification.source, Sites(specification, bodies)
    found: dict[bytes, Mutant | None] = {_digest(source.text): None}
    for operator in OPERATORS.values():
        for change in dict.fromkeys(operator.changes(sites)):
            watch.activity = f"making mutants: {len(found):,}"
            watch.poll()
            text = changed(source.text, change)
            if (key := _digest(text)) not in found:
                line = Span(source, *change[-1][:2]).line
                is_sound = _is_accepted(Source(source.name, text), check)
                found[key] = Mutant("", (operator.name,), line, change) if is_sound else None
            elif (twin := found[key]) and operator.name not in twin.operators:
                found[key] = replace(twin, operators=(*twin.operators, operator.name))
    named, counts = [], Counter[str]()
    for mutant in sorted(filter(None, found.values()), key=lambda each: each.line):
        counts[name := f"{mutant.operators[0]}:{mutant.line}"] += 1
        named.append(replace(mutant, id=name if counts[name] == 1 else f"{name}.{counts[name]}"))
    return named


def _digest(text: str) -> bytes:
    """Alike for texts that differ only in spaces, or in the case of what is not in quotes."""
    parts = text.split("'")
    parts[::2] = ["".join(part.lower().split()) for part in parts[::2]]
    return blake2b("'".join(parts).encode(errors="replace"), digest_size=16).digest()


def _is_accepted(source: Source, check: Checker) -> bool:
    try:
        check(source)
    except InputError:
        return False
    return True
