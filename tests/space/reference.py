"""The rules of scheduling, as plainly as they can be written, on configurations that are dicts.

Selecting is a step of its own, and so is the tick of whole-number clocks. Only the running of one transition
is shared with the engine, and that is run with timeouts that have no length.
"""

from collections import Counter, defaultdict
from dataclasses import replace
from functools import cache
from itertools import pairwise, permutations, product
from math import inf
from typing import NamedTuple

from estelle.runtime.chooser import Chooser
from estelle.runtime.firing import Attempt, Supply, Trial
from estelle.runtime.instances import Kind
from estelle.runtime.links import Outside
from estelle.runtime.start import is_component, starts
from estelle.runtime.store import Store

CUT, FAILED = "cut", "failed"
LONGEST_WAIT = 8


class TooLarge(Exception):
    pass


class Contents(dict):
    def read(self, place):
        return self.get(place, place.blank)

    def head(self, queue):
        return next(iter(self.read(queue)), None)

    def frozen(self):
        return frozenset((place, value) for place, value in self.items() if value != place.blank)


class Clock(NamedTuple):
    least: int
    most: float
    elapsed: int = 0


class State(NamedTuple):
    configuration: frozenset
    clocks: frozenset
    """Pairs of a timer and its Clock."""
    selected: frozenset = frozenset()
    """Pairs of a system and what it has selected and not yet fired."""


def label(step):
    return tuple((firing.instance, firing.transition, firing.choices, firing.input) for firing in step)


def _selection(firing):
    """What is settled before the block runs."""
    return firing.instance, firing.transition, firing.choices[: len(firing.transition.choices)], firing.input


def _system(instance):
    return [elder for elder in instance.lineage() if elder.body.header.module_class][-1]


