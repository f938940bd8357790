"""A checked specification together with the settings that give it a graph."""

from __future__ import annotations  # Or else a dataclass would load what is imported lazily.

import hashlib
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, Protocol, Unpack

from estelle.checker.specification import check, check_partial
from estelle.model import machines
from estelle.model.types import Ordinal
from estelle.support import text_limits
from estelle.support.diagnostics import Diagnostic, InputError, OptionError, Source, SourceError
from estelle.support.settings import Limits, Settings, Substitutions
from estelle.support.stops import Stopped
from estelle.support.watch import Watch
from estelle.syntax.parser import parse
from fcce.files import DEFAULT_ENCODING, PathLike, read_source
from fcce.keywords import SettingsKeywords
lazy from estelle.checker.properties import check_properties
lazy from estelle.checker.revising import Revisable
lazy from estelle.codegen.functions import translated
lazy from estelle.model.properties import Property
lazy from estelle.runtime.facts import Observed
lazy from estelle.runtime.inputs import Inputs
lazy from estelle.runtime.program import Program
lazy from estelle.space.lookahead import learn_values
lazy from estelle.space.search import Search
lazy from estelle.space.space import Space
lazy from estelle.syntax.properties import parse_properties
lazy from fcce.user_code import PrimitivesFile

Primitives = Mapping[str, Callable[..., Any]]
PropertySources = PathLike | Source | Iterable[PathLike | Source]
RACE = "race"
"""How the ids of the sequences start that need a race."""
_IDLE_SEARCH = 100_000
_LISTED_BESIDE_WIDE_INPUTS = 1000
FOR_TESTERS = {"timeouts": "exact", "inputs": "rest", "split_above": 256}


class _MaybeSuite(Protocol):
    @property
    def header(self) -> Any: ...


