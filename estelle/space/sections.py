"""Cutting the schedule into sections whose steps are worth recalling. `kernel/recall.py` has the method.

Neighbouring pieces make one section while a sample of rows shows few values in the bits that they touch.
"""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from estelle.graph.digraph import Int64s
from estelle.runtime.firing import Attempt, Supply
from estelle.runtime.inspection import Question
from estelle.runtime.instances import Instance, Place
from estelle.space.kernel.arrays import MISSES, SECTION_MASKS, Recall
from estelle.space.kernel.recall import BUCKET_BITS, RECORD_ROOM
from estelle.space.kernel.rows import GOLDEN_RATIO
from estelle.space.memo.forest import DecisionTree, Forest
from estelle.space.memo.slots import Layout
from estelle.space.schedule import Piece, Schedule
from estelle.space.storage import unshared

SAMPLE = 4096
_ROWS_A_VALUE = 16
_MOST_PIECES = 512
_MOST_WORDS = 8


class Sections:
    """They hold for as long as the schedule, the layout and what each tree touches stay as they are."""

    def __init__(self, code: Int64s, table: Int64s, *, is_joint: bool) -> None:
        self.code = code
        """The schedule, with the sections after it."""
        self._table, self._is_joint = table, is_joint
        self._recalls: dict[int, Recall] = {}

    def recall(self, thread: int) -> Recall:
        if thread not in self._recalls:
            records = np.zeros(RECORD_ROOM, np.int64)
            buckets, counters = np.zeros(1 << BUCKET_BITS, np.int32), np.zeros(16, np.int64)
            count, key_words = len(self._table), (self._table.shape[1] - SECTION_MASKS) // 2
            self._recalls[thread] = Recall(
                unshared(self._table.reshape(-1)),
                count,
                key_words,
                int(self._is_joint),
                buckets,
                records,
                counters,
            )
        return self._recalls[thread]

    @property
    def misses(self) -> int:
        """How often a section had to be expanded."""
        return sum(int(each.counters[MISSES]) for each in self._recalls.values())


def cut_into_sections(schedule: Schedule, forest: Forest, layout: Layout, sample: Int64s) -> Sections | None:
    """None where recalling cannot pay, or could not tell what fires together."""
    pieces, is_joint = schedule.pieces()
    if not 0 < len(pieces) <= _MOST_PIECES or layout.words > _MOST_WORDS:
        return None
    trees = _trees_by_piece(forest, pieces)
    sections: list[list[Piece]] = []
    masks: list[Int64s] = []
    for piece in pieces:
        touched = (place for tree in trees[piece] for place in (*tree.touched, *tree.changed))
        mask = _mask(layout, [*_control_states(piece), *touched])
        if masks and (not (mask & ~masks[-1]).any() or _has_few_values(sample & (masks[-1] | mask))):
            sections[-1].append(piece)
            masks[-1] |= mask
        else:
            sections.append([piece])
            masks.append(mask)
    if is_joint and not _are_independent([[t for piece in each for t in trees[piece]] for each in sections]):
        return None
    code, bounds = schedule.sectioned(sections, is_joint=is_joint)
    bits = np.array(masks)
    words = np.argsort(bits == 0, kind="stable")[:, : max(1, np.count_nonzero(bits, axis=1).max())]
    pairs = np.dstack([words, np.take_along_axis(bits, words, axis=1)]).reshape(len(masks), -1)
    buckets = np.zeros(len(masks), np.int64)
    return Sections(code, np.column_stack([bounds[:-1], bounds[1:], buckets, pairs]), is_joint=is_joint)


def _trees_by_piece(forest: Forest, pieces: list[Piece]) -> dict[Piece, list[DecisionTree]]:
    trees: dict[Piece, list[DecisionTree]] = defaultdict(list)
    subtrees = {piece for piece in pieces if isinstance(piece, Instance)}
    for unit, tree in forest.trees.items():
        if isinstance(unit, Attempt | Supply):
            trees[unit].append(tree)
        if subtrees and not isinstance(unit, Supply | Question):
            movers = [unit.instance] if isinstance(unit, Attempt) else [f.instance for f in unit.firings]
            for elder in subtrees.intersection(elder for each in movers for elder in each.lineage()):
                trees[elder].append(tree)
    return trees


def _control_states(piece: Piece) -> list[Place]:
    """Those that the schedule itself reads."""
    if isinstance(piece, Instance):
        return [
            piece.state,
            *(state for child in piece.offspring.values() for state in _control_states(child)),
        ]
    return [piece.instance.state] if isinstance(piece, Attempt) else []


def _mask(layout: Layout, places: Iterable[Place]) -> Int64s:
    return layout.pack({slot: slot.mask for slot in filter(None, map(layout.slots.get, places))})


def _has_few_values(rows: Int64s) -> bool:
    hashes = np.sort(rows @ np.cumprod(np.full(rows.shape[1], GOLDEN_RATIO)))
    return int(np.count_nonzero(np.diff(hashes))) * _ROWS_A_VALUE < len(rows)


def _are_independent(sections: list[list[DecisionTree]]) -> bool:
    """Whether steps of different sections can be fired together by flipping the bits of each."""
    changed = [{place for tree in trees for place in tree.changed} for trees in sections]
    is_plain = all(tree.is_plain for trees in sections for tree in trees)
    return is_plain and sum(map(len, changed)) == len(set().union(*changed))
