"""Suites, trace files and witnesses as walks of the original."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from estelle.runtime.steps import Refusal, Step
from estelle.space.kernel.encoding import FAILED
from estelle.space.space import Space
from estelle.support.diagnostics import InputError
from fcce.api.generate import Suite
from fcce.coverage import study
from fcce.formats.traces import TraceFile
from fcce.mutation.trial import REFUSED, Witness
from fcce.specification import Specification
from fcce.traces.expectations import Expectations
from fcce.traces.replaying import Judge, Judged
from fcce.traces.scoring import Scoring, Traces, trace_files
from generators.observable.inclusion.encoding import Walk
from generators.observable.replay import Replay
from generators.options import MAX_HIDDEN, Options
from generators.scoring.one_path import one_path


class Test(NamedTuple):
    id: str
    space: Space
    walk: Walk

    @property
    def cost(self) -> int:
        return len(self.walk.moves) + 1


class Reader:
    """Replays what it is given, and believes nothing that a file claims."""

    def __init__(self, specification: Specification, options: Options, max_hidden: int = MAX_HIDDEN) -> None:
        self._specification, self._options, self._max_hidden = specification, options, max_hidden

    @cached_property
    def _scoring(self) -> Scoring:
        options = replace(Options(), unspecified=self._options.unspecified)
        return Scoring(
            self._specification, study(self._specification, "all-states", options), self._max_hidden
        )

    def tests(self, traces: Traces) -> list[Test]:
        """Raises InputError if the specification itself cannot show one: it would kill every mutant."""
        if isinstance(traces, Suite) and traces.specification.model is self._specification.model:
            return [
                Test(name, traces.graph.space, Walk(start, moves)) for name, start, moves in traces.walks()
            ]
        files = trace_files(traces)
        return [test for file in files for test in self._replayed(file, names_file=len(files) > 1)]

    def _replayed(self, file: TraceFile, *, names_file: bool) -> Iterator[Test]:
        scorer = self._scoring.scorer
        scorer.replay.space.watch.announce(f"replaying {file.name or 'sequences'}")
        for judged in Judge(self._specification, scorer, self._max_hidden).judge(file):
            trace, fit = judged.trace, judged.fit
            start = min(fit.start.nodes, key=lambda node: node.configuration, default=None)
            arcs = (link.arc for link in (one_path(fit, start) if start else ()) if link.arc)
            walk = Walk(start.configuration if start else FAILED, [(arc.step, arc.target) for arc in arcs])
            if len(fit.layers) < len(trace.entries):
                walk.moves.append((self._failing_end(file, judged, walk), FAILED))
            yield Test(f"{file.name}: {trace.id}" if names_file else trace.id, scorer.replay.space, walk)

    def _failing_end(self, file: TraceFile, judged: Judged, walk: Walk) -> Step:
        """A failing step is observed too, so a sequence may end with one."""
        replay, trace, refusal = self._scoring.scorer.replay, judged.trace, judged.refusal
        if file.steps and walk.start >= 0 and judged.fit.refused == len(trace.entries) - 1:
            expected = Expectations(replay.points).step(file.steps[trace.entries[-1]], is_typed=True)
            for arc in replay.arcs(walk.moves[-1][1] if walk.moves else walk.start, expected.offered):
                if arc.target == FAILED and expected.fits(arc.step):
                    return arc.step
        place = f"{file.name or 'the sequences'}{f':{refusal.line}' if refusal and refusal.line else ''}"
        why = refusal.message if refusal and judged.verdict == "impossible" else judged.doubt
        raise InputError(f"{place}: {trace.id} cannot be followed in the specification itself: {why}")


def retraced(witness: Witness, replay: Replay) -> Walk:
    """The replay must have the bounds of the search that found it."""
    expectations, here, moves = Expectations(replay.points), witness.start, []
    for turn in witness.turns:
        given = tuple(expectations.message(each, is_input=True) for each in turn.inputs)
        step: Step
        if turn.place == REFUSED:
            step = Refusal.of(given[0])
        else:
            _, step, here = replay.arcs(here, given)[turn.place]
        moves.append((step, here))
    return Walk(witness.start, moves)
