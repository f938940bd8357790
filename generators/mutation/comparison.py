"""A mutant that no given sequence kills: could any, and if not, why?

Where a tester can run the specification, a killing sequence must make `run` fail: the kernel finds what the
mutant does and the original forbids, first without races, and `killing.py` makes tests of that.
Where a tester only watches, any sequence of the original that the mutant cannot show kills it.
"""

from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from estelle.space.space import Space
from fcce_generators.mutation.induction import always_follows
from fcce_generators.mutation.killing import Killer
from fcce_generators.mutation.timing import TimedRuns, Timing
from fcce_generators.mutation.values import common_inputs
from fcce_generators.mutation.verdicts import Difference, Verdict
from fcce_generators.observable.following import TOO_HIDDEN
from fcce_generators.observable.inclusion import kernel
from fcce_generators.observable.inclusion.contender import Contender
from fcce_generators.observable.inclusion.labelled_graph import LabelledGraph
from fcce_generators.observable.inclusion.search import Answer, Gap, gaps
from fcce_generators.observable.interface import Tester

CONFORMS = "it may leave out choices, but no test can fail it"
MAY_BE_MATCHED = "the original may do the same beyond its bounds"
FALLS_SILENT = "it falls silent where the original may go round hidden steps for any time"


class Contest(NamedTuple):
    """Both must have the same tester. The original keeps what it learns, so it can serve for many others."""

    original: Contender
    other: Contender
    timing: Timing

    @classmethod
    def of(cls, original: Contender, other: Contender, runs: TimedRuns | None = None) -> Contest:
        return cls(original, other, Timing(original, other, runs))


def on_known_inputs(contest: Contest, *, may_rest: bool = False) -> Difference:
    """On those that the tester has, so only LIVE is sure to hold for all."""
    original, other, timing = contest
    original = original.anew()
    return (
        _driven(original, other, timing, may_rest) if original.tester.can_run else _watched(original, other)
    )


def compare(contest: Contest, *, may_rest: bool = False) -> Difference:
    """With `may_rest`, where races are too many to decide, it is enough to be equivalent without any."""
    samples, assumptions = common_inputs(contest.original, contest.other)
    spaces = contest.original.surveyed, contest.other.surveyed
    if (original := contest.original.anew(samples)).tester != contest.other.tester:
        contest = Contest.of(original, contest.other.anew(samples), contest.timing.runs)
    found = on_known_inputs(contest, may_rest=may_rest)
    if (
        assumptions
        and found.verdict in (Verdict.EQUIVALENT, Verdict.EXTENDING)
        and not _holds_for_all(spaces, found, contest.other.tester)
    ):
        reason = f"no sequence kills it {', '.join(dict.fromkeys(assumptions))}"
        return replace(found, verdict=Verdict.UNKNOWN, remarks=(reason,))
    return found


def _holds_for_all(spaces: tuple[Space, Space], found: Difference, tester: Tester) -> bool:
    """No sequence kills what only does as the original may, or what can do all that the original does."""
    lead, follower = spaces if found.verdict is Verdict.EXTENDING else spaces[::-1]
    return tester.can_run and not tester.inner and always_follows(lead, follower, blocks=tester.blocks)


def _driven(original: Contender, other: Contender, timing: Timing, may_rest: bool) -> Difference:
    killer, found = Killer(original, other, timing), None
    if not (timing.proves_conformance and other.bounded.is_whole):
        found = killer.without_races() or _raced(original, other, killer)
        found = found or _timed(original, other, timing, killer)
    if not found:
        return _conforming(original, other.bounded, races=True).within(original, other)
    if found.verdict is Verdict.UNKNOWN and may_rest and killer.conforms_at_rest and not killer.proved:
        found = _conforming(original, other.patient(), races=False)
        return replace(found, remarks=(*found.remarks, "without races")).within(original, other)
    return found


def _raced(original: Contender, other: Contender, killer: Killer) -> Difference | None:
    """None if all that it does comes in an allowed order."""
    ours = original.bounded
    # Most differences lie near the start, so the whole graph is explored only if there is none.
    for theirs in other.ever_larger_graphs():
        extra = Answer.SHOWN if ours.is_identical(theirs) else original.matches(theirs, is_specified=False)
        if isinstance(extra, Gap):
            found = killer.among(chain([extra], gaps(theirs, ours, original.brief, is_specified=False)))
            return found if isinstance(found, Difference) else killer.in_vain(extra)
        if extra is Answer.UNDECIDED:
            return Difference.unknown(TOO_HIDDEN.detail)
    return None if theirs.is_whole else _unknown(other, theirs)


def _timed(original: Contender, other: Contender, timing: Timing, killer: Killer) -> Difference | None:
    """None if it comes at allowed times too."""
    found = killer.by_time(other.bounded, original.full)
    if isinstance(found, Difference):
        return found
    if killer.proved:
        return killer.in_vain(killer.proved)
    return None if found is Answer.SHOWN else Difference.unknown(timing.search(races=True).doubt)


def _conforming(original: Contender, theirs: LabelledGraph, *, races: bool) -> Difference:
    ours, effort = original.bounded, replace(original.full, races=races)
    if next(gaps(ours, theirs, replace(effort, lockstep=True), is_specified=True)) is Answer.SHOWN:
        return Difference(Verdict.EQUIVALENT)
    lull = next(gaps(theirs, ours, replace(effort, is_patient=True), is_specified=False))
    if isinstance(lull, Gap) and lull.label == kernel.SILENCE:
        return Difference.by(lull, Verdict.EXTENDING, FALLS_SILENT)
    return Difference(Verdict.EQUIVALENT, (CONFORMS,))


def _watched(original: Contender, other: Contender) -> Difference:
    ours = original.bounded
    if not original.is_identical(other):
        missing = other.matches(ours, is_specified=True)
        if isinstance(missing, Gap) and other.program.inputs.solved_choices:
            return Difference.unknown("it may show the same with a choice that was not tried")
        if isinstance(missing, Gap) and missing.walk.end >= 0:
            return Difference.by(missing, Verdict.LIVE)
        if missing is Answer.UNDECIDED or not ours.is_whole:
            return _unknown(original, ours)
        for theirs in other.ever_larger_graphs():
            if isinstance(extra := original.matches(theirs, is_specified=False), Gap):
                return Difference.by(extra, Verdict.EXTENDING).within(original)
        if extra is Answer.UNDECIDED:  # No sequence kills it, however that question would end.
            extra = next(gaps(theirs, ours, original.full, is_specified=False))
        if isinstance(extra, Gap):
            return Difference.by(extra, Verdict.EXTENDING, MAY_BE_MATCHED).within(original)
        if extra is Answer.UNDECIDED or not theirs.is_whole:
            return _unknown(other, theirs)
    return Difference(Verdict.EQUIVALENT).within(original, other)


def _unknown(contender: Contender, lead: LabelledGraph) -> Difference:
    reason = TOO_HIDDEN.detail
    if not lead.is_whole:
        reason = str(lead.exploration.stopped or f"there are more than {contender.most:,} configurations")
    return Difference.unknown(reason)
