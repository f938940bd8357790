"""The rules of scheduling, as plainly as they can be written, on configurations that are dicts.

Only the running of one transition is shared with the engine.
"""

from collections import Counter
from itertools import permutations, product
from math import inf

import networkx as nx

from estelle.runtime.chooser import Chooser
from estelle.runtime.firing import Attempt, Supply, Trial
from estelle.runtime.instances import Kind
from estelle.runtime.links import Outside
from estelle.runtime.start import is_component, starts
from estelle.runtime.store import Store

CUT, FAILED = "cut", "failed"


class Contents(dict):
    def read(self, place):
        return self.get(place, place.blank)

    def head(self, queue):
        return next(iter(self.read(queue)), None)

    def frozen(self):
        return frozenset((place, value) for place, value in self.items() if value != place.blank)


def label(step):
    return tuple((firing.instance, firing.transition, firing.choices, firing.input) for firing in step)


class Reference:
    def __init__(self, program):
        self.program, self.settings = program, program.settings
        self.initial = {Contents(start.contents).frozen() for start in starts(program) if not start.failure}
        self.steps = {}
        """For each configuration, its pairs of a step and a target, CUT or FAILED."""
        pending = list(self.initial)
        for configuration in pending:
            if configuration not in self.steps:
                self.steps[configuration] = self._steps(Contents(configuration))
                pending += [target for _, target in self.steps[configuration] if target not in (CUT, FAILED)]
        self._graph = nx.DiGraph({source: [t for _, t in steps] for source, steps in self.steps.items()})

    def _steps(self, source):
        if self.settings.timeouts == "idle":
            fired = [(offer, self._fire(source, offer)) for offer in self._all_offers(source, delays=False)]
            if any(
                target not in (CUT, FAILED) and any(part.step[0].firm for part in offer)
                for offer, results in fired
                for _, target in results
            ):
                return [result for _, results in fired for result in results]
        return [
            result for offer in self._all_offers(source, delays=True) for result in self._fire(source, offer)
        ]

    def _all_offers(self, source, delays):
        offers, _ = self._offers(source, self.program.root, not self.settings.components, delays)
        for place, peer in source.items():
            for supplier in peer.suppliers if isinstance(peer, Outside) else ():
                gate = next(port for port in place.owner.ports if port.peer is place)
                offers += [[outcome] for outcome in Supply(gate, supplier).outcomes(self.program, source)]
        return offers

    def _offers(self, source, instance, runs, delays):
        """Lists of what may fire together, and whether anything firm is enabled in the subtree."""
        runs = runs or is_component(instance, self.program)
        own = [outcome for outcome in self._enabled(source, instance) if delays or not outcome.step[0].delay]
        if firm := [_rank(outcome) for outcome in own if outcome.step[0].firm]:
            return [[outcome] for outcome in own if _rank(outcome) <= min(firm)], True
        children = source.read(instance.children) if runs else instance.known_children()
        below = [self._offers(source, child, runs, delays) for child in children]
        if instance.body.header.module_class.fires_children_together:
            options = [offers if must else [*offers, []] for offers, must in below]
            theirs = [
                [part for offer in chosen for part in offer] for chosen in product(*options) if any(chosen)
            ]
        else:
            theirs = [offer for offers, _ in below for offer in offers]
        return [[outcome] for outcome in own] + theirs, any(must for _, must in below)

    def _enabled(self, source, instance):
        state = source.read(instance.state)
        for transition in instance.body.transitions if state is not None else ():
            if transition.sources is None or state in transition.sources:
                yield from filter(None, Attempt(instance, transition, None).outcomes(self.program, source))

    def _fire(self, source, offer):
        step = tuple(outcome.step[0] for outcome in offer)
        if any(firing.failure for firing in step):
            return [(step, FAILED)]
        if step[0].environment:
            return [(step, Contents(source | offer[0].store.changes()).frozen())]
        taken = {firing.taken.port.queue for firing in step if firing.taken and not firing.input}
        targets = {self._run(source, order, taken) for order in permutations(offer)}
        return [(step, CUT)] if CUT in targets else [(step, target) for target in targets]

    def _run(self, source, order, taken):
        store, receivers = Store(source, self.settings.queue_bound), []
        store.popped = set(taken)
        for outcome in order:
            attempt = Attempt(outcome.step[0].instance, outcome.step[0].transition, None)
            (firing,) = Trial(self.program, attempt, store, Chooser(outcome.picks)).outcome().step
            receivers += [sent.receiver.queue for sent in firing.outputs if sent.receiver]
        target = Contents(source | store.changes())
        if any(outcome.store.restructured for outcome in order):
            # What a queue holds at an output depends on the moves before it, which only the run has seen.
            is_cut = store.cut
        else:
            is_cut = any(len(source.read(q)) - (q in taken) >= self.settings.queue_bound for q in receivers)
        return CUT if is_cut or self._overpopulated(source, target) else target.frozen()

    def _overpopulated(self, source, target):
        before, after = (
            Counter(
                (place, child.body)
                for place in contents
                if place.kind is Kind.CHILDREN
                for child in contents[place]
            )
            for contents in (source, target)
        )
        return any(count > max(before[key], self.settings.max_instances) for key, count in after.items())

    def _reaching(self, goals):
        return {
            node for layer in nx.bfs_layers(self._graph.reverse(copy=False), list(goals)) for node in layer
        }

    def without_return(self):
        return set(self.steps) - self._reaching(self.initial)

    def unspecified_receptions(self):
        """For each point and interaction, the configurations where it heads its queue for good."""
        found = {}
        for queue in {place for each in self.steps for place, _ in each if place.kind is Kind.QUEUE}:
            taking = (
                source
                for source, steps in self.steps.items()
                if any(queue in firing.relieved for step, _ in steps for firing in step)
            )
            for configuration in set(self.steps) - self._reaching(taking):
                if head := Contents(configuration).head(queue):
                    found.setdefault((head.port, head.interaction), set()).add(configuration)
        return found


def _rank(outcome):
    priority = outcome.step[0].transition.priority
    return inf if priority is None else priority
