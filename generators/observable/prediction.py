"""What `run` would say of a test if another text were the implementation, for `mutate` and `regress`.

A test *fails* a text if no run of it can pass, and some run does what the specification forbids. So a text
that only leaves out a choice fails no test, and one that has choices may need several attempts to get to
its fault. The specification is followed as the oracle follows it, and the text as a Player plays it.
"""

from collections.abc import Sequence
from enum import Enum, auto
from math import ceil, inf

from fcce_generators.observable.actions import Action, delay_of, planned_labels
from fcce_generators.observable.clocks import seconds_a_unit
from fcce_generators.observable.exchange import ExchangeFollower
from fcce_generators.observable.following import Front
from fcce_generators.observable.labels import SILENCE, Label, Sign, matches
from fcce_generators.options import RunOptions

_LONGEST_ENDING = 1000
"""The fronts that are followed once the plan is done."""


class Prediction(Enum):
    FAILS = auto()
    SPARES = auto()
    DEPARTS = auto()
    """No run passes and none fails: each leaves the plan in a way that is allowed."""
    UNDECIDED = auto()


def predict(
    actions: Sequence[Action], specification: ExchangeFollower, played: ExchangeFollower
) -> Prediction:
    plan, crashes = planned_labels(actions), bool(played.replay.space.failed_starts)
    search = _Runs(specification, played, can_fail=crashes)
    level = {(specification.start(), played.start()): False}
    for planned in plan:
        if not (level := search.after(level, planned)):
            break
    # Now any output that is allowed will do, and so will outputs without end.
    seen = set(level)
    while level and not search.can_pass:
        level = search.after(level, None)
        search.can_pass |= not seen.isdisjoint(level) or len(seen) > _LONGEST_ENDING
        seen.update(level)
    if search.can_pass:
        return Prediction.SPARES
    if search.may_pass or (search.may_fail and not search.can_fail):
        return Prediction.UNDECIDED
    return Prediction.FAILS if search.can_fail else Prediction.DEPARTS


Level = dict[tuple[Front, Front], bool]
"""Where the specification and the text can be after one history, and whether the oracle has a doubt there."""


class _Runs:
    """All the runs of one test at once. What `can` happen is certain, and what `may` was not decided."""

    def __init__(self, specification: ExchangeFollower, played: ExchangeFollower, *, can_fail: bool) -> None:
        self._specification, self._played = specification, played
        self.can_fail, self.can_pass = can_fail, False
        self.may_fail = False
        self.may_pass = any(each.replay.space.stopped_starting for each in (specification, played))

    def after(self, level: Level, planned: Label | None) -> Level:
        """The runs that keep to the plan. Once that is done, those that make a further output."""
        following: Level = {}
        for (ours, theirs), is_doubtful in level.items():
            labels = self._next(theirs, planned)
            if SILENCE in labels and (later := self._overdue(ours, theirs)):
                theirs, labels = later, [each for each in self._next(later, planned) if each != SILENCE]
            for seen in labels:
                moved = self._played.after(theirs, seen)
                self.may_pass |= not moved.is_complete
                self.can_fail |= moved.is_complete and moved in self._played.doubts  # It crashes.
                if seen.sign is Sign.WAIT:
                    following[ours, moved.after] = is_doubtful
                    continue
                judged = self._specification.after(ours, seen)
                has_doubt = is_doubtful or judged in self._specification.doubts
                self.may_fail |= not judged.is_complete
                if not moved.shown:
                    continue
                if not judged.shown:
                    self.can_fail |= not has_doubt
                elif planned is None and seen == SILENCE:
                    self.can_pass = True
                elif planned is None or matches(seen, planned):
                    following[judged.after, moved.after] = has_doubt
        # Past a search that was cut short, no failure would be certain.
        return {} if self.may_pass or (self.may_fail and not self.can_fail) else following

    def _overdue(self, ours: Front, theirs: Front) -> Front | None:
        """Where the text can be after the wait that a run gives an output which is due, if that brings one.

        It gets the timeout, or as long as it needs if it could have answered at once.
        """
        played, program = self._played, self._played.replay.space.program
        if not program.has_delays or self._specification.after(ours, SILENCE).shown:
            return None
        if SILENCE not in (now := played.observations(theirs)):
            return None
        timeout = ceil(RunOptions.timeout / (seconds_a_unit(program.specification) or 1)) - 1
        layer = played.after(theirs, Label(Sign.WAIT, values=(inf if len(now) > 1 else timeout,)))
        self.may_pass |= not layer.is_complete
        has_waited = any(link.arc and delay_of(link.arc.step) is not None for link in layer.hidden)
        return layer.after if has_waited and played.observations(layer.after) != [SILENCE] else None

    def _next(self, front: Front, planned: Label | None) -> list[Label]:
        if planned and planned.sign in (Sign.INPUT, Sign.WAIT):
            return [planned]
        return list(dict.fromkeys([*self._played.observations(front), SILENCE]))
