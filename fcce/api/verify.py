"""`verify`: whether the properties hold, with a counterexample for each that does not."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any, Unpack

from estelle.space.findings import Findings
from estelle.space.walks import Walk
from fcce.files import PathLike
from fcce.findings import Explanation, Finding, caveats, explained, failures, standstills, stop_reason
from fcce.formats.suite import SequenceRecord
from fcce.keywords import SwarmKeywords
from fcce.results import Result
from fcce.specification import PropertySources, Specification, require_start
from fcce.suites import Suite
from fcce_generators.observable.interface import Interface
from fcce_generators.options import Options, SwarmOptions
from fcce_generators.properties.claims import Claim, Example, sought_predicate
from fcce_generators.properties.verification import PropertyVerdict, Verifier
lazy from fcce.swarm import Swarm


@dataclass(frozen=True)
class PropertyResult:
    name: str
    kind: str
    """require or cover."""
    text: str
    verdict: PropertyVerdict
    reason: str
    """The bounds within which the verdict holds, or why it is unknown."""
    vacuous: list[str]
    """The premises that never occur."""
    trail: Explanation | None = None
    """A counterexample, the run that meets a `cover`, or the way to what left it unknown."""
    cycle: int | None = None
    """If the trail's last steps repeat for ever, how many come before those."""
    stops: bool = False
    """Nothing more happens after the trail."""

    @property
    def ending(self) -> str:
        if self.cycle is not None:
            return f"the steps from {self.cycle + 1:,} on repeat for ever"
        return "then nothing has to fire, and the run stops" if self.stops else ""


@dataclass(eq=False, repr=False)
class Examples(Suite):
    """A sequence for each property that has a trail, under that property's name."""

    cycles: dict[str, int | None] = field(default_factory=dict)

    def _head(self, walk: Walk) -> SequenceRecord:
        return super()._head(walk).model_copy(update={"cycle": self.cycles[walk.id]})


@dataclass(repr=False)
class Verification(Result):
    specification: str
    configurations: int
    properties: list[PropertyResult]
    errors: list[Finding]
    """Failing steps, such as a false `assert`."""
    deadlocks: list[Finding]
    """The nearest few. They are looked for if there is a `final` line, or nothing else to verify."""
    examples: Examples

    @property
    def verdicts(self) -> dict[str, PropertyVerdict]:
        return {each.name: each.verdict for each in self.properties}

    @property
    def has_fault(self) -> bool:
        return bool(self.errors or self.deadlocks or PropertyVerdict.FAILS in self.verdicts.values())

    def save(self, path: PathLike, format: str | None = None) -> None:
        """The trails as a suite."""
        self.examples.save(path, format)

    def data(self) -> dict[str, Any]:
        lists = {
            name: list(map(asdict, getattr(self, name))) for name in ("properties", "errors", "deadlocks")
        }
        return {"specification": self.specification, "configurations": self.configurations, **lists}


def verify(
    specification: Specification, properties: PropertySources = (), **options: Unpack[SwarmKeywords]
) -> Verification:
    """Decide these properties, and those that the specification was loaded with."""
    specification, notes = specification.with_properties(properties), []
    stated, reductions = specification.properties, specification.settings.order_keeping_reductions
    asked = [each for each in stated if each.kind in ("require", "cover")]
    if reductions != specification.settings.reductions and not all(map(sought_predicate, asked)):
        specification = specification.with_settings(reductions=reductions)
        notes.append("stubborn sets are not used, as they keep only invariants")
    if (chosen := SwarmOptions.of(options)).swarm:
        swarm = Swarm(specification, list(stated), chosen)
        verifier = Verifier(space := swarm.space, swarm.excursion)
        verifier.stopped = swarm.excursion.stopped
    else:
        space = specification.space(properties=stated)
        if not space.failed_starts:
            require_start(space)
        verifier = Verifier(space)
    exploration = verifier.exploration
    results = [_result(verifier, claim) for claim in verifier.claims]
    findings = Findings(exploration)
    judges_stops = not asked or any(each.kind == "final" for each in stated)
    if len(findings.deadlocks) and not judges_stops:
        notes.append("there are deadlocks, which count only if a `final` line says where it is right to stop")
    if exploration.is_partial and not verifier.stopped:
        notes.append("the search ended once every property was decided")
    stop = verifier.stopped and (stop_reason(exploration) or verifier.stopped)
    limits: dict[str, Any] = {
        "open_points": Interface(space).names,
        "caveats": [*caveats(exploration, with_cut=not asked), *notes],
        "stop": stop,
    }
    shown = {claim.property.name: example for claim in verifier.claims if (example := _shown(claim))}
    walks = [example.walk._replace(id=name) for name, example in shown.items()]
    cycles = {name: example.cycle for name, example in shown.items()}
    return Verification(
        specification.name,
        exploration.configuration_count,
        results,
        failures(exploration),
        [each for each in standstills(findings) if each.is_fault] if judges_stops else [],
        Examples(
            replace(specification, properties=()),
            Options(),
            walks,
            has_targets=not chosen.swarm,
            cycles=cycles,
            **limits,
        ),
        **limits,
    )


def _shown(claim: Claim) -> Example | None:
    return claim.example or claim.doubtful


def _result(verifier: Verifier, claim: Claim) -> PropertyResult:
    stated, (verdict, reason) = claim.property, verifier.verdict(claim)
    is_proved = verdict is PropertyVerdict.HOLDS and not claim.example
    vacuous = [premise.span.phrase for premise in claim.idle_premises()] if is_proved else []
    result = PropertyResult(stated.name, stated.kind, stated.span.phrase, verdict, reason, vacuous)
    if not (example := _shown(claim)):
        return result
    return replace(result, trail=explained(example.walk), cycle=example.cycle, stops=example.stops)
