"""Carrying out a test's actions, and telling whether the implementation went along."""

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence

from fcce.runner.session import Bench, Ending, Session
from fcce_generators.observable.actions import Action, Send, Wait
from fcce_generators.observable.labels import SILENCE, Label, matches

_ACTIONS_A_RETRY = 40


class PlanFollower:
    """Follows actions for as long as the outputs are the planned ones.

    Those may come early, but not before an input that was planned to follow a silence.
    """

    def __init__(self, session: Session, actions: Sequence[Action], *, races: bool = True) -> None:
        self._session, self._actions, self._races = session, actions, races
        self._checked = len(session.heard)
        self._due: dict[str, deque[tuple[int, Label]]] = defaultdict(deque)
        """The outputs that are planned before the next silence, each with its position, by lane."""
        self._is_last_stretch = False
        self.done = self.sent = 0
        """The actions that were carried out, and the inputs among them."""

    def follow(self) -> Ending | None:
        """How the implementation left the plan, if it did."""
        session = self._session
        self._expect_from(0)
        for position, action in enumerate(self._actions):
            self.done = position
            if isinstance(action, Wait):
                departure = self._await(action)
            else:
                if not (self._races and action.is_racing):
                    following = self._actions[position + 1 : position + 2]
                    session.settle(before_answer=any(isinstance(each, Wait) for each in following))
                departure = self._check_outputs() or self._send(action)
            if departure:
                return departure
        return None

    def _lane(self, output: Label) -> str:
        return "" if self._session.bench.connection.keeps_order else output.point

    def _expect_from(self, first: int) -> None:
        for position in range(first, len(self._actions)):
            action = self._actions[position]
            if isinstance(action, Send) and not action.is_racing:
                return
            if isinstance(action, Wait) and action.output:
                self._due[self._lane(action.output)].append((position, action.output))
        self._is_last_stretch = True

    def _await(self, action: Wait) -> Ending | None:
        if not action.output:
            self._session.wait(action.delay)
            return self._check_outputs()
        lane = self._due[self._lane(action.output)]
        while lane and lane[0][0] == self.done:
            if not self._session.wait(action.delay):
                return self._departure(action.output, SILENCE)
            if departure := self._check_outputs():
                return departure
        return None

    def _send(self, action: Send) -> Ending | None:
        session = self._session
        if not action.is_racing:
            if not session.makes_sense(action):
                unwanted = session.bench.spell(action.input)
                reason = f"the implementation has taken an allowed way on which nothing takes {unwanted}"
                return Ending("inconclusive", reason, position=len(session.oracle.events))
            self._expect_from(self.done + 1)
        self.sent += 1
        session.send(action)
        return None

    def _check_outputs(self) -> Ending | None:
        """Once the plan has no more, any that is allowed will do."""
        for heard in self._session.heard[self._checked :]:
            lane = self._due[self._lane(heard)]
            if lane and matches(heard, lane[0][1]):
                lane.popleft()
            elif lane or not self._is_last_stretch:
                return self._departure(lane[0][1] if lane else SILENCE, heard)
            self._checked += 1
        return None

    def _departure(self, planned: Label, seen: Label) -> Ending:
        spell, events = self._session.bench.spell, self._session.oracle.events
        outputs = [
            position for position, event in enumerate(events) if event != SILENCE and not event.is_input
        ]
        reason = f"{spell(seen)} is allowed, but was not the plan"
        position = [*outputs, len(events) - 1][self._checked]
        return Ending("inconclusive", reason, (spell(planned),), spell(seen), position=position)


def play_unhurried(session: Session, actions: Sequence[Action]) -> None:
    """Give a plan's inputs, and let the timers run out at its end, and wherever none need be running.

    A message that may have been lost then excuses no silence.
    """
    for action in (each for each in actions if isinstance(each, Send)):
        session.settle()
        if session.oracle.is_strained:
            return
        if session.oracle.may_be_idle:
            session.let_timers_run_out()
        session.play([action])
    session.let_timers_run_out()


def unhurried_attempts(bench: Bench, actions: Sequence[Action]) -> Iterator[Session]:
    """Only where waiting costs nothing. A short test gets several, as hidden choices must go its way."""
    if bench.timers and bench.connection.has_clock:
        for _ in range(1 + _ACTIONS_A_RETRY * bench.options.retries // (1 + len(actions))):
            yield bench.session(lambda session: play_unhurried(session, actions))


def attempts(bench: Bench, actions: Sequence[Action], retries: int) -> list[Session]:
    """Until one is conclusive. Every other one waits out each silence, and the last goes on off the plan."""
    sessions: list[Session] = []

    def script(session: Session) -> None:
        follower = PlanFollower(session, actions, races=not session.is_patient)
        if departure := follower.follow():
            session.ending = departure
            if len(sessions) == retries:
                session.play(each for each in actions[follower.done :] if isinstance(each, Send))

    for number in range(retries + 1):
        sessions.append(session := bench.session(script, is_patient=number % 2 == 1))
        if not session.ending or session.ending.verdict != "inconclusive" or session.oracle.doubt:
            break
    return sessions
