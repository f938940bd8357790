"""New spaces for a contender. A mutant's begin with what was learnt of its original."""

from collections.abc import Sequence
from dataclasses import replace

from estelle.runtime.program import Program
from estelle.space.memo.slots import Layout
from estelle.space.space import Space
from estelle.support.watch import Watch
from fcce_generators.observable.inclusion.encoding import Encoder
from fcce_generators.observable.interface import Tester


class Priming:
    def __init__(self, primers: Sequence[Encoder] = ()) -> None:
        """The `primers` are what a contender with the same tester `learnt` before its model was revised."""
        self._primers = primers
        self.layouts: list[Layout] = []
        """Of the spaces so far, if there are primers."""

    def space(self, program: Program, watch: Watch | None, *, is_bounded: bool = True) -> Space:
        settings = replace(program.settings, reductions=program.settings.order_keeping_reductions)
        if not is_bounded:
            settings = replace(settings, queue_bound=None, max_instances=None)
        primer = next((each.space for each in self._primers if each.space.program.settings == settings), None)
        space = Space(program.with_settings(settings), watch, primer=primer)
        self.layouts += [space.layout] if self._primers else []
        space.watch.poll()
        return space

    def encoder(self, space: Space, tester: Tester) -> Encoder:
        primer = next((each for each in self._primers if each.space is space.primer), None)
        return Encoder(
            space, tester, primer if primer and primer.tester.sees_timers == tester.sees_timers else None
        )
