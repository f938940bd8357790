"""Reading and changing packed rows."""

from estelle.graph.digraph import Int64s
from estelle.jit import helper, wrapped
from estelle.space.kernel import encoding as e
from estelle.space.kernel.arrays import MISSED_NODE, MISSED_VALUE, Machine

_ODD_MULTIPLIER = 0x2545F4914F6CDD1D
GOLDEN_RATIO = -0x61C8864680B583EB


# Most rows are a word or two, which these handle without a loop.
@helper
def copy_row(rows: Int64s, row: int, others: Int64s, other: int, words: int) -> None:
    others[other], others[other + words - 1] = rows[row], rows[row + words - 1]
    for word in range(1, words - 1):
        others[other + word] = rows[row + word]


@helper
def xor_rows(
    rows: Int64s, row: int, others: Int64s, other: int, results: Int64s, result: int, words: int
) -> None:
    first, last = rows[row] ^ others[other], rows[row + words - 1] ^ others[other + words - 1]
    results[result], results[result + words - 1] = first, last
    for word in range(1, words - 1):
        results[result + word] = rows[row + word] ^ others[other + word]


@helper
def same_row(rows: Int64s, row: int, others: Int64s, other: int, words: int) -> bool:
    difference = rows[row] ^ others[other] | rows[row + words - 1] ^ others[other + words - 1]
    for word in range(1, words - 1):
        difference |= rows[row + word] ^ others[other + word]
    return bool(difference == 0)


@helper
def hash_row(rows: Int64s, row: int, words: int) -> int:
    """From the end, so that words of zeros can be added there."""
    mixed = 0
    for word in range(words - 1, -1, -1):
        mixed = wrapped((mixed ^ rows[row + word]) * GOLDEN_RATIO)
        mixed ^= mixed >> 32 & 0xFFFFFFFF
    mixed = wrapped(mixed * _ODD_MULTIPLIER)
    return mixed ^ (mixed >> 32 & 0xFFFFFFFF)


@helper
def field(m: Machine, rows: Int64s, row: int, register: int) -> int:
    return (rows[row + m.fields[3 * register]] >> m.fields[3 * register + 1]) & m.fields[3 * register + 2]


@helper
def unpack(m: Machine, rows: Int64s, row: int) -> None:
    """Only the words that differ from the last row's, which in a wide row are few."""
    for word in range(m.words):
        if m.unpacked[word] != rows[row + word]:
            m.unpacked[word] = rows[row + word]
            for number in range(m.word_starts[word], m.word_starts[word + 1]):
                m.registers[m.packed[number]] = field(m, rows, row, m.packed[number])


@helper
def change(m: Machine, rows: Int64s, row: int, register: int, old: int, new: int) -> None:
    rows[row + m.fields[3 * register]] ^= (old ^ new) << m.fields[3 * register + 1]


@helper
def store(m: Machine, rows: Int64s, row: int, register: int, code: int) -> int:
    """Write a code that Python has not made room for. Gives SLOT_FULL, and notes both, if there is none."""
    if code > m.fields[3 * register + 2]:
        m.notes[MISSED_NODE], m.notes[MISSED_VALUE] = register, code
        return e.SLOT_FULL
    change(m, rows, row, register, field(m, rows, row, register), code)
    return e.DONE
