"""Whether one specification, the *implementation*, does only what another, its *service*, allows (ioco).

A service seldom says how long an answer may take. So waiting for a timer that must fire is no silence that
the service has to allow, unless it goes on for ever.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import NamedTuple

from estelle.runtime.delays import WHENEVER
from estelle.space.kernel.encoding import FAILED
from estelle.space.walks import Arc, Walk
from estelle.support.stops import Cause, Stop
from fcce_generators.mutation.timing import Suspects, Timing
from fcce_generators.mutation.values import common_inputs
from fcce_generators.observable.following import TOO_HIDDEN, Front
from fcce_generators.observable.inclusion import kernel
from fcce_generators.observable.inclusion.contender import Contender
from fcce_generators.observable.inclusion.labelled_graph import LabelledGraph
from fcce_generators.observable.inclusion.search import Answer, Gap, gaps
from fcce_generators.observable.labels import SILENCE, Label

_TRIED = 200
"""The most differences that are put to the rules of a run, of each search."""
_MOST_PAIRS = 20_000
_RACES = "it conforms without races, but there are too many ways for messages to cross"


class Breach(NamedTuple):
    walk: Walk
    """Of the implementation."""
    labels: list[Label]
    """What a tester sees, up to what is forbidden."""
    offence: str
    """output, endless silence, failure, early or late."""
    allowed: list[Label]


class Conformity(NamedTuple):
    breach: Breach | None = None
    doubt: str = ""
    """Why it is not decided."""
    bounds: tuple[str, ...] = ()
    stop: Stop | None = None


def conformity(service: Contender, implementation: Contender) -> Conformity:
    samples, assumptions = common_inputs(service, implementation)
    service, implementation = service.anew(samples), implementation.anew(samples)
    timing, delays = (
        Timing(service, implementation),
        (f.delay for s in service.bounded.space.steps for f in s),
    )
    doubt, has_timers = "", any(each not in (None, WHENEVER) for each in delays)
    for races in (False, True):
        for lead in implementation.ever_larger_graphs():
            if isinstance(found := _breach(service, lead, races=races), Breach):
                return Conformity(found)
        if not lead.is_whole:
            stop = lead.exploration.stopped or Stop(Cause.CONFIGURATIONS, limit=implementation.most)
            return Conformity(doubt="the search was stopped", stop=stop)
        suspects = timing.search(races=races) if has_timers else Suspects([Answer.SHOWN])
        if offence := next(suspects.offences(), None):
            kind = "late" if offence.label == kernel.TICK else "early"
            return Conformity(Breach(offence.walk, list(offence.word.shown), kind, []))
        if found is not Answer.SHOWN and isinstance(
            found := _by_the_rules(service, lead, races=races), Breach
        ):
            return Conformity(found)
        if found is not Answer.SHOWN:
            return Conformity(doubt=doubt or (_RACES if races else TOO_HIDDEN.detail))
        if not doubt and not suspects.is_clear:
            doubt = f"events come in an allowed order, but {suspects.doubt}"
    if doubt:
        return Conformity(doubt=doubt)
    if assumptions:
        return Conformity(doubt=f"no difference shows {', '.join(dict.fromkeys(assumptions))}")
    graph = lead.exploration
    within = [f"within {graph.bounds}"] if lead.is_cut else []
    return Conformity(bounds=(*within, *graph.conditions(), *graph.restrictions()))


def _breach(service: Contender, lead: LabelledGraph, *, races: bool) -> Breach | Answer:
    def searches() -> Iterator[Iterator[Gap | Answer]]:
        """Where the service's own bounds may be in the way, it is followed without them."""
        yield gaps(
            lead, service.bounded, replace(service.full, races=races, is_patient=True), is_specified=False
        )
        if not service.bounded.is_exact:
            yield gaps(
                lead,
                service.unbounded,
                replace(service.lazy, races=races, is_patient=True),
                is_specified=False,
            )

    # Matching hidden steps by name is quick, and proves it where the two texts are much alike.
    lockstep = replace(service.full, races=races, is_patient=True, lockstep=True)
    if next(gaps(lead, service.bounded, lockstep, is_specified=False)) is Answer.SHOWN:
        return Answer.SHOWN
    for search in searches():
        if (first := next(search)) is Answer.SHOWN:
            return Answer.SHOWN
        for gap in islice(chain([first], search), _TRIED):
            if isinstance(gap, Gap) and (breach := _confirmed(service, gap)):
                return breach
    return Answer.UNDECIDED


