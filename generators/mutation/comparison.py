"""A mutant that no given sequence kills: could any, and if not, why?

Where a tester can run the specification, a killing sequence must make `run` fail. The kernel finds what the
mutant does and the original forbids, and the original's own answers to the same inputs are tried as tests.
Where a tester only watches, any sequence of the original that the mutant cannot show kills it.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum, auto
from itertools import chain, islice

from estelle.space.walks import Walk
from fcce_generators.mutation.values import common_inputs
from fcce_generators.observable.actions import Action, actions_of
from fcce_generators.observable.inclusion import kernel
from fcce_generators.observable.inclusion.contender import Contender
from fcce_generators.observable.inclusion.labelled_graph import LabelledGraph
from fcce_generators.observable.inclusion.search import Answer, Gap, gaps
from fcce_generators.observable.labels import SILENCE, Label
from fcce_generators.observable.prediction import Prediction, predict
from fcce_generators.observable.replay import Replay

CONFORMS = "it may leave out choices, but no test can fail it"
FALLS_SILENT = "it falls silent where the original may go round hidden steps for any time"
_TOO_HIDDEN = "there are too many hidden steps to try them all"
_OTHER_TIMERS = "its timers differ, but no test that was tried shows that beyond the tolerance"
_OFFENCES = 60
"""The most that are turned into tests, of each search."""

TimedRun = Callable[[Sequence[Action]], bool]
"""Runs a test against the mutant, and says whether that failed by a wrong time."""


class Verdict(StrEnum):
    KILLED = auto()
    LIVE = auto()
    EQUIVALENT = auto()
    EXTENDING = auto()
    UNKNOWN = auto()


@dataclass(frozen=True)
class Difference:
    verdict: Verdict
    """Never KILLED."""
    remarks: tuple[str, ...] = ()
    """Why it is UNKNOWN, or else the bounds within which it holds."""
    witness: Walk | None = None
    """If LIVE, a sequence of the original that kills the other. If EXTENDING, one that only the other has."""
    ending: str = ""
    """The silence or deadlock that makes the witness one."""


def compare(original: Contender, other: Contender, is_mistimed: TimedRun = lambda _: False) -> Difference:
    """Both must have the same tester. The original keeps what it learns, so it can serve for many others."""
    samples, assumptions = common_inputs(original, other)
    if not set(samples) <= set(original.tester.inputs):
        other = other.anew(samples)
    killer, original = _Killer(original, other), original.anew(samples)
    found = _compare(original, other, killer)
    if found.verdict is not Verdict.LIVE and (gap := other.keeps_times_of(original)) is not Answer.SHOWN:
        if isinstance(gap, Gap) and (walk := mistimed_walk(original, gap, is_mistimed)):
            return Difference(Verdict.LIVE, (), walk)
        if found.verdict is Verdict.EQUIVALENT:
            return Difference(Verdict.UNKNOWN, (_OTHER_TIMERS,))
    if assumptions and found.verdict in (Verdict.EQUIVALENT, Verdict.EXTENDING):
        reason = f"no sequence kills it {', '.join(dict.fromkeys(assumptions))}"
        return replace(found, verdict=Verdict.UNKNOWN, remarks=(reason,))
    return found


def _compare(original: Contender, other: Contender, killer: _Killer) -> Difference:
    if not original.tester.can_run:
        return _watched(original, other)
    ours = original.bounded
    if found := killer.without_races(ours):
        return found
    # Most differences lie near the start, so the whole graph is explored only if there is none.
    for theirs in other.ever_larger_graphs():
        extra = Answer.SHOWN if ours.is_identical(theirs) else original.matches(theirs, is_specified=False)
        if isinstance(extra, Gap):
            racing = chain([extra], gaps(theirs, ours, original.brief, is_specified=False))
            return killer.among(racing) or killer.in_vain(extra, ours)
        if extra is Answer.UNDECIDED:
            return Difference(Verdict.UNKNOWN, (_TOO_HIDDEN,))
    if not theirs.is_whole:
        return _unknown(other, theirs)
    shows_all = (
        next(gaps(ours, theirs, replace(original.full, lockstep=True), is_specified=True)) is Answer.SHOWN
    )
    if not shows_all:
        lull = next(gaps(theirs, ours, replace(original.full, is_patient=True), is_specified=False))
        if isinstance(lull, Gap) and lull.label == kernel.SILENCE:
            return _unkillable(Difference(Verdict.EXTENDING, (FALLS_SILENT,), lull.walk, "silence"), original)
    return _unkillable(Difference(Verdict.EQUIVALENT, () if shows_all else (CONFORMS,)), original, other)


def _watched(original: Contender, other: Contender) -> Difference:
    ours, theirs = original.bounded, other.bounded
    if not ours.is_identical(theirs):
        missing = other.matches(ours, is_specified=True)
        if isinstance(missing, Gap) and other.program.inputs.solved_choices:
            return Difference(Verdict.UNKNOWN, ("it may show the same with a choice that was not tried",))
        if isinstance(missing, Gap) and missing.walk.end >= 0:
            return Difference(Verdict.LIVE, (), missing.walk, _ending(missing))
        if missing is Answer.UNDECIDED or not ours.is_whole:
            return _unknown(original, ours)
        extra = original.matches(theirs, is_specified=False)
        if isinstance(extra, Gap):
            return _unkillable(Difference(Verdict.EXTENDING, (), extra.walk, _ending(extra)), original)
        if extra is Answer.UNDECIDED or not theirs.is_whole:
            return _unknown(other, theirs)
    return _unkillable(Difference(Verdict.EQUIVALENT), original, other)


class _Killer:
    """Turns an *offence*, which only the mutant can commit, into a test that it fails."""

    def __init__(self, original: Contender, mutant: Contender) -> None:
        self._original, self._mutant = original, mutant
        self._tried: set[tuple[Label, ...]] = set()
        self._proved: Gap | None = None
        """The first offence that the oracle is sure to reject."""
        self._is_undecided = self._is_exhausted = self._has_tried_all = False

    def without_races(self, ours: LabelledGraph) -> Difference | None:
        """What a tester finds who waits for silence before each input. None if that is no difference."""
        patient, effort = self._mutant.patient(), replace(self._original.full, races=False)
        if found := self.among(gaps(patient, ours, effort, is_specified=False)):
            return found
        self._has_tried_all = self._is_exhausted and patient.is_whole and not self._is_undecided
        if self._is_undecided:
            return Difference(Verdict.UNKNOWN, (_TOO_HIDDEN,))
        return self.in_vain(self._proved, ours) if self._proved else None

    def in_vain(self, offence: Gap, ours: LabelledGraph) -> Difference:
        """The verdict where no test was found for an offence.

        None exists if the mutant can show all that the original can. If all tests without races were tried,
        none of those does.
        """
        may_race = self._original.program.settings.inputs == "any"
        missing: Gap | Answer = Answer.UNDECIDED
        if ours.is_whole and (may_race or not self._has_tried_all):
            missing = self._mutant.matches(ours, is_specified=True)
        if (
            isinstance(missing, Gap)
            and missing.walk.end >= 0
            and self._kills(missing.walk, ours.encoder.replay)
        ):
            return Difference(Verdict.LIVE, (), missing.walk, _ending(missing))
        if missing is not Answer.SHOWN and not self._has_tried_all:
            return Difference(Verdict.UNKNOWN, ("none of its nearest differences is sure to fail a test",))
        remarks = ("without races",) if may_race and missing is not Answer.SHOWN else ()
        return _unkillable(
            Difference(Verdict.EXTENDING, remarks, offence.walk, _ending(offence)), self._original
        )

    def _kills(self, walk: Walk, replay: Replay) -> bool:
        actions = actions_of(replay, walk.moves(), self._original.tester.blocks)
        prediction = predict(actions, self._original.judge, self._mutant.played)
        self._is_undecided |= prediction is Prediction.UNDECIDED
        return prediction is Prediction.FAILS

    def among(self, offences: Iterable[Gap | Answer]) -> Difference | None:
        for offence in islice(offences, _OFFENCES):
            self._is_exhausted = offence is Answer.SHOWN
            if isinstance(offence, Gap) and (found := self._test_for(offence)):
                return found
            if self._is_undecided:
                break
        return None

    def _test_for(self, offence: Gap) -> Difference | None:
        if (labels := offence.word.shown) in self._tried:
            return None
        self._tried.add(labels)
        judged = self._original.judge.follow(labels)
        self._is_undecided |= bool(judged.doubt)
        if judged.refused is None and offence.label != kernel.FAILURE:
            return None  # Only the original's bounds stood in its way, or a race that no tester can see.
        self._proved, replay = self._proved or offence, self._original.planner.replay
        answers = _answers(self._original, labels[: judged.refused])
        return next((each for each in answers if each.witness and self._kills(each.witness, replay)), None)


def mistimed_walk(original: Contender, gap: Gap, is_mistimed: TimedRun) -> Walk | None:
    """A test that goes to where the timers differ and waits for an output, and that the other text fails."""
    walks = (found.witness for found in _answers(original, gap.word.shown) if found.witness)
    replay, blocks = original.planner.replay, original.tester.blocks
    return next((walk for walk in walks if is_mistimed(actions_of(replay, walk.moves(), blocks))), None)


def _answers(original: Contender, labels: Sequence[Label]) -> Iterator[Difference]:
    """As witnesses, the original's sequences that show these labels and then one more."""
    planner = original.planner
    fit = planner.follow(labels)
    for answer in planner.observations(fit.front) if fit.front and fit.refused is None else ():
        walk = planner.walk(planner.follow([*labels, answer]))
        if not original.tester.blocks or all(arc.step for arc in walk.arcs(-1)):  # Nothing follows a refusal.
            yield Difference(Verdict.LIVE, (), walk, "silence" if answer == SILENCE else "")


def _ending(gap: Gap) -> str:
    return {kernel.SILENCE: "silence", kernel.DEADLOCK: "deadlock"}.get(gap.label, "")


def _unkillable(found: Difference, *contenders: Contender) -> Difference:
    """The verdict with the bounds within which it holds."""
    cuts = [f"with {each.bounded.exploration.bounds}" for each in contenders if each.bounded.is_cut]
    return replace(
        found, remarks=(*found.remarks, *cuts[:1], *contenders[0].bounded.exploration.conditions())
    )


def _unknown(contender: Contender, lead: LabelledGraph) -> Difference:
    reason = _TOO_HIDDEN
    if not lead.is_whole:
        reason = str(lead.exploration.stopped or f"there are more than {contender.most:,} configurations")
    return Difference(Verdict.UNKNOWN, (reason,))
