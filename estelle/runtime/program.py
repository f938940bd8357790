"""A specification made ready to run."""

from collections.abc import Callable, Mapping, Sequence
from copy import copy
from functools import cached_property
from operator import attrgetter
from typing import TYPE_CHECKING, Any, NamedTuple
lazy from traceback import walk_tb

from estelle.analysis.clauses import has_choosing_clauses, has_varying_delay
from estelle.analysis.dead_values import stale_cells
from estelle.analysis.formulas import atoms_of, visible_to
from estelle.analysis.opacity import examined_opaque_types
from estelle.analysis.ordering import order_dependent_loops
from estelle.analysis.reach import copies_instance, reachable, reachable_from, restructures
from estelle.model import code
from estelle.model.machines import Model, Transition
from estelle.model.types import Ordinal, Type
from estelle.runtime import pascal
from estelle.runtime.facts import Observed
from estelle.runtime.inputs import Inputs
from estelle.runtime.instances import Instance
from estelle.runtime.primitives import Primitives
from estelle.support.diagnostics import Diagnostic, Span
from estelle.support.settings import Settings
lazy from estelle.model.properties import Property

if TYPE_CHECKING:
    from estelle.runtime.splitting import Splitter

Function = Callable[..., Any]
FILENAME = "<translated Estelle>"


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
    delay: Function | None = None
    """The bounds of the delay. With `*`, both are the lower one."""


class Program:
    """`codegen.functions.translated` makes one, and fills in its functions and its splitter."""

    def __init__(
        self,
        specification: Model,
        settings: Settings,
        primitives: Mapping[str, Function] | None = None,
        *,
        prints: bool = False,
        observed: Observed = Observed.NOTHING,
        properties: Sequence[Property] = (),
    ) -> None:
        """Reductions keep what the `properties` can see, and wide values are split by what those ask."""
        self.properties, self.visible = properties, visible_to(properties, specification.bodies)
        self.atoms = atoms_of(properties)
        self.atom_functions: dict[code.Expression, Function] = {}
        self.observed = observed
        self.specification = specification
        self.settings = settings
        self.prints = prints
        self.drops_overflow = False
        """What is sent to a full queue is dropped, and the step is not cut."""
        self.root = Instance(specification.root)
        self.inputs = Inputs(specification, settings)
        self.splitter: Splitter
        """Shared with its twins."""
        self.alternatives = {
            body: Ordinal("alternative", 1, len(body.initializers)) for body in specification.bodies
        }
        initializers = self._initializers = [
            alternative for body in specification.bodies for alternative in body.initializers
        ]
        later = list(reachable(specification.transitions))
        self.is_static = not any(map(restructures, later))
        """Instances, links and module variables never change after initialisation."""
        self.copies_instances = any(map(copies_instance, (*later, *reachable(initializers))))
        """Otherwise an instance is held only by the module variable that created it."""
        called = (
            n.routine
            for n in (*later, *reachable(initializers))
            if isinstance(n, code.Call | code.RoutineName)
        )
        self.primitive_routines = [routine for routine in dict.fromkeys(called) if routine.primitive]
        self.primitives = Primitives(primitives or {}, self.primitive_routines)
        self.varying_delays = set(filter(has_varying_delay, specification.transitions))
        self.choosing_clauses = set(filter(has_choosing_clauses, specification.transitions))
        forgets = "dead-values" in settings.reductions
        self.stale_cells = {
            body: stale_cells(body, self.visible.variables) for body in specification.bodies if forgets
        }
        self.functions: dict[Transition, Functions] = {}
        self.line_spans: list[Span | None] = []
        """The place in the specification of each line of the functions' source."""

    @property
    def population(self) -> int:
        """How many instances were ever seen."""
        return self.root.population

    @cached_property
    def ordered_loops(self) -> list[code.All]:
        """The `all` statements whose ascending order may matter."""
        return order_dependent_loops(self.specification)

    @cached_property
    def examined_types(self) -> list[Ordinal]:
        """The types left as `...` whose one value may hide something."""
        formulas = reachable_from(part for each in self.properties for part in each.parts)
        return examined_opaque_types([*reachable(self.specification.all_transitions), *formulas])

    def assumptions(self) -> list[str]:
        """What was fixed that the text leaves open, where that may matter. It leaves nothing proved."""
        taken = {each.when.interaction for each in self.specification.transitions if each.when}
        return [
            *(
                ["with sampled values"]
                if self.inputs.unsolved & {*taken, *self.specification.transitions}
                else []
            ),
            *(["with only some values of what is kept"] if self.inputs.kept else []),
            *(f"with one value of {kind.name}" for kind in self.examined_types),
            *(f"with the `all` of line {loop.span.line} ascending" for loop in self.ordered_loops[:1]),
        ]

    @property
    def has_delays(self) -> bool:
        return any(transition.delay for transition in self.specification.transitions)

    @property
    def is_timed(self) -> bool:
        """Its delays have lengths."""
        return self.settings.timeouts == "exact" and self.has_delays

    def with_settings(self, settings: Settings) -> Program:
        """The same code and instances under other bounds, so that the steps of both compare equal."""
        twin = copy(self)
        twin.settings, twin.inputs = settings, Inputs(self.specification, settings)
        return twin

    def fires_like(self, other: Program) -> bool:
        """Whether a transition that both have does the same in both, given the same configuration."""
        basics = attrgetter("root", "settings", "is_static", "copies_instances", "prints", "drops_overflow")
        creates_alike = self.is_static or self._initializers == other._initializers
        return basics(self) == basics(other) and creates_alike and not self.stale_cells

    def diagnose(self, failure: pascal.Failure, transition: Transition | None) -> Diagnostic:
        span = failure.span
        if span is None:
            span = transition.span if transition else self.specification.root.span
            for frame, number in walk_tb(failure.__traceback__):
                if frame.f_code.co_filename == FILENAME:
                    span = self.line_spans[number - 1] or span
        return Diagnostic(span, failure.message)
