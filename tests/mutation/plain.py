"""Verdicts the plain way: a text is run as a specification of its own, with Python's sets and no bounds."""

from functools import cache

from generators.observable.replay import Replay

SILENCE, DEADLOCK, FAILURE = ("silence",), ("deadlock",), ("failure",)
MOST = 400


class TooLarge(Exception):
    pass


class Plain:
    """A state is a configuration and what its last step has still to show. After a failure it is None."""

    def __init__(self, specification, original=None):
        self.replay = Replay(specification.unbounded().space())
        self.points = self.replay.points
        self.gates = original.gates if original else {repr(gate) for gate in self.points.gates}
        self.inputs = original.inputs if original else set(self._every_input())
        self.moves = cache(self._moves)
        starts = {(number, ()) for number in self.replay.initial}
        self.start = self._closed(starts | {(None, (FAILURE,)) for _ in self.replay.space.failed_starts})

    def _every_input(self):
        for gate in self.points.gates:
            for kind in gate.type.channel.interactions:
                if kind.senders != {gate.type.role}:
                    for cells in self.replay.space.program.inputs.values(kind, {}):
                        yield "?", repr(gate), kind.name, cells

    def shown(self, step):
        given = [f.input for f in step if f.input] if step else [step.message]
        events = [("?", repr(m.port), m.interaction.name, m.cells) for m in given]
        if any(firing.failure for firing in step):
            return (*events, FAILURE)
        for message, _, gate in (sent for firing in step for sent in firing.outputs):
            if not self.gates or repr(gate) in self.gates:
                port = gate if self.gates else message.port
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
        return moves + [(event, state) for event in self.inputs - {event for event, _ in moves}]

    def _closed(self, states):
        queue = list(states)
        for state in queue:
            queue += {target for event, target in self.moves(state) if event is None} - set(queue)
            if len(queue) > MOST // 8:
                raise TooLarge
        return frozenset(queue)

    def after(self, states, event):
        return self._closed(
            {target for state in states for shown, target in self.moves(state) if shown == event}
        )

    def is_stable(self, state):
        configuration, owed = state
        if owed or configuration is None:
            return False
        firings = (firing for arc in self.arcs(configuration) for firing in arc.step)
        return all(firing.input or not firing.firm for firing in firings)

    def endings(self, states):
        moving = set(states)
        while stuck := {s for s in moving if not any(e is None and t in moving for e, t in self.moves(s))}:
            moving -= stuck
        is_dead = any(c is not None and not owed and not self.arcs(c) for c, owed in states)
        return (
            {SILENCE}
            if not is_dead and (moving or any(map(self.is_stable, states)))
            else ({SILENCE, DEADLOCK} if is_dead else set())
        )

    def expectations(self, suite):
        for _, start, moves in suite.walks():
            end = moves[-1][1] if moves else start
            events = [event for step, _ in moves for event in self.shown(step)]
            steps = suite.graph.space.successors([end], ()).steps if end >= 0 else None
            is_silent = end >= 0 and not any(f.firm for n in steps for f in suite.graph.space.steps[n])
            yield events, is_silent

    def can_show(self, events, is_silent):
        states = self.start
        for event in events:
            states = self.after(states, event)
        return bool(states) and (not is_silent or SILENCE in self.endings(states))


def searched(original, mutant):
    queue, extends = [(original.start, mutant.start)], False
    for ours, theirs in queue:
        if len(queue) > MOST:
            raise TooLarge
        if any(map(original.is_stable, ours)) and SILENCE not in mutant.endings(theirs):
            return "live"
        our_events = {event for state in ours for event, _ in original.moves(state) if event}
        their_events = {event for state in theirs for event, _ in mutant.moves(state) if event}
        if our_events - their_events:
            return "live"
        extends = extends or their_events - our_events or mutant.endings(theirs) - original.endings(ours)
        queue += {(original.after(ours, e), mutant.after(theirs, e)) for e in our_events} - set(queue)
    return "extending" if extends else "equivalent"
