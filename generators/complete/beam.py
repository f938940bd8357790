"""A beam search for short words that leave few states alike with a given one.

A *row* stands for a word. It has the states that have answered it alike, the given one first, each with where
the word leads it. A *candidate* is a row with one more input.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from estelle.graph.digraph import Int32s, Int64s
from estelle.jit import compiled_bare, helper, wrapped
from fcce_generators.complete.comparing import StateSet
from fcce_generators.complete.machine import Mealy, Word

_WIDTH = 12
_PATIENCE = 3
"""How many inputs in a row may tell no further state apart before the search gives up."""
_NOT_WANTED = 1 << 30
_PARENT, _SYMBOL, _SIZE, _START, _WORD_COLUMNS = range(5)


class _Search(NamedTuple):
    targets: Int32s
    outputs: Int32s
    input_count: int
    state_count: int
    words: Int32s
    """For each: the one that it goes on from, its last input, and where its row lies in `states`."""
    states: Int32s
    places: Int32s
    """Beside `states`. Both have room for the rows of two levels."""
    alike: Int32s
    """For each candidate, as are the next three."""
    harvest_order: Int32s
    growth_order: Int32s
    keys: Int64s
    seen: Int64s
    """Open addressing, for the keys of the rows so far."""
    seen_mask: int
    found: Int32s
    """The words that told more states apart than the one before."""
    told: NDArray[np.uint8]
    """For each of those, a bit for each state."""


class Beam:
    def __init__(self, machine: Mealy) -> None:
        count, inputs = len(machine.states), len(machine.inputs)
        most = _WIDTH * _PATIENCE * (count + 1)
        self._bytes = count // 8 + 1
        targets, outputs = (np.array(table, np.int32).reshape(-1) for table in machine)
        states, places = np.zeros((2, 2 * _WIDTH * count), np.int32)
        alike, harvest_order, growth_order = np.zeros((3, _WIDTH * inputs), np.int32)
        seen = np.zeros(2 << most.bit_length(), np.int64)
        self._search = _Search(
            targets=targets,
            outputs=outputs,
            input_count=inputs,
            state_count=count,
            words=np.zeros(2 * most * _WORD_COLUMNS, np.int32),
            states=states,
            places=places,
            alike=alike,
            harvest_order=harvest_order,
            growth_order=growth_order,
            keys=np.zeros(_WIDTH * inputs, np.int64),
            seen=seen,
            seen_mask=len(seen) - 1,
            found=np.zeros(most, np.int32),
            told=np.zeros(most * self._bytes, np.uint8),
        )

    def words(self, state: int) -> dict[Word, StateSet]:
        """Short ones first, each with the states that it tells apart."""
        search, size, words = self._search, self._bytes, [Word()]
        search.seen.fill(0)
        word_count, found_count = _run(search, state)
        for parent, symbol in search.words.reshape(-1, _WORD_COLUMNS)[1:word_count, :_SIZE].tolist():
            words.append((*words[parent], symbol))
        told = search.told[: found_count * size].tobytes()
        return {
            words[word]: int.from_bytes(told[place * size : (place + 1) * size], "little")
            for place, word in enumerate(search.found[:found_count].tolist())
        }


@helper
def _mixed(number: int) -> int:
    mixed = wrapped((number + 1) * 0x5851F42D4C957F2D)
    return wrapped((mixed ^ mixed >> 32 & 0xFFFFFFFF) * 0x2545F4914F6CDD1D)


@helper
def _weigh(search: _Search, candidate: int, word: int, symbol: int) -> None:
    start, size = search.words[word * _WORD_COLUMNS + _START], search.words[word * _WORD_COLUMNS + _SIZE]
    own = search.places[start] * search.input_count + symbol
    alike, lost, key = 0, 0, _mixed(-2 - search.targets[own])
    for member in range(start, start + size):
        move = search.places[member] * search.input_count + symbol
        if search.outputs[move] == search.outputs[own]:
            alike, key = alike + 1, wrapped(key + _mixed(search.targets[move]))
            lost += search.targets[move] == search.targets[own]  # It can never be told apart.
    search.alike[candidate], search.keys[candidate] = alike, key | 1
    search.harvest_order[candidate] = alike if alike < size else _NOT_WANTED
    search.growth_order[candidate] = alike + 2 * lost if lost < alike else _NOT_WANTED


@helper
def _take_least(order: Int32s, count: int) -> int:
    """The first candidate that is wanted most, or -1."""
    best = 0
    for candidate in range(count):
        best = candidate if order[candidate] < order[best] else best
    is_wanted, order[best] = order[best] != _NOT_WANTED, _NOT_WANTED
    return best if is_wanted else -1


@helper
def _is_new(search: _Search, key: int) -> bool:
    bucket = key >> 32 & search.seen_mask
    while search.seen[bucket] and search.seen[bucket] != key:
        bucket = (bucket + 1) & search.seen_mask
    is_new, search.seen[bucket] = search.seen[bucket] == 0, key
    return bool(is_new)


@helper
def _extend(search: _Search, word: int, parent: int, symbol: int, start: int) -> int:
    """Write a word, and its row from `start` on. Gives the row's end."""
    first, end, row = search.words[parent * _WORD_COLUMNS + _START], start, word * _WORD_COLUMNS
    own = search.outputs[search.places[first] * search.input_count + symbol]
    for member in range(first, first + search.words[parent * _WORD_COLUMNS + _SIZE]):
        move = search.places[member] * search.input_count + symbol
        if search.outputs[move] == own:
            search.states[end], search.places[end] = search.states[member], search.targets[move]
            end += 1
    search.words[row + _PARENT], search.words[row + _SYMBOL] = parent, symbol
    search.words[row + _SIZE], search.words[row + _START] = end - start, start
    return end


@helper
def _note_told(search: _Search, place: int, start: int, end: int) -> None:
    first, whole = place * (search.state_count // 8 + 1), search.state_count // 8
    for byte in range(first, first + whole):
        search.told[byte] = 0xFF
    search.told[first + whole] = (1 << search.state_count % 8) - 1
    for member in range(start, end):
        search.told[first + (search.states[member] >> 3)] ^= 1 << (search.states[member] & 7)


@compiled_bare
def _run(search: _Search, state: int) -> tuple[int, int]:
    """Gives how many words it wrote, and how many it found."""
    count = search.state_count
    for member in range(count):
        search.states[member] = search.places[member] = (state + member) % count
    search.words[_SIZE], search.words[_START] = count, 0
    first, end, found, start, fewest, patience = 0, 1, 0, _WIDTH * count, count, _PATIENCE
    while first < end and patience and fewest > 1:
        rows, written, patience = end - first, end, patience - 1
        candidates = rows * search.input_count
        for candidate in range(candidates):
            _weigh(search, candidate, first + candidate % rows, candidate // rows)
            if search.alike[candidate] < fewest:
                fewest, patience = search.alike[candidate], _PATIENCE
        for _ in range(_WIDTH):
            best = _take_least(search.harvest_order, candidates)
            if best >= 0:
                _note_told(
                    search, found, start, _extend(search, written, first + best % rows, best // rows, start)
                )
                search.found[found], found, written = written, found + 1, written + 1
        end, top = written, start
        while end < written + _WIDTH:
            best = _take_least(search.growth_order, candidates)
            if best < 0:
                break
            if _is_new(search, search.keys[best]):
                top, end = _extend(search, end, first + best % rows, best // rows, top), end + 1
        first, start = written, _WIDTH * count - start
    return end, found