def _by_the_rules(service: Contender, lead: LabelledGraph, *, races: bool) -> Breach | Answer:
    """The same search with the follower of a run. That is slow, but it lets an input cross an output."""
    judge, replay = service.judge, lead.encoder.replay
    queue: list[tuple[int, Front, int, tuple[Arc, ...], tuple[Label, ...]]]
    queue = [(node, judge.start(), node, (), ()) for node in replay.initial]
    seen = {entry[:2] for entry in queue}
    for node, front, start, arcs, past in queue:
        if len(queue) > _MOST_PAIRS or judge.visits > 20 * _MOST_PAIRS:
            return Answer.UNDECIDED
        flags = lead.nodes.flags[2 * node]
        is_quiescent, rested = flags & kernel.QUIESCENT, judge.after(front, SILENCE)
        if is_quiescent and rested in judge.doubts:
            return Answer.UNDECIDED
        if flags & kernel.DEADLOCKED and is_quiescent and not rested.shown:
            return Breach(
                Walk.of(lead.space, start, arcs),
                [*past, SILENCE],
                "endless silence",
                judge.observations(front),
            )
        front = rested.after if is_quiescent and rested.shown else front
        refusals = replay.refusals(node, lead.offered) if is_quiescent and not lead.tester.blocks else []
        for arc in replay.arcs(node, lead.offered if is_quiescent or races else ()) + refusals:
            here, labels = front, past
            for label in replay.interface.labels(arc.step) if arc.target >= 0 else ():
                layer, labels = judge.after(here, label), (*labels, label)
                if layer in judge.doubts:
                    return Answer.UNDECIDED
                if not layer.shown:
                    return Breach(
                        Walk.of(lead.space, start, [*arcs, arc]),
                        [*labels],
                        "output",
                        judge.observations(here),
                    )
                here = layer.after
            if arc.target == FAILED:
                return Breach(Walk.of(lead.space, start, [*arcs, arc]), [*past], "failure", [])
            if arc.target >= 0 and (arc.target, here) not in seen:
                seen.add((arc.target, here))
                queue.append((arc.target, here, start, (*arcs, arc), labels))
    return Answer.SHOWN


def _confirmed(service: Contender, gap: Gap) -> Breach | None:
    """None if the rules of a run, which know no bounds and let messages cross, allow what was seen."""
    judge, seen = service.judge, list[Label]()
    is_silence = gap.label in (kernel.SILENCE, kernel.DEADLOCK)
    labels = [*gap.word.shown, *([SILENCE] if gap.label == kernel.DEADLOCK else [])]
    front = judge.start()
    for position, label in enumerate(labels, 1):
        if (layer := judge.after(front, label)) in judge.doubts:
            return None
        if layer.shown:
            front, seen = layer.after, [*seen, label]
        elif label != SILENCE or (is_silence and position == len(labels)):
            offence = "endless silence" if label == SILENCE else "output"
            return Breach(gap.walk, [*seen, label], offence, judge.observations(front))
    if gap.label == kernel.FAILURE:
        return Breach(gap.walk, seen, "failure", judge.observations(front))
    if (
        gap.label == kernel.DEADLOCK and service.tester.judges_times and service.bounded.is_exact
    ):  # The service rests only until a timer fires.
        return Breach(
            gap.walk, seen, "endless silence", [e for e in judge.observations(front) if e != SILENCE]
        )
    return None
