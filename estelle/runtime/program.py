"""A specification made ready to run."""

import math
import sys
from collections.abc import Callable, Mapping
from copy import copy
from traceback import walk_tb
from typing import Any, NamedTuple

from estelle.diagnostics import Diagnostic, SourceError
from estelle.model import code
from estelle.model.machines import Specification, Transition
from estelle.model.types import Ordinal, Type
from estelle.runtime import links, pascal
from estelle.runtime.comparisons import comparisons, is_sampled
from estelle.runtime.dead_values import stale_cells
from estelle.runtime.facts import Observed
from estelle.runtime.inputs import Inputs
from estelle.runtime.instances import Instance
from estelle.runtime.listing import Listing
from estelle.runtime.observing import observing
from estelle.runtime.primitives import Primitives
from estelle.runtime.reach import reachable, restructures
from estelle.runtime.run import MAX_CALL_DEPTH
from estelle.runtime.translator import Translator
from estelle.settings import Settings

Function = Callable[..., Any]
_FILENAME = "<translated Estelle>"
_FRAMES_A_CALL = 20


class Comparand(NamedTuple):
    offsets: set[int]
    type: Type
    value: Function


class Functions(NamedTuple):
    """A transition's parts. Each takes the Run, the instance's Cells, and a list for each bound variable."""

    block: Function
    comparands: list[Comparand]
    port: Function | None = None
    guard: Function | None = None
    waits: Function | None = None
    delay: Function | None = None
    """The bounds of the delay. With `*`, both are the lower one."""


class Program:
    def __init__(
        self,
        specification: Specification,
        settings: Settings,
        primitives: Mapping[str, Function] | None = None,
        *,
        prints: bool = False,
        translator: Callable[[Listing], Translator] = Translator,
        observed: Observed = Observed.NOTHING,
    ) -> None:
        self.observed = observed
        self.specification = specification
        self.settings = settings
        self.prints = prints
        self.root = Instance(specification.root)
        self.inputs = Inputs(specification, settings.domains)
        self.alternatives = {
            body: Ordinal("alternative", 1, len(body.initializers)) for body in specification.bodies
        }
        initializers = [alternative for body in specification.bodies for alternative in body.initializers]
        later = list(reachable(specification.transitions))
        self.is_static = not any(map(restructures, later))
        """Instances, links and module variables never change after initialisation."""
        called = (
            n.routine
            for n in (*later, *reachable(initializers))
            if isinstance(n, code.Call | code.RoutineName)
        )
        needed = [routine for routine in dict.fromkeys(called) if routine.primitive]
        self.primitives = Primitives(primitives or {}, needed)
        forgets = "dead-values" in settings.reductions
        self.stale_cells = {body: stale_cells(body) for body in specification.bodies if forgets}
        self._listing = Listing(specification.root.span)
        routines = [r for body in specification.bodies for r in body.routines if not r.primitive] + needed
        writer = observing(observed, self._listing) if observed else translator(self._listing)
        self.functions = self._translate(writer, routines, initializers + specification.transitions)

    @property
    def population(self) -> int:
        """How many instances were ever seen."""
        return self.root.population

    def with_settings(self, settings: Settings) -> "Program":
        """The same code and instances under other bounds, so that the steps of both compare equal."""
        twin = copy(self)
        twin.settings, twin.inputs = settings, Inputs(self.specification, settings.domains)
        return twin

    def _translate(
        self, translator: Translator, routines: list[code.Routine], transitions: list[Transition]
    ) -> dict[Transition, Functions]:
        sys.setrecursionlimit(max(sys.getrecursionlimit(), MAX_CALL_DEPTH * _FRAMES_A_CALL))
        for routine in routines:
            translator.routine(routine)
        parts = {transition: translator.transition(transition) for transition in transitions}
        comparands = {
            transition: [
                (offsets, other.type, translator.evaluator(other, transition.choices))
                for offsets, other in (comparisons(transition) if is_sampled(transition) else ())
            ]
            for transition in transitions
        }
        scope = self._execute()
        return {
            transition: Functions(
                comparands=[
                    Comparand(offsets, kind, scope[name]) for offsets, kind, name in comparands[transition]
                ],
                **{part: scope[name] for part, name in names.items()},
            )
            for transition, names in parts.items()
        }

    def _execute(self) -> dict[str, Any]:
        lines = self._listing.lines
        scope = {**vars(pascal), "links": links, "math": math, **self._listing.objects}
        try:
            exec(compile("\n".join(line.text for line in lines), _FILENAME, "exec"), scope)
        except IndentationError as error:
            span = lines[(error.lineno or 1) - 1].span or self.specification.root.span
            raise SourceError(Diagnostic(span, "routines are nested too deeply")) from None
        return scope

    def diagnose(self, failure: pascal.Failure, transition: Transition | None) -> Diagnostic:
        span = failure.span
        if span is None:
            span = transition.span if transition else self.specification.root.span
            for frame, number in walk_tb(failure.__traceback__):
                if frame.f_code.co_filename == _FILENAME:
                    span = self._listing.lines[number - 1].span or span
        return Diagnostic(span, failure.message)
