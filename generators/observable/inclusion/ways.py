"""Paths of a labelled graph that show a word, to be tried as the beginnings of tests."""

from collections.abc import Iterable, Iterator, Sequence

from fcce_generators.observable.inclusion import kernel as k
from fcce_generators.observable.inclusion.labelled_graph import Hop, LabelledGraph

_MOST_PLACES = 20_000
_Place = tuple[int, int]
"""A node, and how much of the word has been shown."""


def ways_on(graph: LabelledGraph, word: Sequence[int]) -> Iterator[list[Hop]]:
    """A shortest path for each output that can follow the word, at once or after some time.

    A test gives timers time only where its own path has one fire, so it waits as the word does if it can.
    """
    waiting = [code for code in word if code & k.KIND != k.HIDDEN or code == k.WAIT]
    ways = _ways_on(graph, waiting)
    if first := next(ways, None):
        yield first
        yield from ways
    elif k.WAIT in waiting:
        yield from _ways_on(graph, [code for code in waiting if code != k.WAIT])


def _ways_on(graph: LabelledGraph, word: list[int]) -> Iterator[list[Hop]]:
    search, seen = _WordSearch(graph, word), set[int]()
    for place in search.ends(names_steps=False):
        for move in search.moves(place[0]):
            if move.label & k.KIND == k.OUTPUT and move.label not in (*seen, k.TICK, k.FAILURE):
                seen.add(move.label)
                yield [*search.way_to(place), move]


def same_way(graph: LabelledGraph, moves: Iterable[Hop]) -> list[Hop] | None:
    """The path that takes the same steps as one of another graph, in which time may have passed."""
    search = _WordSearch(graph, [move.label for move in moves if move.label != k.TICK])
    return next(map(search.way_to, search.ends(names_steps=True)), None)


class _WordSearch:
    def __init__(self, graph: LabelledGraph, word: list[int]) -> None:
        self._nodes, self._word = graph.nodes, word
        self._entries: dict[_Place, tuple[_Place, Hop | None] | None] = {(k.ROOT, 0): None}

    def moves(self, node: int) -> list[Hop]:
        nodes = self._nodes
        edges = slice(first := int(nodes.first[node]), nodes.last[node])
        pairs = zip(nodes.labels[edges].tolist(), nodes.targets[edges].tolist(), strict=True)
        return [Hop(node, edge, *pair) for edge, pair in enumerate(pairs, first) if pair[1] >= 0]

    def ends(self, *, names_steps: bool) -> Iterator[_Place]:
        """Breadth-first. With `names_steps`, the word has the hidden steps too."""
        for place in (queue := list(self._entries)):
            if place[1] == len(self._word):
                yield place
            for move, shown in self._steps(place, names_steps) if len(queue) < _MOST_PLACES else ():
                if (after := (move.target if move else place[0], place[1] + shown)) not in self._entries:
                    self._entries[after] = place, move
                    queue.append(after)

    def _steps(self, place: _Place, names_steps: bool) -> Iterator[tuple[Hop | None, bool]]:
        """Each with whether it shows the word's next label."""
        node, position = place
        moves, flags = self.moves(node), self._nodes.flags[node]
        wanted = self._word[position] if position < len(self._word) else None
        for move in (
            each for each in moves if each.label != k.TICK or each.target != node
        ):  # Only timers wait.
            is_free = move.label & k.KIND == k.HIDDEN or (wanted is None and move.label == k.TICK)
            if move.label == wanted or (is_free and not names_steps):
                yield move, move.label == wanted
        if wanted == k.SILENCE and flags & k.QUIESCENT:
            yield None, True
        is_refused = flags & k.CONFIGURATION and all(move.label != wanted for move in moves)
        if wanted and wanted & k.KIND == k.INPUT and is_refused:
            yield Hop(node, k.NO_EDGE, wanted, node), True

    def way_to(self, place: _Place) -> list[Hop]:
        moves = []
        while entry := self._entries[place]:
            place, move = entry
            moves += [move] if move else []
        return moves[::-1]
