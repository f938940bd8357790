"""Complete suites by convergence, after the SPY and SPYH methods.

Let the minimal machine have n states, and an implementation at most n + k. Tests first show the n words of
the basis to be pairwise apart. Then each other transition, from s by x to t, is verified: for every word w
of at most k inputs, the nodes after s x w and t w are shown apart from the basis nodes of other states, and
from the nodes of other states on the way to them. If s x and t led to states that differ, the pairs along a
shortest word that shows it would need k + 1 states beyond the basis. So they converge: what is seen after
one counts for the other, and later tests may travel by the transition instead of starting afresh.
"""

from collections.abc import Iterator
from itertools import chain, islice, product
from math import inf
from random import Random

from estelle.support.watch import Watch
from fcce_generators.complete.comparing import StateSet
from fcce_generators.complete.evidence import ObservationTree, Prefix
from fcce_generators.complete.identifiers import Identifiers, members
from fcce_generators.complete.machine import Mealy, Word

_EFFORT = 4_000
"""The budget for all attempts, in nodes to identify plus pairs of states to tell apart."""
_MOST_ATTEMPTS = 16
_FORESIGHT = 3_000
"""Limits candidate transitions times states at each turn, since each candidate searches the basis."""


def complete_words(machine: Mealy, extra_states: int = 0, watch: Watch | None = None) -> list[Word]:
    """For a minimal machine: the cheapest suite of several attempts, which is the same on every run."""
    identifiers = Identifiers(machine)
    nodes = len(machine.states) * len(machine.inputs) ** (extra_states + 1)
    attempts = min(max(1, _EFFORT // (nodes + len(machine.states) ** 2)), _MOST_ATTEMPTS)
    suites = (
        _SuiteBuilder(identifiers, extra_states, seed, watch or Watch()).run() for seed in range(attempts)
    )
    return min(suites, key=lambda words: len(words) + sum(map(len, words)))


class _SuiteBuilder:
    def __init__(self, identifiers: Identifiers, extra_states: int, seed: int, watch: Watch) -> None:
        self.identifiers = identifiers
        self.machine = identifiers.machine
        self.evidence = ObservationTree(self.machine)
        self.extra_states = extra_states
        self.watch = watch
        self.random = Random(seed)
        self.thrift = 0.3 if not seed else self.random.random() ** 2
        """The weight of the penalty on a word that must still be applied to basis nodes too."""
        self._shown: dict[tuple[int, Word], StateSet] = {}

    def run(self) -> list[Word]:
        for node in self.evidence.basis:
            self._identify(node)
        for transition in self._unverified():
            self._verify(*transition)
        words = sorted(map(tuple, self.evidence.tests))
        return [
            word for word, after in zip(words, [*words[1:], ()], strict=True) if after[: len(word)] != word
        ]

    def _unverified(self) -> Iterator[tuple[int, int]]:
        """First those that a test has run into, as verifying them frees that test; then the nearest."""
        evidence, inputs, last = self.evidence, self.machine.inputs, 0
        pending: dict[int, list[int]] = {}
        for node in evidence.basis:
            for symbol in self.random.sample(inputs, len(inputs)):
                if symbol not in node.children or node.children[symbol].parent:
                    pending.setdefault(node.state, []).append(symbol)
        while pending:
            self.watch.activity = f"making a complete suite: {len(pending):,} states to go"
            states = chain([last, *self.machine.targets[last]], pending)
            candidates = evidence.begun or (
                (state, pending[state][-1]) for state in states if state in pending
            )
            state, symbol = min(islice(candidates, 1 + _FORESIGHT // len(evidence.basis)), key=self._distance)
            pending[state].remove(symbol)
            if not pending[state]:
                del pending[state]
            last = self.machine.targets[state][symbol]
            yield state, symbol

    def _distance(self, transition: tuple[int, int]) -> float:
        return len(self.evidence.way_to(self.evidence.basis[transition[0]])[1]) + self.random.random()

    def _verify(self, state: int, symbol: int) -> None:
        evidence = self.evidence
        source, target = evidence.basis[state], evidence.basis[self.machine.targets[state][symbol]]
        ways = []
        # Longest first: the words applied below a node already help to identify it.
        for length in range(self.extra_states, -1, -1):
            for word in product(self.machine.inputs, repeat=length):
                self._identify(evidence.apply(target, word))
                self._identify(evidence.apply(source, (symbol, *word)))
                ways.append(word)
        roots = (source.children[symbol], target)
        for word in ways:
            earlier = [root.follow(word[:length])[0] for root in roots for length in range(len(word))]
            for node, other in product([root.follow(word)[0] for root in roots], earlier):
                if node.parent and other.parent and node.state != other.state:
                    self._separate(node, other)
        evidence.verify(state, symbol)

    def _identify(self, node: Prefix) -> None:
        """Show a node to be apart from the basis nodes of all other states."""
        if node.is_identified:
            return
        self.watch.poll()
        evidence, state = self.evidence, node.state
        rivals = (1 << len(evidence.basis)) - 1 ^ 1 << state
        for word, _ in node.leaves():
            rivals &= ~self._shown_apart(state, word, rivals)
        while rivals:
            word = self._cheapest(node, rivals)
            evidence.apply(node, word)
            for rival in members(self._lacking(state, word, rivals)):
                evidence.apply(evidence.basis[rival], self.identifiers.telling_prefix(state, rival, word))
            rivals &= ~self.identifiers.told(state, word)
        node.is_identified = True

    def _options(self, node: Prefix, rivals: StateSet) -> Iterator[tuple[Word, int]]:
        """Words to go on with, each with the steps that would be left: new ones, and those begun."""
        identifiers, state = self.identifiers, node.state
        yield from identifiers.choices(state, rivals)
        for word, leaf in node.leaves():
            longer = [(*word, symbol) for symbol in self.machine.inputs] if word and leaf.ends else []
            for option in (word, *longer):
                if told := rivals & identifiers.told(state, option):
                    yield option, identifiers.cost(state, rivals ^ told)

    def _cheapest(self, node: Prefix, rivals: StateSet) -> Word:
        best, least = Word(), inf
        priced = (
            (self.evidence.cost(node, word) + later, word) for word, later in self._options(node, rivals)
        )
        for price, word in sorted(priced):
            if price >= least:
                break
            surcharge = self.thrift * self._lacking(node.state, word, rivals).bit_count() * (2 + len(word))
            if price + surcharge < least:
                best, least = word, price + surcharge
        return best

    def _lacking(self, state: int, word: Word, rivals: StateSet) -> StateSet:
        """The rivals that the word would tell apart, had it been applied to them."""
        return rivals & self.identifiers.told(state, word) & ~self._shown_apart(state, word, rivals)

    def _shown_apart(self, state: int, word: Word, rivals: StateSet) -> StateSet:
        """States, these rivals among them, whose basis nodes were seen to answer the word differently."""
        shown = self._shown.get((state, word), 0)
        if unseen := rivals & self.identifiers.told(state, word) & ~shown:
            shown = self._shown[state, word] = shown | self.evidence.answering_otherwise(state, word, unseen)
        return shown

    def _separate(self, node: Prefix, other: Prefix) -> None:
        evidence, identifiers = self.evidence, self.identifiers
        if evidence.are_apart(node, other):
            return
        begun = (word for each in (node, other) for word, _ in each.leaves())
        words = [identifiers.telling_prefix(node.state, other.state, word) for word in begun]
        words.append(identifiers.separator(node.state, other.state))
        word = min(
            filter(None, words), key=lambda word: evidence.cost(node, word) + evidence.cost(other, word)
        )
        evidence.apply(node, word)
        evidence.apply(other, word)
