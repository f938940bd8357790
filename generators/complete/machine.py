"""A deterministic Mealy machine as two tables. Nothing here knows of Estelle."""

from collections.abc import Hashable, Iterable
from typing import NamedTuple

Word = tuple[int, ...]
"""Inputs, by number."""


class Mealy(NamedTuple):
    """Both tables go by state and then by input, and have no gaps. State 0 is the start."""

    targets: list[list[int]]
    outputs: list[list[int]]

    @property
    def states(self) -> range:
        return range(len(self.targets))

    @property
    def inputs(self) -> range:
        return range(len(self.targets[0]))

    def access_words(self) -> dict[int, Word]:
        """A shortest word to each state that can be reached, nearest first."""
        words: dict[int, Word] = {0: ()}
        for state in (queue := [0]):
            for symbol, target in enumerate(self.targets[state]):
                if target not in words:
                    words[target] = (*words[state], symbol)
                    queue.append(target)
        return words

    def minimal(self) -> Mealy:
        """The machine with the fewest states that behaves alike, numbered nearest first."""
        reached = list(self.access_words())

        def numbered(keys: Iterable[Hashable]) -> dict[int, int]:
            numbers: dict[Hashable, int] = {}
            return {
                state: numbers.setdefault(key, len(numbers)) for state, key in zip(reached, keys, strict=True)
            }

        classes, finer = dict[int, int](), numbered(tuple(self.outputs[state]) for state in reached)
        while finer != classes:
            classes = finer
            finer = numbered((classes[s], *(classes[t] for t in self.targets[s])) for s in reached)
        members = {number: state for state, number in classes.items()}.values()
        return Mealy(
            [[classes[target] for target in self.targets[state]] for state in members],
            [self.outputs[state] for state in members],
        )
