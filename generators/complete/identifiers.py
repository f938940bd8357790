"""Short words whose outputs tell one state of a minimal machine from many others."""

from collections.abc import Iterator
from functools import cache, lru_cache
from heapq import nlargest
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from estelle.graph.digraph import Flags, Int32s, Int64s
from fcce_generators.complete.machine import Mealy, Word

StateSet = int
"""A bit for each state."""

_BEAM = 12
_PATIENCE = 3
"""How many inputs in a row may tell no further state apart before the search gives up."""
_WEIGHED, _CHOICES = 64, 8
_ALL_WEIGHED = 16_000
"""A large machine gets fewer words weighed for each state: this many over the number of states."""
_SHARED_LENGTH, _KEPT_WORDS = 8, 4096
"""Short words have most of their prefixes in common, so what those do is worked out once."""


def members(states: StateSet) -> Iterator[int]:
    while states:
        lowest = states & -states
        yield lowest.bit_length() - 1
        states ^= lowest


def packed(flags: Flags) -> StateSet:
    return int.from_bytes(np.packbits(flags, bitorder="little").tobytes(), "little")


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
        self._output_count = int(self._outputs.max(initial=0)) + 1
        self._after = lru_cache(_KEPT_WORDS)(self._follow)
        self.told = cache(self._told)
        self.choices = cache(self._choices)
        self.cost = cache(self._cost)
        self._pool = cache(self._search)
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
        _, answers = self._after(word)
        return packed(answers != answers[state])

    def _follow(self, word: Word) -> tuple[Int32s, Int64s]:
        """For each state: where the word leads, and a number that only those with its outputs share."""
        places, answers = np.arange(len(self.machine.states), dtype=np.int32), np.zeros(1, np.int64)
        shared = min(len(word) - 1, _SHARED_LENGTH)
        if shared > 0:
            places, answers = self._after(word[:shared])
        for symbol in word[max(shared, 0) :]:
            if answers.max() >= 1 << 31:
                answers = np.unique(answers, return_inverse=True)[1]
            answers, places = (
                answers * self._output_count + self._outputs[symbol][places],
                self._targets[symbol][places],
            )
        return places, np.broadcast_to(answers, len(places))

    def _search(self, state: int) -> dict[Word, StateSet]:
        """A beam search for words that leave few states alike, each with those that it tells apart."""
        count = len(self.machine.states)
        words: list[Word] = [()]
        places, told = np.arange(count, dtype=np.int32)[None], np.zeros((1, count), np.bool_)
        pool: dict[Word, StateSet] = {}
        seen, most, patience = set[bytes](), 0, _PATIENCE
        while words and patience and most < count - 1:
            outputs = self._outputs[:, places].reshape(-1, count)
            before = np.tile(told, (len(self._outputs), 1))
            places = self._targets[:, places].reshape(-1, count)
            told = before | (outputs != outputs[:, [state]])
            # A state that has come to the same place can never be told apart.
            lost = (~told & (places == places[:, [state]])).sum(1)
            gains, is_news = told.sum(1), (told != before).any(1)
            words = [(*word, symbol) for symbol in self.machine.inputs for word in words]
            best = np.argsort(-gains * is_news, kind="stable")[:_BEAM].tolist()
            pool |= {words[row]: packed(told[row]) for row in best if is_news[row]}
            kept = []
            for row in np.argsort(2 * lost - gains, kind="stable").tolist():
                key = np.where(told[row], -1, places[row]).tobytes()
                if key not in seen and lost[row] + gains[row] < count:
                    seen.add(key)
                    kept.append(row)
                    if len(kept) == _BEAM:
                        break
            most, patience = (int(gains.max()), _PATIENCE) if gains.max() > most else (most, patience - 1)
            words, places, told = [words[row] for row in kept], places[kept], told[kept]
        return pool

    def _merits(self, state: int, rivals: StateSet) -> list[tuple[float, Word]]:
        """Words, each with the number of rivals that it tells apart per step."""
        fallback, overhead = self.separator(state, rivals.bit_length() - 1), self._return_costs[state]
        pool = self._pool(state) | {fallback: self.told(state, fallback)}
        return [((told & rivals).bit_count() / (overhead + len(word)), word) for word, told in pool.items()]

    def _cost(self, state: int, rivals: StateSet) -> int:
        """About how many steps it takes to tell a state from its rivals, coming back for each word."""
        steps = 0
        while rivals:
            _, word = max(self._merits(state, rivals), key=itemgetter(0))
            steps, rivals = steps + self._return_costs[state] + len(word), rivals & ~self.told(state, word)
        return steps

    def _choices(self, state: int, rivals: StateSet) -> list[Opening]:
        """The most promising words to begin with."""
        weighed = min(_WEIGHED, _ALL_WEIGHED // len(self.machine.states))
        best = nlargest(weighed, self._merits(state, rivals), key=itemgetter(0))
        choices = [
            Opening(word, self.cost(state, rivals & ~self.told(state, word))) for merit, word in best if merit
        ]
        return sorted(choices, key=lambda choice: len(choice.word) + choice.later)[:_CHOICES]
