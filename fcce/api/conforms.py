"""`conforms`: whether a protocol does only what its service allows."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

from estelle.space.walks import Walk
from estelle.support.diagnostics import InputError, OptionError
from estelle.support.stops import Stopped
from fcce.files import PathLike
from fcce.findings import Explanation, explained, value_caveats
from fcce.results import Result
from fcce.specification import Specification, require_open
from fcce.suites import Suite
from fcce_generators.mutation.conformance import Breach, Conformity, conformity
from fcce_generators.observable.actions import delay_of
from fcce_generators.observable.inclusion.contender import Contender, tester_for
from fcce_generators.observable.interface import Gate, Interface
from fcce_generators.observable.labels import SILENCE, Label
from fcce_generators.observable.replay import Replay
from fcce_generators.options import MutationOptions, Options, Unspecified
from fcce_generators.properties.verification import PropertyVerdict

_MOST = 10**8


@dataclass(repr=False)
class Conformance(Result):
    verdict: PropertyVerdict
    reason: str
    """What is wrong, the bounds within which nothing is, or why that is unknown."""
    difference: list[str]
    """What a tester would give and see, up to what the service forbids."""
    allowed: list[str]
    """In place of the last of those."""
    trail: Explanation | None = None
    example: Suite | None = None
    """The trail as a suite of the implementation."""
    walk: Walk | None = None

    def save(self, path: PathLike, format: str | None = None) -> None:
        if not self.example:
            raise InputError("there is no difference to save")
        self.example.save(path, format)

    def data(self) -> dict[str, Any]:
        plain = {name: getattr(self, name) for name in ("verdict", "reason", "difference", "allowed")}
        return plain | {"trail": self.trail and asdict(self.trail)}


def conforms(
    implementation: Specification,
    service: Specification,
    *,
    map: Mapping[str, str] | None = None,
    unspecified: Unspecified = "ignore",
) -> Conformance:
    """Points are matched by name. `map` gives the service's name for those that differ."""
    watch = implementation.watcher(implementation.limits)
    ours, theirs = (_prepared(replace(each, watcher=lambda _: watch)) for each in (service, implementation))
    options = MutationOptions(
        budget=min(watch.limits.configurations or _MOST, _MOST), unspecified=unspecified
    )
    spaces = ours.space(), theirs.space()
    for space in spaces:
        require_open(space)
    judged, played = (
        replace(
            tester_for([space.program], options, watch, judges_times=not ours.ignores_times), waits_out=True
        )
        for space in spaces
    )
    played = replace(played, gates=_matched(Interface(spaces[1]), Interface(spaces[0]), map or {}))
    names = Interface(spaces[1], played)
    judged = judged.giving(names.known_inputs())
    contenders = (
        Contender(spaces[0].program, judged, watch, options.budget),
        Contender(spaces[1].program, replace(played, inputs=judged.inputs), watch, options.budget),
    )
    try:
        with watch.interruptible():
            found, stop = conformity(*contenders), None
    except Stopped as stopped:
        found, stop = Conformity(doubt="the search was stopped"), stopped.stop
    watch.wind_up()
    if found.breach:
        result = _failed(found.breach, Interface(spaces[0], judged), names, theirs)
    else:
        verdict = PropertyVerdict.UNKNOWN if found.doubt else PropertyVerdict.HOLDS
        result = Conformance(verdict, found.doubt or ", ".join(found.bounds), [], [], stop=stop or found.stop)
    result.open_points = Interface(spaces[0]).names
    result.caveats = list(dict.fromkeys(note for space in spaces for note in value_caveats(space.program)))
    if found.breach and _hurries_a_timer(found.breach.walk):
        result.caveats = [
            *result.caveats,
            "a timer fires there before other steps, as only --timeouts any allows",
        ]
    return result


def _hurries_a_timer(walk: Walk) -> bool:
    if walk.start < 0 or walk.space.program.settings.timeouts != "any":
        return False
    replay = Replay(walk.space)
    return any(delay_of(arc.step) and not replay.is_stable(source) for source, arc in walk.moves())


def _prepared(specification: Specification) -> Specification:
    """By default timers and inputs come at any time, which is the safe side for a proof."""
    settings = specification.settings
    split_above = specification.for_tests().settings.split_above
    return specification.with_settings(reductions=settings.order_keeping_reductions, split_above=split_above)


def _matched(theirs: Interface, ours: Interface, renamed: Mapping[str, str]) -> tuple[Gate, ...]:
    """The implementation's points under the service's names."""
    try:
        pairs = {theirs.port(own): ours.port(other) for own, other in renamed.items()}
    except ValueError as error:
        raise OptionError("map", str(error)) from None
    by_name = {name.lower(): port for port in ours.gates for name in (repr(port), ours.name(port))}
    for port in theirs.gates.keys() - pairs.keys():
        if match := by_name.get(repr(port).lower()) or by_name.get(theirs.name(port).lower()):
            pairs[port] = match
    if len(set(pairs.values())) < len(pairs):
        raise OptionError("map", "two points of the implementation would be one point of the service")
    lone = [f"the implementation's {theirs.name(port)}" for port in theirs.gates if port not in pairs]
    lone += [f"the service's {ours.name(port)}" for port in ours.gates if port not in pairs.values()]
    if lone:
        raise OptionError("map", f"no point matches {' or '.join(lone)}", "pair them as in u=user")
    return tuple(
        Gate(ours.name(pairs[p]).lower(), repr(p).lower(), far.is_open) for p, far in theirs.gates.items()
    )


def _failed(breach: Breach, ours: Interface, theirs: Interface, text: Specification) -> Conformance:
    def spell(label: Label) -> str:
        return (ours if ours.message(label) else theirs).spell(label)

    walk, labels, offence, allowed = breach
    labels = [
        *(each for each in labels if each != SILENCE),
        *[SILENCE] * (offence in ("endless silence", "late")),
    ]
    difference = list(map(spell, labels))
    last = "".join(difference[-1:])
    reasons = {
        "output": f"the service does not allow {last} here",
        "endless silence": "silence for ever, where the service must answer",
        "early": f"{last} can come at a time that the service does not allow",
        "late": "no output comes within the service's delay",
    }
    failure = walk.failure
    reason = f"it fails at line {failure.span.line}: {failure.message}" if failure else reasons[offence]
    legal = walk._replace(steps=walk.steps[:-1], targets=walk.targets[:-1]) if failure else walk
    trail, example = None, None
    if walk.start >= 0:
        trail, example = (
            explained(walk),
            Suite(text, Options(), [legal._replace(id="difference")], has_targets=False),
        )
    return Conformance(
        PropertyVerdict.FAILS, reason, difference, list(map(spell, allowed)), trail, example, walk
    )
