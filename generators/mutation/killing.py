"""Turning an *offence*, which only the mutant can commit, into a test that is sure to fail it.

The test follows the original up to the offence, and takes one of the original's own answers. If the mutant
has choices and could give that answer too, the test goes on to something that the mutant cannot do.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import chain, islice

from estelle.space.walks import Walk
from fcce_generators.mutation.timing import Timing
from fcce_generators.mutation.verdicts import Difference, Verdict
from fcce_generators.observable.actions import actions_of
from fcce_generators.observable.following import TOO_HIDDEN
from fcce_generators.observable.inclusion import kernel
from fcce_generators.observable.inclusion.contender import Contender
from fcce_generators.observable.inclusion.labelled_graph import Hop, LabelledGraph
from fcce_generators.observable.inclusion.search import Answer, Effort, Gap, gaps
from fcce_generators.observable.inclusion.ways import same_way, ways_on
from fcce_generators.observable.labels import SILENCE, Label
from fcce_generators.observable.prediction import Prediction, predict
from fcce_generators.observable.replay import Replay

_OFFENCES, _PATHS = 60, 2000
"""The most that are turned into tests, of each search, and the most paths to them that are looked at."""
_BEGINNINGS, _ENDINGS = 6, 3
"""The most tests that are taken further, and the most ways that are tried for each."""


class Killer:
    def __init__(self, original: Contender, mutant: Contender, timing: Timing) -> None:
        self._original, self._mutant, self._timing = original, mutant, timing
        self._tried: set[tuple[Label, ...]] = set()
        self._beginnings: list[Iterable[list[Hop]]] = []
        """Paths of the original along which a run can fail, but need not."""
        self._replay = cache(lambda space: Replay(space, original.tester))
        self._is_undecided = self._has_tried_all = False
        self.proved: Gap | None = None
        """The first offence that a run is sure to reject."""
        self.conforms_at_rest = False

    def without_races(self) -> Difference | None:
        """What a tester finds who waits for silence before each input. None if that is no difference."""
        patient, effort = self._mutant.patient(), replace(self._original.full, races=False)
        in_order = self.among(gaps(patient, self._original.bounded, effort, is_specified=False))
        if isinstance(in_order, Difference):
            return in_order
        if self._is_undecided:
            return Difference.unknown(TOO_HIDDEN.detail)
        if found := self._taken_further(patient, effort):
            return found
        in_time = self.by_time(patient, effort)
        if isinstance(in_time, Difference):
            return in_time
        is_ordered = in_order is Answer.SHOWN and patient.is_whole
        self._has_tried_all = in_time is Answer.SHOWN and (is_ordered or not self._timing.is_same)
        self.conforms_at_rest = self._has_tried_all and not self._tried
        return self.in_vain(self.proved) if self.proved else None

    def among(self, offences: Iterable[Gap | Answer]) -> Difference | Answer:
        """A kill by the order of events, or else SHOWN if every offence was tried."""
        most = len(self._tried) + _OFFENCES
        for offence in islice(offences, _PATHS):
            if isinstance(offence, Answer):
                return offence
            if found := self._test_for(offence):
                return found
            if self._is_undecided or len(self._tried) == most:
                break
        return Answer.UNDECIDED

    def by_time(self, theirs: LabelledGraph, effort: Effort) -> Difference | Answer:
        """The same for what the mutant does at a wrong time."""
        suspects = self._timing.search(races=effort.races)
        if isinstance(answer := self.among(suspects.gaps), Difference):
            return answer
        for offence in islice(suspects.offences(), _BEGINNINGS):
            self.proved = self.proved or offence
            for walk, way in suspects.tests(offence):
                if self._kills(walk, by_time=True):
                    return Difference(Verdict.LIVE, (), walk)
                self._beginnings.append(filter(None, [same_way(self._original.bounded, way)]))
        if found := self._taken_further(theirs, effort, by_time=True):
            return found
        words = (each.word.shown for each in suspects.gaps if isinstance(each, Gap))
        some_are_in_order = any(self._original.judge.follow(word).refused is None for word in words)
        return Answer.UNDECIDED if some_are_in_order else answer

    def in_vain(self, offence: Gap) -> Difference:
        """The verdict where no test was found for an offence.

        None exists if the mutant can show all that the original can. If all tests without races were tried,
        none of those does.
        """
        ours, may_race = self._original.bounded, self._original.program.settings.inputs == "any"
        missing: Gap | Answer = Answer.UNDECIDED
        if ours.is_whole and (may_race or not self._has_tried_all):
            missing = self._mutant.matches(ours, is_specified=True)
        if isinstance(missing, Gap):
            if self._kills(missing.walk, by_time=True):
                return Difference.by(missing, Verdict.LIVE)
            if found := self._taken_further(self._mutant.bounded, self._original.full):
                return found
        can_show_all = missing is Answer.SHOWN and self._timing.is_same
        if can_show_all or self._has_tried_all or self._timing.can_keep_to_any_plan:
            remarks = ["without races"] if may_race and not can_show_all else []
            return Difference.by(offence, Verdict.EXTENDING, *remarks).within(self._original)
        return Difference.unknown("none of its nearest differences is sure to fail a test")

    def _test_for(self, offence: Gap) -> Difference | None:
        if (labels := offence.word.shown) in self._tried:
            return None
        self._tried.add(labels)
        judged = self._original.judge.follow(labels)
        self._is_undecided |= bool(judged.doubt)
        if judged.refused is None and offence.label != kernel.FAILURE:
            return None  # It differs only by a time, the original's bounds, or a race that no tester can see.
        self.proved = self.proved or offence
        codes = [code for code in offence.word.codes[:-1].tolist() if code != kernel.TICK]
        self._beginnings.append(ways_on(self._original.bounded, codes))
        answers = self._answers(labels[: judged.refused])
        return next((each for each in answers if each.witness and self._kills(each.witness)), None)

    def _answers(self, labels: Sequence[Label]) -> Iterator[Difference]:
        """As witnesses, the original's sequences that show these labels and then one more."""
        planner, blocks = self._original.planner, self._original.tester.blocks
        fit = planner.follow(labels)
        for answer in planner.observations(fit.front) if fit.front and fit.refused is None else ():
            walk = planner.walk(planner.follow([*labels, answer]))
            if not blocks or all(arc.step for arc in walk.arcs(-1)):  # Nothing follows a refusal.
                yield Difference(Verdict.LIVE, (), walk, "silence" if answer == SILENCE else "")

    def _taken_further(
        self, theirs: LabelledGraph, effort: Effort, *, by_time: bool = False
    ) -> Difference | None:
        ours, beginnings, self._beginnings = self._original.bounded, self._beginnings, []
        for way in islice(chain.from_iterable(beginnings), _BEGINNINGS):
            if not by_time and self._kills(walk := ours.walk(way)):
                return Difference(Verdict.LIVE, (), walk)
            for missing in islice(gaps(ours, theirs, effort, is_specified=True, after=way), _ENDINGS):
                if not isinstance(missing, Gap):
                    break
                if self._kills(missing.walk, by_time=by_time):
                    return Difference.by(missing, Verdict.LIVE)
        return None

    def _kills(self, walk: Walk, *, by_time: bool = False) -> bool:
        if walk.end < 0:
            return False
        actions = actions_of(self._replay(walk.space), walk.moves(), self._original.tester.blocks)
        prediction = predict(actions, self._original.judge, self._mutant.played)
        self._is_undecided |= prediction is Prediction.UNDECIDED
        return prediction is Prediction.FAILS or (by_time and self._timing.kills(actions, prediction))
