"""Verdicts the plain way: a text is run as a specification of its own, with Python's sets and no bounds."""

from functools import cache

from estelle.runtime.splitting import usual_values
from fcce_generators.observable.replay import Replay

SILENCE, DEADLOCK, FAILURE = ("silence",), ("deadlock",), ("failure",)
MOST = 400


class TooLarge(Exception):
    pass


def fits(seen, specified):
    if seen[:3] != specified[:3] or seen[0] != "!":
        return seen == specified
    return all(wanted in (None, value) for value, wanted in zip(seen[3], specified[3], strict=True))


class Plain:
    """A state is a configuration and what its last step has still to show. After a failure it is None."""

    def __init__(self, specification, original=None):
        self.replay = Replay(specification.unbounded().space())
        self.is_original = original is None
        self.is_open = original.is_open if original else bool(self.replay.interface.gates)
        self.inputs = original.inputs if original else set(self._every_input())
        self.moves, self.cycle = cache(self._moves), cache(self._cycle)
        starts = {(number, ()) for number in self.replay.initial}
        self.start = self._closed(starts | {(None, (FAILURE,)) for _ in self.replay.space.failed_starts})

    def _every_input(self):
        for gate in self.replay.interface.gates:
            for kind in gate.type.channel.interactions:
                if kind.senders != {gate.type.role}:
                    for cells in usual_values(self.replay.space.program, kind):
                        yield "?", repr(gate), kind.name, cells

    def shown(self, step):
        given = [f.input for f in step if f.input] if step else [step.message]
        events = [("?", repr(m.port), m.interaction.name, m.cells) for m in given]
        if any(firing.failure for firing in step):
            return (*events, FAILURE)
        for message, _, gate in (sent for firing in step for sent in firing.outputs):
            if gate or not self.is_open:
                port = gate if self.is_open else message.port
                events.append(("!", repr(port), message.interaction.name, message.cells))
        return tuple(events)

    def arcs(self, configuration):
        arcs = self.replay.arcs(configuration)
        return [a for a in arcs if all(e in self.inputs for e in self.shown(a.step) if e[0] == "?")]

    def _moves(self, state):
        """Pairs of an event, or None, and the next state."""
        configuration, owed = state
        if owed or configuration is None:
            return [(owed[0], (configuration, owed[1:]))] if owed else []
        moves = []
        for arc in self.arcs(configuration):
            events = self.shown(arc.step)
            moves.append(
                (events[0] if events else None, (arc.target if arc.target >= 0 else None, events[1:]))
            )
        moves += [(event, state) for event in self.inputs - {event for event, _ in moves}]
        if not (self.is_open or self.arcs(configuration)):
            moves.append((DEADLOCK, state))
        return [*moves, (SILENCE, state)] if self.is_silent(configuration) else moves

    def firm(self, configuration):
        """Where each step that needs no input and no timer leads, or None if it shows something."""
        arcs = [arc for arc in self.arcs(configuration) if all(firing.firm for firing in arc.step)]
        return [None if self.shown(arc.step) else arc.target for arc in arcs]

    def _cycle(self, configuration):
        """What hidden steps reach in one or more steps."""
        reached = list(dict.fromkeys(self.firm(configuration)))
        for place in reached:
            reached += set(() if place is None else self.firm(place)) - set(reached)
            if len(reached) > MOST // 8:
                raise TooLarge
        return reached

    def is_silent(self, configuration):
        """A run fails no implementation for silence where the original can go round any cycle."""
        reached = self.cycle(configuration)
        if self.is_original and self.is_open:
            return not reached or configuration in reached
        return all(place is not None and configuration in self.cycle(place) for place in reached)

    def _closed(self, states):
        queue = list(states)
        for state in queue:
            queue += {target for event, target in self.moves(state) if event is None} - set(queue)
            if len(queue) > MOST // 8:
                raise TooLarge
        return frozenset(queue)

    def events(self, states):
        return {event for state in states for event, _ in self.moves(state) if event}

    def after(self, states, event, *, exactly=False):
        moves = [(shown, target) for state in states for shown, target in self.moves(state) if shown]
        if exactly:
            return self._closed({target for shown, target in moves if shown == event})
        pairs = (((event, shown) if self.is_original else (shown, event), target) for shown, target in moves)
        return self._closed({target for pair, target in pairs if fits(*pair)})

    def expected(self, walk):
        """Of a closed specification."""
        events = [event for arc in walk.arcs() for event in self.shown(arc.step)]
        steps = walk.space.successors([walk.end], ()).steps
        return events if any(f.firm for n in steps for f in walk.space.steps[n]) else [*events, SILENCE]

    def can_show(self, events):
        states = self.start
        for event in events:
            states = self.after(states, event)
        return bool(states)


def includes(whole, part, ignored=()):
    """Whether one can show all that the other does."""
    queue = [(whole.start, part.start)]
    for theirs, ours in queue:
        if len(queue) > MOST:
            raise TooLarge
        for event in part.events(ours) - set(ignored):
            pair = whole.after(theirs, event), part.after(ours, event, exactly=True)
            if not pair[0]:
                return False
            queue += {pair} - set(queue)
    return True
