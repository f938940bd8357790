"""What was edited, by comparing syntax trees, and the new text with one edit taken back."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Literal, NamedTuple

from estelle.model.machines import Transition
from estelle.support.diagnostics import Span
from fcce_generators.mutation.mutants import changed
from fcce_generators.mutation.sites import inserting, replacing
from fcce_generators.regression.outline import BodyPath, Item, Outline, OutlinedTransition


class Pair(NamedTuple):
    """A transition in both texts, or in only one."""

    old: Transition | None
    new: Transition | None


@dataclass(frozen=True)
class Change:
    kind: Literal["added", "removed", "edited", "renamed"]
    subject: str
    """Such as `transition send` or `constant window`."""
    old: Span | None
    new: Span | None
    parts: tuple[str, ...] = ()
    """Of a transition: the clauses that differ, and `block`."""
    undone: Callable[[], str] | None = field(default=None, repr=False)
    """Gives the new text without this change. None if it can matter only through other changes."""


_LIKENESSES: list[Callable[[OutlinedTransition], Hashable]] = [
    lambda each: each.name,
    lambda each: tuple(sorted(each.parts.items())),
    lambda each: not each.name and each.only("from", "when", "any", "provided", "to", "priority", "delay"),
    lambda each: not each.name and each.only("from", "when", "block"),
    lambda each: not each.name and each.only("to", "when", "block"),
    lambda each: not each.name and each.only("from", "when"),
]


def _position(change: Change) -> tuple[int, ...]:
    """In the order of the new text, with removals last."""
    return not change.new, *(span.start for span in (change.new, change.old) if span)


class Edits:
    def __init__(self, old: Outline, new: Outline) -> None:
        self.old, self.new = old, new
        self.pairs = {path: self._paired(path) for path in old.bodies if path in new.bodies}
        """The transitions of each body that both have."""
        changes = list(self._declarations())
        for path, pairs in self.pairs.items():
            changes += filter(None, (self._transition(path, pair) for pair in pairs))
        self.changes = sorted(changes, key=_position)

    def _paired(self, path: BodyPath) -> list[Pair]:
        """Match old and new transitions: by name, then by content, then by ever fewer of their clauses."""
        old, new = self.old.written(path), self.new.written(path)
        partners: dict[Transition, Transition] = {}
        for likeness in _LIKENESSES:
            waiting, taken = defaultdict[Hashable, deque[Transition]](deque), set(partners.values())
            for each in old:
                if each.transition not in taken and (key := likeness(each)):
                    waiting[key].append(each.transition)
            for each in new:
                if each.transition not in partners and (alike := waiting[likeness(each)]):
                    partners[each.transition] = alike.popleft()
        taken = set(partners.values())
        pairs = [Pair(partners.get(each.transition), each.transition) for each in new]
        return pairs + [Pair(each.transition, None) for each in old if each.transition not in taken]

    def _declarations(self) -> Iterator[Change]:
        for path in self.pairs:
            olds, news = self.old.items(path), self.new.items(path)
            for key in dict.fromkeys([*news, *olds]):
                old, new = olds.get(key), news.get(key)
                if old and new and old.shape != new.shape:
                    undone = partial(changed, self.new.text, (replacing(new.span, old.span.text),))
                    yield Change("edited", new.subject, old.span, new.span, (), undone)
                elif new and not old:
                    yield Change("added", new.subject, None, new.span, (), self._whole(new))
                elif old and not new:
                    yield Change("removed", old.subject, old.span, None, (), self._whole(old))

    def _whole(self, item: Item) -> Callable[[], str] | None:
        return (lambda: self.old.text) if item.acts_unnamed else None

    def _transition(self, path: BodyPath, pair: Pair) -> Change | None:
        undone = partial(self._without, path, pair)
        if pair.old and pair.new:
            old, new = self.old.of(pair.old), self.new.of(pair.new)
            parts = tuple(key for key in new.parts | old.parts if old.parts.get(key) != new.parts.get(key))
            if parts:
                return Change("edited", new.subject, pair.old.span, pair.new.span, parts, undone)
            if old.name != new.name:
                return Change("renamed", f"{old.subject} to {pair.new.name}", pair.old.span, pair.new.span)
        elif pair.new:
            return Change("added", self.new.of(pair.new).subject, None, pair.new.span, (), undone)
        elif pair.old:
            return Change("removed", self.old.of(pair.old).subject, pair.old.span, None, (), undone)
        return None

    def _without(self, path: BodyPath, undone: Pair) -> str:
        """The body's transitions are written out anew, so that none inherits a clause from the undone one."""
        guards, texts = {each.guard for each in undone if each and each.guard}, []
        for pair in self.pairs[path]:
            is_its_otherwise = any(guards.intersection(each.rivals or ()) for each in pair if each)
            if pair == undone or is_its_otherwise:
                texts += [self.old.of(pair.old).standalone()] if pair.old else []
            elif pair.new:
                texts.append(self.new.of(pair.new).standalone())
        scope = self.new.trees[path]
        end = self.new.text.lower().rindex("end", 0, scope.span.end)
        removals = (replacing(each.span, "") for each in self.new.bodies[path].transitions)
        return changed(self.new.text, (*removals, inserting(end, "\n".join([*texts, ""]))))
