"""Really running tests against a mutant, on a virtual clock: a prediction knows orders, but not times."""

from collections.abc import Callable, Sequence
from functools import cached_property

from estelle.support.diagnostics import InputError
from fcce.runner.adapters import InProcess
from fcce.runner.plans import PlanFollower
from fcce.runner.player import Player
from fcce.runner.session import Bench, Session
from fcce.specification import Specification
from fcce_generators.observable.actions import Action
from fcce_generators.observable.replay import Replay
from fcce_generators.options import RunOptions

_ACTIONS = 20_000
"""The most that are carried out for one mutant."""
_ATTEMPTS_TO_FAIL, _ATTEMPTS_TO_PASS = 3, 30
"""A mutant that has choices may fail one run and pass another, and is then not killed."""


class Rehearsal:
    def __init__(self, judge: Callable[[], Replay], mutant: Specification, *, blocks: bool) -> None:
        """The judge is the original, with no bounds and any timeouts."""
        self._judge, self._mutant = judge, mutant
        self._options = RunOptions(unspecified="block" if blocks else "ignore")
        self._actions_left = _ACTIONS

    @cached_property
    def _bench(self) -> Bench | None:
        try:
            player = Player(self._mutant, options=self._options)
        except InputError:  # It does not start, or has no open point.
            return None
        return Bench(
            self._judge(), InProcess(lambda: player, self._options), self._options, judges_times=True
        )

    def is_mistimed(self, actions: Sequence[Action]) -> bool:
        """Whether some run fails by a wrong time, and none that is tried passes."""

        def script(session: Session) -> None:
            follower = PlanFollower(session, actions)
            session.ending = follower.follow()
            self._actions_left -= follower.done + 1

        if self._actions_left <= 0 or not self._bench:
            return False
        has_failed = False
        for number in range(_ATTEMPTS_TO_PASS):
            ending = self._bench.session(script).ending
            has_failed |= bool(ending and ending.rests_on_time)
            if not ending or not (has_failed or number + 1 < _ATTEMPTS_TO_FAIL):
                return False
        return True
