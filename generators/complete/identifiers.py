"""Short words whose outputs tell one state of a minimal machine from many others."""

from collections.abc import Iterator
from functools import cache
from heapq import heappush, heappushpop
from math import inf
from typing import NamedTuple

import numpy as np

from fcce_generators.complete.beam import Beam
from fcce_generators.complete.comparing import Comparer, StateSet
from fcce_generators.complete.machine import Mealy, Word

_WEIGHED, _CHOICES = 64, 8
_ALL_WEIGHED = 16_000
"""A large machine gets fewer words weighed for each state: this many over the number of states."""
_SHARED_LENGTH = 24
"""Short words have most of their prefixes in common, so what those tell is worked out once."""


def members(states: StateSet) -> Iterator[int]:
    while states:
        lowest = states & -states
        yield lowest.bit_length() - 1
        states ^= lowest


class Opening(NamedTuple):
    word: Word
    later: int
    """An estimate of the steps needed for the rivals that the word does not tell apart."""


class Identifiers:
    def __init__(self, machine: Mealy) -> None:
        self.machine = machine
        self._targets = np.array(machine.targets, np.int32).T.copy()
        self._outputs = np.array(machine.outputs, np.int32).T.copy()
        self._return_costs = {state: len(word) + 2 for state, word in machine.access_words().items()}
        self._comparer = Comparer(machine)
        self.told = cache(self._told)
        self.choices = cache(self._choices)
        self.cost = cache(self._cost)
        self._pool = cache(Beam(machine).words)
        self._priced = cache(self._with_steps)
        self._first_inputs = self._separators()

    def _separators(self) -> list[list[int]]:
        """For each two states, the first input of a shortest word that tells them apart."""
        count = len(self.machine.states)
        firsts = np.full((count, count), -1, np.int32)
        for symbol, outputs in enumerate(self._outputs):
            firsts[(firsts < 0) & (outputs[:, None] != outputs)] = symbol
        left, right = np.nonzero((firsts < 0) & ~np.eye(count, dtype=np.bool_))
        while len(left):
            found = np.full(len(left), -1, np.int32)
            for symbol, targets in enumerate(self._targets):
                found[firsts[targets[left], targets[right]] >= 0] = symbol
            firsts[left, right] = found
            left, right = left[found < 0], right[found < 0]
        table: list[list[int]] = firsts.tolist()
        return table

    def separator(self, state: int, other: int) -> Word:
        (targets, outputs), word = self.machine, []
        while True:
            word.append(symbol := self._first_inputs[state][other])
            if outputs[state][symbol] != outputs[other][symbol]:
                return tuple(word)
            state, other = targets[state][symbol], targets[other][symbol]

    def telling_prefix(self, state: int, other: int, word: Word) -> Word:
        """Up to the first output that differs. Empty if none does."""
        targets, outputs = self.machine
        for length, symbol in enumerate(word, 1):
            if outputs[state][symbol] != outputs[other][symbol]:
                return word[:length]
            state, other = targets[state][symbol], targets[other][symbol]
        return ()

    def _told(self, state: int, word: Word) -> StateSet:
        """The states whose outputs for the word are not those of `state`."""
        if told := self._pool(state).get(word):
            return told
        told = self.told(state, word[:-1]) if 1 < len(word) <= _SHARED_LENGTH else 0
        others = (1 << len(self.machine.states)) - 1 ^ 1 << state ^ told
        return told | self._comparer.differing(state, word, others, self._comparer.targets)

    def _with_steps(self, state: int) -> list[tuple[int, StateSet, int, Word]]:
        """The pool's words, each after its cost, what it tells and its rank."""
        overhead, pool = self._return_costs[state], self._pool(state)
        return [(overhead + len(word), pool[word], -place, word) for place, word in enumerate(pool)]

    def _best(self, state: int, rivals: StateSet, most: int) -> list[Word]:
        """The words that tell the most rivals apart per step."""
        overhead, count = self._return_costs[state], rivals.bit_count()
        fallback = self.separator(state, rivals.bit_length() - 1)
        best = [
            ((self.told(state, fallback) & rivals).bit_count() / (overhead + len(fallback)), -inf, fallback)
        ]
        least = 0.0
        for steps, told, rank, word in self._priced(state):
            if count / steps < least:
                break  # The pool has short words first.
            if (merit := (told & rivals).bit_count() / steps) >= least and merit and word != fallback:
                (heappushpop if least else heappush)(best, (merit, rank, word))
                least = best[0][0] if len(best) == most else 0
        return [word for *_, word in sorted(best, reverse=True)]

    def _cost(self, state: int, rivals: StateSet) -> int:
        """About how many steps it takes to tell a state from its rivals, coming back for each word."""
        steps = 0
        while rivals:
            price, told = self._bargain(state, rivals)
            steps, rivals = steps + price, rivals & ~told
        return steps

    def _bargain(self, state: int, rivals: StateSet) -> tuple[int, StateSet]:
        """The cost of the pool's word that tells the most rivals apart per step, and what that tells."""
        count, most, best = rivals.bit_count(), 0.0, None
        for steps, told, _, _ in self._priced(state):
            if count <= most * steps:
                break
            if (merit := (told & rivals).bit_count() / steps) > most:
                most, best = merit, (steps, told)
        if best:
            return best
        word = self.separator(state, rivals.bit_length() - 1)
        return self._return_costs[state] + len(word), self.told(state, word)

    def _choices(self, state: int, rivals: StateSet) -> list[Opening]:
        """The most promising words to begin with."""
        weighed = min(_WEIGHED, _ALL_WEIGHED // len(self.machine.states))
        words = self._best(state, rivals, weighed)
        choices = [Opening(word, self.cost(state, rivals & ~self.told(state, word))) for word in words]
        return sorted(choices, key=lambda choice: len(choice.word) + choice.later)[:_CHOICES]