class Reference:
    def __init__(self, program, most_states=20_000, searches=True):
        self.settings = program.settings
        self.program = program.with_settings(replace(program.settings, timeouts="any"))
        self._outcomes, self._fire, self._offered = map(cache, (self._outcomes, self._fire, self._offered))
        self.initial = {Contents(s.contents).frozen() for s in starts(self.program) if not s.failure}
        self.steps = defaultdict(set)
        """For each configuration, its pairs of a label and a target, CUT or FAILED."""
        pending = [State(each, self._clocks(each, {}, ())) for each in self.initial if searches]
        seen = set(pending)
        for state in pending:
            fresh = set(self._moves(state)) - seen
            seen |= fresh
            pending += fresh
            if len(seen) > most_states:
                raise TooLarge

    def timed_runs(self, configurations, steps):
        """For each step of a path, its clocks before, its wait and its clocks after, in any whole run."""
        level, runs = {self._clocks(configurations[0], {}, ())}, []
        for (source, target), step in zip(pairwise(configurations), steps, strict=True):
            runs.append([])
            for before in level:
                clocks = dict(before)
                is_firm = self._offered(source, _at_once(before))[1]
                for wait in range(1 if is_firm else LONGEST_WAIT + 1):
                    if any(clock.elapsed > clock.most for clock in clocks.values()):
                        break
                    if all(
                        clocks[t].elapsed >= clocks[t].least for t in map(_selection, step) if t in clocks
                    ):
                        runs[-1].append((before, wait, self._clocks(target, clocks, step)))
                    clocks = {timer: _ticked(clock) for timer, clock in clocks.items()}
            level = {after for _, _, after in runs[-1]}
        for earlier, later in reversed(list(pairwise(runs))):
            earlier[:] = [each for each in earlier if each[2] in {before for before, _, _ in later}]
        return runs

    def _moves(self, state):
        source, clocks, selected = state.configuration, dict(state.clocks), dict(state.selected)
        offers, is_firm, is_busy = self._offered(source, _at_once(state.clocks))
        steps = self.steps[source]
        for offer in offers:
            is_due = all(clocks[t].elapsed >= clocks[t].least for t in offer if t in clocks)
            if is_due and _system(offer[0][0]) not in selected:
                yield state._replace(selected=state.selected | {(_system(offer[0][0]), offer)})
        if clocks and not (is_firm or selected) and all(c.elapsed < c.most for c in clocks.values()):
            yield state._replace(clocks=frozenset((timer, _ticked(c)) for timer, c in clocks.items()))
        supplies = [(None, result) for result in self._supplies(source)]
        firing = [(system, each) for system, offer in selected.items() for each in self._fire(source, offer)]
        for system, (step, end) in supplies + firing:
            waits = self.settings.timeouts == "idle" and is_busy and any(f.delay for f in step)
            if waits or (self.settings.inputs == "rest" and is_firm and any(f.input for f in step)):
                continue
            steps.add((label(step), end))
            if end not in (CUT, FAILED):
                mover = system or _system(step[0].instance)
                rest = frozenset(each for each in state.selected if each[0] is not mover)
                yield State(end, self._clocks(end, clocks, step), rest)

    def _clocks(self, configuration, old, step):
        """A timer runs on if it was enabled before, and neither it fired nor its instance was made anew."""
        if self.settings.timeouts != "exact":
            return frozenset()
        fired, born = set(map(_selection, step)), {child for firing in step for child, _ in firing.born}
        clocks = {}
        for timer, (outcome, *_) in self._outcomes(configuration).items():
            (firing,) = outcome.step
            least, most = firing.delay or (0, 0)
            if (
                firing.transition.delay
                and not firing.input
                and not (firing.failure and self._fails_in_guard(configuration, timer))
            ):
                runs_on = timer in old and timer not in fired and firing.instance not in born
                clocks[timer] = old[timer] if runs_on else Clock(least, inf if most is None else most)
        return frozenset(clocks.items())

    def _fails_in_guard(self, configuration, timer):
        instance, transition, choices, _ = timer
        probe = Attempt(instance, transition, tuple(choice.cells[0] for choice in choices), only_guard=True)
        return not any(probe.outcomes(self.program, Contents(configuration)))

    def _outcomes(self, configuration):
        """Of every enabled transition, hidden or not, by selection."""
        source, found = Contents(configuration), defaultdict(list)
        for instance in [place.owner for place in source if place.kind is Kind.STATE]:
            for transition in instance.body.transitions:
                if transition.sources is None or source[instance.state] in transition.sources:
                    for outcome in filter(
                        None, Attempt(instance, transition, None).outcomes(self.program, source)
                    ):
                        found[_selection(outcome.step[0])].append(outcome)
        return dict(found)

    def _supplies(self, configuration):
        source = Contents(configuration)
        for place, peer in source.items():
            for supplier in peer.suppliers if isinstance(peer, Outside) else ():
                gate = next(port for port in place.owner.ports if port.peer is place)
                for step, store, _ in Supply(gate, supplier).outcomes(self.program, source):
                    yield step, Contents(source | store.changes()).frozen()

    def _offered(self, configuration, started):
        """What may be selected, whether anything firm is enabled, and whether that makes an edge."""
        outcomes = self._outcomes(configuration)
        firm = {each: all(o.step[0].firm for o in some) for each, some in outcomes.items()} | dict(started)
        offers, must = self._offers(
            Contents(configuration), firm, self.program.root, not self.settings.components
        )
        is_busy = any(
            end not in (CUT, FAILED)
            and not any(f.delay or (f.input and self.settings.inputs == "rest") for f in step)
            for offer in offers
            for step, end in self._fire(configuration, offer)
            if any(map(firm.get, offer))
        )
        return offers, must, is_busy

    def _offers(self, source, firm, instance, runs):
        """Tuples of what may fire together, and whether anything firm is enabled in the subtree."""
        runs = runs or is_component(instance, self.program)
        own = [each for each in firm if each[0] is instance]
        if ranks := [_rank(each) for each in own if firm[each]]:
            return [(each,) for each in own if _rank(each) <= min(ranks)], True
        children = instance.children(source.read) if runs else instance.known_children()
        below = [self._offers(source, firm, child, runs) for child in children]
        if instance.body.header.module_class.fires_children_together:
            options = [offers if must else [*offers, ()] for offers, must in below]
            theirs = [sum(chosen, ()) for chosen in product(*options) if any(chosen)]
        else:
            theirs = [offer for offers, _ in below for offer in offers]
        return [(each,) for each in own] + theirs, any(must for _, must in below)

    def _fire(self, configuration, offer):
        """A selection of an outside input has no outcome once its queue is no longer empty."""
        source, results = Contents(configuration), []
        for parts in product(*(self._outcomes(configuration).get(each, ()) for each in offer)):
            step = tuple(outcome.step[0] for outcome in parts)
            if any(firing.failure for firing in step):
                results.append((step, FAILED))
                continue
            taken = {firing.taken.port.queue for firing in step if firing.taken and not firing.input}
            targets = {self._run(source, order, taken) for order in permutations(parts)}
            results += [(step, CUT)] if CUT in targets else [(step, target) for target in targets]
        return results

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
                (place.owner, child.body)
                for place in contents
                if place.kind is Kind.CHILDREN and place is not place.owner.child_count
                for child in contents[place]
            )
            for contents in (source, target)
        )
        return any(count > max(before[key], self.settings.max_instances) for key, count in after.items())


def _at_once(clocks):
    """Whether each running timer was started with no delay, so that its transition is firm."""
    return frozenset((timer, clock[:2] == (0, 0)) for timer, clock in clocks)


def _ticked(clock):
    """Without an upper bound, time beyond the lower one makes no difference."""
    return clock._replace(elapsed=min(clock.elapsed + 1, clock.least if clock.most == inf else inf))


def _rank(selection):
    priority = selection[1].priority
    return inf if priority is None else priority
