"""A beam search for short words that leave few states alike with a given one.

A *row* stands for a word. It has the states that have answered it alike, the given one first, each with where
the word leads it. A *candidate* is a row with one more input.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from estelle.graph.digraph import Int32s, Int64s
from estelle.graph.hashing import mixed
from estelle.jit import compiled_bare, helper, wrapped
from fcce_generators.complete.comparing import StateSet
from fcce_generators.complete.machine import Mealy, Word

_WIDTH = 12
_PATIENCE = 3
"""How many inputs in a row may tell no further state apart before the search gives up."""
_NOT_WANTED = 1 << 30
_PARENT, _SYMBOL, _SIZE, _START, _WORD_COLUMNS = range(5)


class _Scratch(NamedTuple):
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
        self._scratch = _Scratch(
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
        beam, size, words = self._scratch, self._bytes, [Word()]
        beam.seen.fill(0)
        word_count, found_count = _run(beam, state)
        for parent, symbol in beam.words.reshape(-1, _WORD_COLUMNS)[1:word_count, :_SIZE].tolist():
            words.append((*words[parent], symbol))
        told = beam.told[: found_count * size].tobytes()
        return {
            words[word]: int.from_bytes(told[place * size : (place + 1) * size], "little")
            for place, word in enumerate(beam.found[:found_count].tolist())
        }


@helper
def _weigh(beam: _Scratch, candidate: int, word: int, symbol: int) -> None:
    start, size = beam.words[word * _WORD_COLUMNS + _START], beam.words[word * _WORD_COLUMNS + _SIZE]
    own = beam.places[start] * beam.input_count + symbol
    alike, lost, key = 0, 0, mixed(beam.targets[own] + 1, 1)
    for member in range(start, start + size):
        move = beam.places[member] * beam.input_count + symbol
        if beam.outputs[move] == beam.outputs[own]:
            alike, key = alike + 1, wrapped(key + mixed(beam.targets[move] + 1, -1))
            lost += beam.targets[move] == beam.targets[own]  # It can never be told apart.
    beam.alike[candidate], beam.keys[candidate] = alike, key | 1
    beam.harvest_order[candidate] = alike if alike < size else _NOT_WANTED
    beam.growth_order[candidate] = alike + 2 * lost if lost < alike else _NOT_WANTED


@helper
def _take_least(order: Int32s, count: int) -> int:
    """The first candidate that is wanted most, or -1."""
    best = 0
    for candidate in range(count):
        best = candidate if order[candidate] < order[best] else best
    is_wanted, order[best] = order[best] != _NOT_WANTED, _NOT_WANTED
    return best if is_wanted else -1


@helper
def _is_new(beam: _Scratch, key: int) -> bool:
    bucket = key >> 32 & beam.seen_mask
    while beam.seen[bucket] and beam.seen[bucket] != key:
        bucket = (bucket + 1) & beam.seen_mask
    is_new, beam.seen[bucket] = beam.seen[bucket] == 0, key
    return bool(is_new)


@helper
def _extend(beam: _Scratch, word: int, parent: int, symbol: int, start: int) -> int:
    """Write a word, and its row from `start` on. Gives the row's end."""
    first, end, row = beam.words[parent * _WORD_COLUMNS + _START], start, word * _WORD_COLUMNS
    own = beam.outputs[beam.places[first] * beam.input_count + symbol]
    for member in range(first, first + beam.words[parent * _WORD_COLUMNS + _SIZE]):
        move = beam.places[member] * beam.input_count + symbol
        if beam.outputs[move] == own:
            beam.states[end], beam.places[end] = beam.states[member], beam.targets[move]
            end += 1
    beam.words[row + _PARENT], beam.words[row + _SYMBOL] = parent, symbol
    beam.words[row + _SIZE], beam.words[row + _START] = end - start, start
    return end


@helper
def _note_told(beam: _Scratch, place: int, start: int, end: int) -> None:
    first, whole = place * (beam.state_count // 8 + 1), beam.state_count // 8
    for byte in range(first, first + whole):
        beam.told[byte] = 0xFF
    beam.told[first + whole] = (1 << beam.state_count % 8) - 1
    for member in range(start, end):
        beam.told[first + (beam.states[member] >> 3)] ^= 1 << (beam.states[member] & 7)


@compiled_bare
def _run(beam: _Scratch, state: int) -> tuple[int, int]:
    """Gives how many words it wrote, and how many it found."""
    count = beam.state_count
    for member in range(count):
        beam.states[member] = beam.places[member] = (state + member) % count
    beam.words[_SIZE], beam.words[_START] = count, 0
    first, end, found, start, fewest, patience = 0, 1, 0, _WIDTH * count, count, _PATIENCE
    while first < end and patience and fewest > 1:
        rows, written, patience = end - first, end, patience - 1
        candidates = rows * beam.input_count
        for candidate in range(candidates):
            _weigh(beam, candidate, first + candidate % rows, candidate // rows)
            if beam.alike[candidate] < fewest:
                fewest, patience = beam.alike[candidate], _PATIENCE
        for _ in range(_WIDTH):
            best = _take_least(beam.harvest_order, candidates)
            if best >= 0:
                _note_told(
                    beam, found, start, _extend(beam, written, first + best % rows, best // rows, start)
                )
                beam.found[found], found, written = written, found + 1, written + 1
        end, top = written, start
        while end < written + _WIDTH:
            best = _take_least(beam.growth_order, candidates)
            if best < 0:
                break
            if _is_new(beam, beam.keys[best]):
                top, end = _extend(beam, end, first + best % rows, best // rows, top), end + 1
        first, start = written, _WIDTH * count - start
    return end, found
