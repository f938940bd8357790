"""A specification's steps as a tester sees them: what goes in, what comes out, and how soon."""

from functools import cache
from typing import NamedTuple

from estelle.runtime.chooser import Chooser
from estelle.runtime.instances import Message
from estelle.runtime.run import Journal, Run
from estelle.runtime.steps import Firing
from estelle.runtime.store import Store
from estelle.space.space import ConfigurationId, Space
from estelle.support.diagnostics import Diagnostic, InputError
from fcce.runner.options import RunOptions
from fcce.specification import Specification, require_start
from generators.observable.interface import Points
from generators.observable.replay import Arc, Offer, Replay

_UNITS = {
    ("hour", "h"): 3600.0,
    ("minute", "min"): 60.0,
    ("second", "sec", "s"): 1.0,
    ("millisecond", "msec", "ms"): 1e-3,
    ("microsecond", "usec", "us"): 1e-6,
}
_SECONDS = {name + plural: size for names, size in _UNITS.items() for name in names for plural in ("s", "")}


class Reaction(NamedTuple):
    source: ConfigurationId
    arc: Arc
    inputs: tuple[Message, ...]
    outputs: tuple[Message, ...]
    is_firm: bool
    """Something in it waits for neither time nor input, so the source cannot last."""
    delay: float | None
    """Seconds after which it is due, if it waits for time."""

    @property
    def is_refusal(self) -> bool:
        return not self.arc.step

    @property
    def failure(self) -> Diagnostic | None:
        return next((firing.failure for firing in self.arc.step if firing.failure), None)


class Behaviour:
    def __init__(
        self, specification: Specification, options: RunOptions, replay: Replay | None = None
    ) -> None:
        self.replay = replay or Replay(specification.unbounded().space())
        self.space, self.points = self.replay.space, self.replay.points
        require_open(specification, self.space)
        self.ignores = options.unspecified == "ignore"
        self._unit = _seconds_a_unit(specification) * options.time_factor
        self.reactions = cache(self._reactions)
        self.refusals = cache(self._refusals)

    def _reactions(self, source: ConfigurationId, offered: Offer = ()) -> list[Reaction]:
        return [self.reaction(source, arc) for arc in self.replay.arcs(source, offered)]

    def is_stable(self, source: ConfigurationId) -> bool:
        return not any(reaction.is_firm for reaction in self.reactions(source))

    def _refusals(self, source: ConfigurationId, offered: tuple[Message, ...]) -> list[Reaction]:
        """Steps that drop an input. One from a component's peer waits in the queue instead."""
        arcs = self.replay.refusals(source, offered) if self.ignores else []
        return [self.reaction(source, arc) for arc in arcs]

    def reaction(self, source: ConfigurationId, arc: Arc) -> Reaction:
        delays = [self._delay(source, firing) for firing in arc.step if not firing.input]
        inputs, outputs = tuple(self.points.inputs(arc.step)), tuple(self.points.outputs(arc.step))
        longest = max((delay for delay in delays if delay is not None), default=None)
        return Reaction(source, arc, inputs, outputs, None in delays, longest)

    def _delay(self, source: ConfigurationId, firing: Firing) -> float | None:
        program, clause = self.space.program, firing.transition.delay
        bounds = program.functions[firing.transition].delay
        if not (clause and bounds):
            return None
        if firing.failure:
            return 0.0
        store = Store(self.space.configuration(source), None)
        chosen = [choice.cells for choice in firing.choices[: len(firing.transition.choices)]]
        longest = max(Run(program, firing.instance, store, Journal(Chooser())).evaluate(bounds, chosen))
        return max(longest, 0) * self._unit if longest > 0 or clause.most is None else None


def require_open(specification: Specification, space: Space) -> None:
    require_start(space)
    if Points(space).is_closed:
        raise InputError(
            f"{specification.name} is closed: it has no open point for an implementation to stand at; "
            "name the instance under test with --component, for gen as well as for run"
        )


def _seconds_a_unit(specification: Specification) -> float:
    model = specification.model
    unit = (model.timescale or "seconds").lower()
    if unit not in _SECONDS and any(transition.delay for transition in model.transitions):
        known = ", ".join(f"{names[0]}s" for names in _UNITS)
        raise InputError(f"{model.source.name}: run cannot wait in timescale {unit}; it knows {known}")
    return _SECONDS.get(unit, 1.0)