@dataclass(frozen=True)
class Specification:
    """What `load` returns, and what every other function takes."""

    model: machines.Model = field(repr=False)
    settings: Settings = field(default_factory=Settings)
    limits: Limits = field(default_factory=Limits)
    constants: Mapping[str, str] = field(default_factory=dict)
    types: Mapping[str, str] = field(default_factory=dict)
    primitives: Primitives = field(default_factory=dict, repr=False)
    watcher: Callable[[Limits], Watch] = field(default=Watch, repr=False)
    """Makes the Watch for each piece of work: the place to show progress or take Ctrl-C."""
    given: frozenset[str] = field(default=frozenset(), repr=False)
    """The settings that were chosen, as against left to their defaults."""
    properties: tuple[Property, ...] = field(default=(), repr=False)
    property_warnings: tuple[Diagnostic, ...] = field(default=(), repr=False)
    encoding: str = field(default=DEFAULT_ENCODING, repr=False)
    lender: Program | None = field(default=None, repr=False)
    """Of a text much like this one. Its wide choices are made, and no values that matter later are sought."""

    @property
    def name(self) -> str:
        return self.model.name

    @property
    def warnings(self) -> list[Diagnostic]:
        return [*self.model.warnings, *self.property_warnings]

    @property
    def digest(self) -> str:
        """Tells whether two files have the same text."""
        return hashlib.sha256(self.model.source.text.encode()).hexdigest()[:16]

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle it as its text, which the other process loads again."""
        options = {name: getattr(self, name) for name in ("constants", "types", "primitives", "limits")}
        usual, source = vars(Settings()), self.model.source
        chosen = {
            n: value for n, value in vars(self.settings).items() if n in self.given or value != usual[n]
        }
        texts = list(dict.fromkeys(each.span.source for each in self.properties))
        return partial(load, properties=texts, **options, **chosen), (Source(source.name, source.text),)

    def check(self, source: Source) -> machines.Model:
        """Check another text, with the same constants, types and primitives. Raises InputError."""
        return self._checker(parse(source))

    def revisable(self) -> Revisable:
        """A copy of its model, by which texts that differ in one place are checked quickly."""
        return Revisable(self.model.source, self._checker)

    @property
    def _checker(self) -> Callable[..., machines.Model]:
        return partial(check, constants=self.constants, types=self.types, supplied=self.primitives)

    def with_settings(self, **changes: Any) -> Specification:
        return replace(self, settings=replace(self.settings, **changes), given=self.given.union(changes))

    def with_properties(self, sources: PropertySources, encoding: str = DEFAULT_ENCODING) -> Specification:
        """With those of these files or texts too. Raises InputError."""
        named = [sources] if isinstance(sources, str | os.PathLike | Source) else list(sources)
        if not named:
            return self
        texts = dict.fromkeys(each.span.source for each in self.properties)
        most = text_limits.SOURCE_CHARACTERS
        texts |= {
            each if isinstance(each, Source) else read_source(each, encoding, most): None for each in named
        }
        checked, warnings = check_properties(
            self.model, [tree for t in texts for tree in parse_properties(t)]
        )
        return replace(self, properties=tuple(checked), property_warnings=tuple(warnings))

    def stated(self, *kinds: str) -> list[Property]:
        return [each for each in self.properties if each.kind in kinds]

    def for_tests(self, files: Sequence[_MaybeSuite] = ()) -> Specification:
        """With the defaults of the commands that deal with tests, for the settings that were not chosen.

        They are those of a suite among the files. Without one, an open specification gets what a tester can
        bring about: exact timeouts, inputs at rest, and a few values for each wide choice.
        """
        usual = vars(Settings())
        names = [n for n in FOR_TESTERS if n not in self.given and getattr(self.settings, n) == usual[n]]
        if header := next((file.header for file in files if file.header and file.header.digest), None):
            defaults = {name: getattr(header.settings, name) for name in names}
            if header.settings.purposes and not self.stated("cover"):
                recorded = Source("the suite's purposes", "\n".join(header.settings.purposes))
                return self.with_properties(recorded).for_tests(files)
        else:
            defaults = {name: FOR_TESTERS[name] for name in names} if names and self._is_open else {}
        return replace(self, settings=replace(self.settings, **defaults))

    @property
    def ignores_times(self) -> bool:
        """Any timeouts were asked for. As a default they only widen the graph, and times are judged."""
        return self.settings.timeouts == "any" and "timeouts" in self.given

    def with_races(self) -> Specification:
        """With inputs at any time, unless inputs at rest were asked for."""
        return self if "inputs" in self.given else self.with_settings(inputs="any")

    def ever_wider(self) -> Iterator[Specification]:
        """With inputs at any time, and then timeouts too, as far as those were not chosen otherwise."""
        racing = self.with_races()
        is_assumed = racing.settings.timeouts == "exact" and "timeouts" not in self.given
        if racing.settings != self.settings:
            yield racing.with_settings(timeouts=racing.settings.timeouts)
        if is_assumed and any(each.delay for each in self.model.transitions):
            yield racing.with_settings(timeouts="any")

    def for_replay(self, files: Sequence[Any]) -> Specification:
        """Real steps take time, so a log, typed trace or race is held to exact timeouts only on request."""
        is_planned = all(
            file.header and not any(t.id.startswith(RACE) for t in file.traces) for file in files
        )
        is_assumed = self.settings.timeouts == "exact" and "timeouts" not in self.given
        return self.with_settings(timeouts="any") if is_assumed and not is_planned else self

    @property
    def _is_open(self) -> bool:
        if self.settings.closed or self.settings.components:
            return False
        return has_gates(
            Space(translated(self.model, self.settings, self.primitives), self.watcher(self.limits))
        )

    def unbounded(self, *, keeps_timeouts: bool = False) -> Specification:
        """The specification for replaying traces: without bounds, or anything else that leaves out steps.

        Idle timeouts are kept only if no bound ever cuts a step. A cut can make the system idle and let
        a timer fire, which could not be replayed without the bound.
        """
        whole = self.with_settings(reductions=self.settings.order_keeping_reductions, inputs="any")
        if self.settings.timeouts == "idle" and not (keeps_timeouts or whole._is_never_cut()):
            whole = whole.with_settings(timeouts="any")
        return whole.with_settings(queue_bound=None, max_instances=None)

    def _is_never_cut(self) -> bool:
        """Uses a search of its own, so that the answer depends on no criterion or limit."""
        space = Space(self.program(), Watch(Limits(configurations=_IDLE_SEARCH)))
        search = Search(space, keep_edges=False).run()
        return not (search.stopped or search.exploration().is_cut)

    def program(
        self,
        *,
        prints: bool = False,
        observed: Observed | None = None,
        properties: Sequence[Property] = (),
        watch: Watch | None = None,
    ) -> Program:
        self._require_values()
        program = translated(
            self.model,
            self._sparing_settings,
            self.primitives,
            prints=prints,
            observed=observed,
            properties=properties,
            like=self.lender if self.lender and self.lender.specification is self.model else None,
        )
        if self.lender:
            program.splitter.adopt_choices(self.lender.splitter)
        elif program.inputs.needs_solver:
            learn_values(program, watch or self.watcher(self.limits))
        return program

    @cached_property
    def _sparing_settings(self) -> Settings:
        """Wide inputs are split anew for each value that an `any` has stored, so fewer are listed."""
        kinds = (each.type for transition in self.model.transitions for each in transition.choices)
        sizes = (len(kind.values) for kind in kinds if isinstance(kind, Ordinal))
        sparing = replace(self.settings, split_above=_LISTED_BESIDE_WIDE_INPUTS)
        if "split_above" in self.given or not any(
            sparing.split_above < n <= self.settings.split_above for n in sizes
        ):
            return self.settings
        return (
            sparing if Inputs(self.model, self.settings).has_wide_inputs and self._is_open else self.settings
        )

    def _require_values(self) -> None:
        if missing := [name for name in self.model.guessed if name not in self.constants]:
            raise OptionError(
                "constants", f"{', '.join(missing)} must have a value, for all but check and draw"
            )

    def for_drawing(self) -> Specification:
        """With stand-ins for the constants and primitives that are missing."""
        known = {name.lower() for name in self.primitives}
        missing = {
            r.name: partial(_undefined, len(r.var_parameters))
            for r in self.model.primitives
            if r.name.lower() not in known
        }
        return replace(
            self,
            constants={**self.model.guessed, **self.constants},
            primitives={**missing, **self.primitives},
        )

    def space(
        self, *, prints: bool = False, observed: Observed | None = None, properties: Sequence[Property] = ()
    ) -> Space:
        """A new, unexplored state space."""
        watch = self.watcher(self.limits)
        return Space(
            self.program(prints=prints, observed=observed, properties=properties, watch=watch), watch
        )


def _undefined(count: int, *_: object) -> object:
    return (None,) * count if count > 1 else None


def load(
    source: PathLike | Source,
    *,
    constants: Mapping[str, object] | None = None,
    types: Mapping[str, str] | None = None,
    primitives: PathLike | Primitives | None = None,
    properties: PropertySources = (),
    encoding: str = DEFAULT_ENCODING,
    limits: Limits | None = None,
    needs_values: bool = True,
    **settings: Unpack[SettingsKeywords],
) -> Specification:
    """Read and check a specification. Further keywords are the fields of Settings. Raises InputError.

    Without `needs_values`, a constant may lack its value, and the result can then only be drawn.
    """
    chosen, texts = Settings.of(settings), {name: str(value) for name, value in (constants or {}).items()}
    given = Substitutions(texts, dict(types or {}))
    if not isinstance(source, Source):
        source = read_source(source, encoding, text_limits.SOURCE_CHARACTERS)
    if primitives is not None and not isinstance(primitives, Mapping):
        primitives = PrimitivesFile(primitives)
    checker = check if needs_values else check_partial
    model = checker(parse(source), given.constants, given.types, supplied=primitives or ())
    return Specification(
        model,
        chosen,
        limits or Limits(),
        given.constants,
        given.types,
        primitives or {},
        given=frozenset(settings),
        encoding=encoding,
    ).with_properties(properties, encoding)


def require_start(space: Space) -> None:
    """Raise the reason, if there is no initial configuration."""
    if space.initial_count:
        return
    if space.failed_starts:
        raise SourceError(*space.failed_starts)
    if space.stopped_starting:
        raise Stopped(*space.stopped_starting)
    raise InputError(f"{space.program.specification.source.name}: initialisation has no outcome")


def has_gates(space: Space) -> bool:
    return any(space.configuration(number).gates() for number in range(space.initial_count))


def require_open(space: Space) -> None:
    """Raise InputError unless there is an open point at which to test an implementation."""
    require_start(space)
    if not has_gates(space):
        raise InputError(
            f"{space.program.specification.name} is closed: it has no open point for an implementation to "
            "stand at; name the instance under test with --component, for gen as well as for run"
        )
