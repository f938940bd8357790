"""From a sequence of steps to what a tester can do about it, and whether the implementation went along."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from estelle.runtime.instances import Message
from fcce.runner.behaviour import Behaviour, Reaction
from fcce.runner.session import SILENCE, Action, Bench, Ending, Send, Session, Wait
from generators.observable.exchange import fits
from generators.observable.logs import Shown


class Plan(NamedTuple):
    id: str
    actions: list[Action]


def actions_of(behaviour: Behaviour, steps: Iterable[Reaction]) -> list[Action]:
    actions: list[Action] = []
    delay: float | None = None
    for step in steps:
        if step.inputs and delay is not None:
            actions.append(Wait(delay))
            delay = None
        actions += (Send(each, not behaviour.is_stable(step.source), step.is_refusal) for each in step.inputs)
        if step.is_refusal and not behaviour.ignores:
            break
        delay = delay if step.delay is None else step.delay + (delay or 0)
        for message in step.outputs:
            actions.append(Wait(delay, message))
            delay = None
    return actions + [Wait(delay)] * (delay is not None)


class Attempt:
    """Follows actions for as long as the outputs are the planned ones. Those may come early."""

    def __init__(self, session: Session, actions: Sequence[Action], *, races: bool = True) -> None:
        self._session = session
        self._actions = actions
        self._races = races
        self._planned = [each.output for each in actions if isinstance(each, Wait) and each.output]
        self._first = len(session.heard)
        self._checked = 0
        self.done = 0

    def follow(self) -> Ending | None:
        """How the implementation left the plan, if it did."""
        session, due = self._session, 0
        for position, action in enumerate(self._actions):
            self.done = position
            if isinstance(action, Send):
                if not (self._races and action.is_racing):
                    session.settle()
            elif action.output:
                due += 1
                if self._checked < due and not session.wait(action.delay):
                    return self._departure(SILENCE)
            else:
                session.wait(action.delay)
            if other := self._other_output():
                return self._departure(session.bench.spell(Shown(False, other)))
            if isinstance(action, Send):
                if not (action.is_racing or session.makes_sense(action)):
                    unwanted = session.bench.spell(Shown(True, action.message))
                    reason = f"the implementation has taken an allowed way on which nothing takes {unwanted}"
                    return Ending("inconclusive", reason, position=len(session.tracker.events))
                session.send(action)
        return None

    def _other_output(self) -> Message | None:
        for heard in self._session.heard[self._first + self._checked : self._first + len(self._planned)]:
            if not fits(heard, self._planned[self._checked]):
                return heard
            self._checked += 1
        return None

    def _departure(self, seen: str) -> Ending:
        planned = self._session.bench.spell(Shown(False, self._planned[self._checked]))
        events = self._session.tracker.events
        heard = [position for position, event in enumerate(events) if event and not event.is_input]
        position = [*heard, len(events) - 1][self._first + self._checked]
        reason = f"{seen} is allowed, but was not the plan"
        return Ending("inconclusive", reason, (planned,), seen, position=position)


def attempts(bench: Bench, plan: Plan) -> list[Session]:
    """Until one is conclusive. Every other one waits out each silence, and the last goes on off the plan."""
    sessions: list[Session] = []

    def script(session: Session) -> None:
        attempt = Attempt(session, plan.actions, races=not session.is_patient)
        if departure := attempt.follow():
            session.ending = departure
            if len(sessions) == bench.options.retries:
                session.play(each for each in plan.actions[attempt.done :] if isinstance(each, Send))

    for number in range(bench.options.retries + 1):
        sessions.append(session := bench.session(script, is_patient=number % 2 == 1))
        if not session.ending or session.ending.verdict != "inconclusive" or session.tracker.doubt:
            break
    return sessions
