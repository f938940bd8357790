"""Really running tests against a mutant, on a virtual clock: a prediction knows orders, but not times."""

from collections.abc import Callable, Sequence
from functools import cached_property
from random import Random
from typing import Any

from estelle.space.memo.slots import Layout
from estelle.support.diagnostics import InputError
from fcce.specification import Specification
from fcce_generators.observable.actions import Action
from fcce_generators.observable.replay import Replay
from fcce_generators.options import RunOptions
lazy from fcce.runner.adapters import InProcess
lazy from fcce.runner.plans import PlanFollower, play_unhurried
lazy from fcce.runner.player import Player
lazy from fcce.runner.session import Bench, Ending, Session

_ACTIONS = 20_000
"""The most that are carried out for one mutant."""
_ATTEMPTS_TO_FAIL, _ATTEMPTS_TO_PASS = 3, 30
"""A mutant that has choices may fail one run and pass another, and is then not killed."""
_ATTEMPTS_AN_ACTION = 6
_LATEST_CHOICES = 6


type _Script = Callable[[Session, Sequence[Action]], int]
"""Says how far it got."""


def _follow(session: Session, actions: Sequence[Action]) -> int:
    follower = PlanFollower(session, actions)
    session.ending = follower.follow()
    return follower.done


def _take_time(session: Session, actions: Sequence[Action]) -> int:
    play_unhurried(session, actions)
    return 2 * session.inputs


class _Choices(Random):
    """A Player's choices, of which a later run can repeat the first few."""

    def begin(self, repeated: Sequence[int] = ()) -> None:
        self.made, self._repeated = list[int](), iter(repeated)

    def choice(self, options: Any) -> Any:
        if len(options) == 1:
            return options[0]
        self.made.append(next(self._repeated, self.randrange(len(options))) % len(options))
        return options[self.made[-1]]


class Rehearsal:
    def __init__(self, judge: Callable[[], Replay], mutant: Specification, *, blocks: bool) -> None:
        """The judge is the original, with no bounds and any timeouts."""
        self._judge, self._mutant = judge, mutant
        self._options = RunOptions(unspecified="block" if blocks else "ignore")
        self._actions_left = _ACTIONS
        self._choices = _Choices()
        self.layouts: list[Layout] = []
        """Of the space that the mutant is played in, once it is."""

    @cached_property
    def _bench(self) -> Bench | None:
        try:
            player = Player(self._mutant, options=self._options)
        except InputError:  # It does not start, or has no open point.
            return None
        player.random = self._choices
        self.layouts.append(player.space.layout)
        return Bench(
            self._judge(), InProcess(lambda: player, self._options), self._options, judges_times=True
        )

    def only_fails(self, actions: Sequence[Action]) -> bool:
        """Whether some run fails by a wrong time, and none that is tried passes."""
        self._choices.seed(0)
        has_failed = False
        for number in range(_ATTEMPTS_TO_PASS):
            ending, _ = self._run(_follow, actions)
            has_failed |= bool(ending and ending.rests_on_time)
            if not ending or not (has_failed or number + 1 < _ATTEMPTS_TO_FAIL):
                return False
        return True

    def can_fail(self, actions: Sequence[Action]) -> bool:
        """Whether some run fails by a wrong time: on the plan, or as `run` goes on once that is left."""
        return any(self._is_mistimed(script, actions) for script in (_follow, _take_time))

    def _is_mistimed(self, script: _Script, actions: Sequence[Action]) -> bool:
        """Each run repeats some choices of the one that got furthest."""
        choices, number, furthest, best = self._choices, 0, -1, list[int]()
        choices.seed(0)
        while (number := number + 1) < _ATTEMPTS_AN_ACTION * (furthest + 2):
            changed = choices.randint(1, _LATEST_CHOICES if number % 4 else max(1, len(best)))
            ending, done = self._run(script, actions, best[:-changed])
            if ending and ending.rests_on_time:
                return True
            if not choices.made:
                break
            if done >= furthest:
                furthest, best = done, choices.made
        return False

    def _run(
        self, script: _Script, actions: Sequence[Action], repeated: Sequence[int] = ()
    ) -> tuple[Ending | None, int]:
        """How it ends, and how far it gets. It passes if no more can be afforded."""
        done = 0

        def measured(session: Session) -> None:
            nonlocal done
            done = script(session, actions)

        self._choices.begin(repeated)
        if self._actions_left <= 0 or not self._bench:
            return None, 0
        ending = self._bench.session(measured).ending
        self._actions_left -= done + 1
        return ending, done
