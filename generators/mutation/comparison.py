"""A mutant that no given sequence kills: could any, and if not, why?

Where a tester can run the specification, a killing sequence must make `run` fail. The kernel finds what the
mutant does and the original forbids, and the original's own answers to the same inputs are tried as tests.
Where a tester only watches, any sequence of the original that the mutant cannot show kills it.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import StrEnum, auto
from itertools import islice

from estelle.space.walks import Walk
from generators.observable.actions import actions_of
from generators.observable.inclusion import kernel
from generators.observable.inclusion.contender import Contender
from generators.observable.inclusion.labelled_graph import LabelledGraph
from generators.observable.inclusion.search import Answer, Gap, gaps
from generators.observable.labels import SILENCE, Label
from generators.observable.prediction import Prediction, predict

NARROWER = "it only leaves out choices, so no test can fail it"
CONFORMS = "no test can fail it"
_OFFENCES = 60
"""The most that are turned into tests, of each search."""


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
    lacking: Walk | None = None
    """A sequence of the original that the other cannot show, though that does not kill it."""


def compare(original: Contender, other: Contender) -> Difference:
    """Both must have the same tester. The original keeps what it learns, so it can serve for many others."""
    samples = other.samples() if _samples_inputs(original) else []
    if not set(samples) <= set(original.tester.inputs):
        other = other.anew(samples)
    killer, original = _Killer(original, other), original.anew(samples)
    ours, theirs = original.bounded, other.bounded
    if ours.is_identical(theirs):
        return Difference(Verdict.EQUIVALENT, _bounds(original, other))
    can_run = original.tester.can_run
    patient = replace(original.full, races=False)
    if can_run and (found := killer.among(gaps(theirs, ours, patient, is_specified=False))):
        return found
    has_tried_all = killer.has_tried_all and theirs.is_whole
    missing = other.matches(ours, is_specified=True)
    if not can_run and isinstance(missing, Gap) and missing.walk.end >= 0:
        return Difference(Verdict.LIVE, (), missing.walk, _ending(missing))
    if not can_run and (missing is Answer.UNDECIDED or not ours.is_whole):
        return _unknown(original, ours)
    lacking = missing.walk if isinstance(missing, Gap) else None
    extra = original.matches(theirs, is_specified=False)
    if not isinstance(extra, Gap):
        if extra is Answer.UNDECIDED or not theirs.is_whole:
            return _unknown(other, theirs)
        remarks = () if missing is Answer.SHOWN else (NARROWER,) if lacking else (CONFORMS,)
        return Difference(Verdict.EQUIVALENT, (*remarks, *_bounds(original, other)), lacking=lacking)
    if can_run and not (missing is Answer.SHOWN and ours.is_whole):  # Otherwise it can pass every test.
        if found := killer.among([extra]) or killer.among(
            gaps(theirs, ours, original.brief, is_specified=False)
        ):
            return found
        if not has_tried_all:
            return Difference(Verdict.UNKNOWN, ("none of its nearest differences is sure to fail a test",))
    return Difference(Verdict.EXTENDING, _bounds(original), extra.walk, _ending(extra), lacking)


class _Killer:
    """Turns what only the mutant does into a test that it fails."""

    def __init__(self, original: Contender, mutant: Contender) -> None:
        self._original, self._mutant = original, mutant
        self._tried: set[tuple[Label, ...]] = set()
        self._is_undecided = self._is_exhausted = False

    @property
    def has_tried_all(self) -> bool:
        return self._is_exhausted and not self._is_undecided

    def among(self, offences: Iterable[Gap | Answer]) -> Difference | None:
        for offence in islice(offences, _OFFENCES):
            self._is_exhausted = offence is Answer.SHOWN
            if isinstance(offence, Gap) and (found := self._test_for(offence)):
                return found
        return None

    def _test_for(self, offence: Gap) -> Difference | None:
        planner, blocks = self._original.planner, self._original.tester.blocks
        labels = list(filter(None, map(offence.word.labels.get, offence.word.codes.tolist())))
        fit = planner.follow(labels)
        shared = tuple(labels[: len(fit.layers)])
        if shared in self._tried or not fit.front:
            return None
        self._tried.add(shared)
        for answer in planner.observations(fit.front):
            walk = planner.walk(planner.follow([*shared, answer]))
            if blocks and any(not arc.step for arc in walk.arcs(-1)):
                continue  # Nothing follows a refusal.
            actions = actions_of(planner.replay, walk.moves(), blocks)
            prediction = predict(actions, self._original.judge, self._mutant.played)
            self._is_undecided |= prediction is Prediction.UNDECIDED
            if prediction is Prediction.FAILS:
                return Difference(Verdict.LIVE, (), walk, "silence" if answer == SILENCE else "")
        return None


def _ending(gap: Gap) -> str:
    return {kernel.SILENCE: "silence", kernel.DEADLOCK: "deadlock"}.get(gap.label, "")


def _samples_inputs(contender: Contender) -> bool:
    inputs = contender.bounded.space.program.inputs
    if not inputs.sampled:
        contender.bounded.encoder.replay.interface.known_inputs()
    return inputs.sampled


def _bounds(*contenders: Contender) -> tuple[str, ...]:
    cuts = [f"with {each.bounded.exploration.bounds}" for each in contenders if each.bounded.is_cut]
    return (*cuts[:1], *(["with sampled inputs"] if _samples_inputs(contenders[0]) else []))


def _unknown(contender: Contender, lead: LabelledGraph) -> Difference:
    reason = "there are too many hidden steps to try them all"
    if not lead.is_whole:
        reason = str(lead.exploration.stopped or f"there are more than {contender.most:,} configurations")
    return Difference(Verdict.UNKNOWN, (reason,))
