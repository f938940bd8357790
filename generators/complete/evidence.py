"""The observation tree of the tests so far, merged wherever two words are proved to converge."""

from collections.abc import Iterator

import numpy as np

from fcce_generators.complete.comparing import Comparer, StateSet
from fcce_generators.complete.machine import Mealy, Word

TestInputs = list[int]


class Prefix:
    """Words that lead to one state in every implementation that passes."""

    __slots__ = ("children", "ends", "is_identified", "number", "parent", "state", "symbol")

    def __init__(self, number: int, state: int, parent: Prefix | None = None, symbol: int = -1) -> None:
        self.number = number
        self.state = state
        """Of the specification."""
        self.parent, self.symbol = parent, symbol
        """A node of the basis has no parent."""
        self.children: dict[int, Prefix] = {}
        self.ends: list[TestInputs] = []
        """The tests that end here, and so can go on from here."""
        self.is_identified = False

    def follow(self, word: Word) -> tuple[Prefix, Word]:
        """Follow a word as far as tests have applied it. Returns that node and the rest of the word."""
        node = self
        for position, symbol in enumerate(word):
            if symbol not in node.children:
                return node, word[position:]
            node = node.children[symbol]
        return node, ()

    def leaves(self) -> Iterator[tuple[Word, Prefix]]:
        """Only for a node that no cycle can be reached from."""
        pending: list[tuple[Word, Prefix]] = [((), self)]
        while pending:
            word, node = pending.pop()
            if not node.children:
                yield word, node
            for symbol, child in node.children.items():
                pending.append(((*word, symbol), child))


class ObservationTree:
    """The basis has a node for each state, joined by the verified transitions. Trees hang from it."""

    def __init__(self, machine: Mealy) -> None:
        self.machine = machine
        self.tests: list[TestInputs] = []
        self.basis = [Prefix(state, state) for state in machine.states]
        self._count = len(self.basis)
        self._children = np.full(2 * self._count * len(machine.inputs), -1, np.int32)
        """Each node's `children` by their numbers, for compiled code."""
        self._comparer, self._width = Comparer(machine), len(machine.inputs)
        self.begun: dict[tuple[int, int], None] = {}
        """The transitions, by state and input, from which a tree hangs."""
        self._arrivals: list[dict[int, int]] = [{} for _ in machine.states]
        """For each state, the input of a verified transition from each other state."""
        self._access = machine.access_words()
        self._ways: dict[int, tuple[Prefix | None, Word]] = {}
        reached_by = {word: state for state, word in self._access.items()}
        for word in reached_by:
            if word:
                self._link(reached_by[word[:-1]], word[-1])
        for node in self.basis:
            if not node.children:
                self.tests.append(list(self._access[node.state]))
                node.ends.append(self.tests[-1])

    def _link(self, state: int, symbol: int) -> None:
        target = self.machine.targets[state][symbol]
        self.basis[state].children[symbol], self._children[state * self._width + symbol] = (
            self.basis[target],
            target,
        )
        self._arrivals[target].setdefault(state, symbol)
        self._ways.clear()

    def way_to(self, node: Prefix) -> tuple[Prefix | None, Word]:
        """The nearest end of a test, or None for a new test, and the word from there."""
        climbed = []
        while node.parent and not node.ends:
            climbed.append(node.symbol)
            node = node.parent
        if not node.ends and node.state not in self._ways:
            self._ways[node.state] = self._way_in_basis(node.state)
        origin, word = (node, ()) if node.ends else self._ways[node.state]
        return origin, (*word, *reversed(climbed))

    def _way_in_basis(self, state: int) -> tuple[Prefix | None, Word]:
        words: dict[int, Word] = {state: ()}
        for place in (queue := [state]):
            if len(words[place]) > len(self._access[state]):
                break
            if self.basis[place].ends:
                return self.basis[place], words[place]
            for source, symbol in self._arrivals[place].items():
                if source not in words:
                    words[source] = (symbol, *words[place])
                    queue.append(source)
        return None, self._access[state]

    def cost(self, node: Prefix, word: Word) -> int:
        """The steps and resets that `apply` would add."""
        node, rest = node.follow(word)
        if not rest:
            return 0
        origin, way = self.way_to(node)
        return (origin is None) + len(way) + len(rest)

    def apply(self, node: Prefix, word: Word) -> Prefix:
        """Make some test apply the word at the node. Gives where that leads."""
        node, rest = node.follow(word)
        if not rest:
            return node
        origin, way = self.way_to(node)
        if origin is None:
            self.tests.append(test := [])
        else:
            test = origin.ends.pop()
            if not (origin.parent or origin.ends):
                self._ways.clear()
        test += way + rest
        for symbol in rest:
            node = self._hang(
                Prefix(self._new_number(), self.machine.targets[node.state][symbol], node, symbol), node
            )
        node.ends.append(test)
        return node

    def _new_number(self) -> int:
        if self._count * self._width == len(self._children):
            self._children = np.concatenate([self._children, np.full_like(self._children, -1)])
        self._count += 1
        return self._count - 1

    def _hang(self, child: Prefix, parent: Prefix) -> Prefix:
        parent.children[child.symbol], child.parent = child, parent
        self._children[parent.number * self._width + child.symbol] = child.number
        if not parent.parent:
            self.begun[parent.state, child.symbol] = None
        return child

    def verify(self, state: int, symbol: int) -> None:
        """The transition is proved to end where it should, so what was seen after it was seen there."""
        tree = self.basis[state].children[symbol]
        del self.begun[state, symbol]
        self._link(state, symbol)
        pending = [(tree, self.basis[tree.state])]
        while pending:
            folded, kept = pending.pop()
            kept.ends += folded.ends
            kept.is_identified |= folded.is_identified
            for step, child in folded.children.items():
                if step in kept.children:
                    pending.append((child, kept.children[step]))
                else:
                    self._hang(child, kept)

    def answering_otherwise(self, state: int, word: Word, rivals: StateSet) -> StateSet:
        """The rivals whose basis nodes have been seen to give outputs for the word that `state` does not."""
        return self._comparer.differing(state, word, rivals, self._children)

    def are_apart(self, node: Prefix, other: Prefix) -> bool:
        """Whether some word has been seen to give different outputs. `node` must not reach a cycle."""
        outputs, pending = self.machine.outputs, [(node, other)]
        while pending:
            node, other = pending.pop()
            for symbol, child in node.children.items():
                if match := other.children.get(symbol):
                    if outputs[node.state][symbol] != outputs[other.state][symbol]:
                        return True
                    if child.state != match.state:
                        pending.append((child, match))
        return False
