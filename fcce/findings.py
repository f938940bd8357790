"""`explore`: the size of a graph, and what is wrong in it."""

from dataclasses import asdict, dataclass, field
from typing import Any

from estelle.runtime.values import spell_interaction, spell_step
from estelle.space.exploration import Exploration, Graph
from estelle.space.findings import FailingStep, Findings, UnspecifiedReception
from estelle.space.search import Search
from estelle.support.settings import Stopped
from fcce.formats import JSON_VERSION
from fcce.specification import Specification
from fcce.wording import counted
from generators.observable.interface import Points

MAX_EXAMPLES = 5
MAX_TRAIL_STEPS = 1000
GONE = "gone"


@dataclass(frozen=True)
class TrailStep:
    fired: str
    target: int
    changes: dict[str, str]
    """The new text of what changed."""


@dataclass(frozen=True)
class Trail:
    """A shortest sequence to a configuration."""

    omitted: int
    """The steps of a very long one that come before `start`."""
    start: int
    steps: list[TrailStep]
    end: dict[str, str]


@dataclass(frozen=True)
class Finding:
    kind: str
    """deadlock, stall, unspecified reception, failing step or no return."""
    message: str
    line: int | None
    configuration: int | None
    trail: Trail | None
    excerpt: str = ""


@dataclass(frozen=True)
class DeadTransition:
    name: str
    body: str
    line: int
    status: str
    """infeasible or unknown."""
    reason: str


@dataclass(frozen=True)
class Analysis:
    specification: str
    configurations: int
    edges: int
    deadlocks: int
    stalled: int
    unspecified_receptions: int | None
    """Pairs of a configuration and a queue. None if that was not decided."""
    cut: int
    returns_to_start: bool | None
    errors: list[Finding]
    findings: list[Finding]
    """The nearest few of each other kind."""
    dead: list[DeadTransition]
    open_points: list[str]
    caveats: list[str]
    stopped: str | None
    source: Specification = field(repr=False, compare=False)

    @property
    def partial(self) -> bool:
        return self.stopped is not None

    @property
    def dead_transitions(self) -> list[str]:
        return [transition.name for transition in self.dead]

    def to_json(self) -> dict[str, Any]:
        plain = {name: value for name, value in vars(self).items() if name != "source"}
        lists = {name: list(map(asdict, plain[name])) for name in ("errors", "findings", "dead")}
        derived = {"dead_transitions": self.dead_transitions, "partial": self.partial}
        return {"version": JSON_VERSION, **plain, **lists, **derived}

    def _repr_html_(self) -> str:
        from fcce.render.page.notebook import analysis_html

        return analysis_html(self)


def explore(specification: Specification) -> Analysis:
    """Search the whole graph, without keeping its edges."""
    return analyse(specification, Search(specification.space(), keep_edges=False).run().exploration())


def graph_of(specification: Specification) -> Graph:
    """The whole graph with its edges, or as much as the limits allow."""
    graph = Search(specification.space()).run().graph()
    graph.space.watch.lift()
    return graph


def analyse(specification: Specification, exploration: Exploration) -> Analysis:
    findings, space = Findings(exploration), exploration.space
    stopped, receptions, no_return = stop_reason(exploration), None, None
    try:
        with space.watch.interruptible():
            space.watch.poll()
            receptions, no_return = findings.unspecified_receptions, findings.no_return
    except Stopped as stop:
        stopped = stopped or str(stop)
    space.watch.lift()
    examples = [
        *(
            _finding(exploration, "deadlock", "nothing can fire", n)
            for n in findings.deadlocks[:MAX_EXAMPLES]
        ),
        *(_finding(exploration, "stall", "every step is cut by a bound", n) for n in findings.stalled[:1]),
        *(_reception(exploration, reception) for reception in (receptions or [])[:MAX_EXAMPLES]),
    ]
    if no_return is not None:
        examples.append(_finding(exploration, "no return", "no path leads back to the start", no_return))
    points, undecided = Points(space), stopped or not findings.decides_return
    return Analysis(
        specification=specification.name,
        configurations=exploration.configuration_count,
        edges=exploration.edge_count,
        deadlocks=len(findings.deadlocks),
        stalled=len(findings.stalled),
        unspecified_receptions=None if receptions is None else sum(each.occurrences for each in receptions),
        cut=exploration.cut_count,
        returns_to_start=None if no_return is None and undecided else no_return is None,
        errors=[failure(exploration, failing) for failing in findings.failing_steps],
        findings=examples,
        dead=[
            DeadTransition(
                transition.name,
                transition.body.name,
                transition.span.line,
                "unknown" if doubts else "infeasible",
                remark or ("not reached " + ", ".join(doubts) if doubts else "it can never fire"),
            )
            for transition, doubts, remark in findings.dead_transitions
        ],
        open_points=[repr(gate) for gate, far in points.gates.items() if far.is_open],
        caveats=caveats(exploration),
        stopped=stopped,
        source=specification,
    )


def stop_reason(exploration: Exploration) -> str | None:
    """Which limit ended the search, and what made the graph so large."""
    if not exploration.stopped or exploration.stopped.startswith("--max-branching"):
        return exploration.stopped
    culprits = ", ".join(f"{name} ({count:,})" for name, count in exploration.culprits())
    return exploration.stopped + (culprits and f"; the most values in a sample: {culprits}")


def caveats(exploration: Exploration, *, with_cut: bool = True) -> list[str]:
    """How the graph differs from that of the specification as it stands."""
    program = exploration.space.program
    settings = program.settings
    cut = exploration.cut_count
    freedom = "results hold under a free environment, which may do what the real peers never would"
    remarks = {
        f"{counted(cut, 'step was', 'steps were')} cut: results hold within {exploration.bounds}": cut
        and with_cut,
        "inputs were sampled; --domain lists other values": program.inputs.sampled,
        freedom: settings.components,
        "stubborn sets left out some orders of independent steps": "stubborn" in settings.reductions,
        "dead values were made undefined": "dead-values" in settings.reductions,
    }
    return [remark for remark, applies in remarks.items() if applies]


def changes(before: dict[str, str], after: dict[str, str]) -> dict[str, str]:
    changed = {name: text for name, text in after.items() if before.get(name) != text}
    gone = [name for name in before if name not in after]
    return changed | {name: GONE for name in gone if name.rpartition(".")[0] not in gone}


def trail_to(exploration: Exploration, target: int) -> Trail:
    space = exploration.space
    start, moves = exploration.path_to(target, MAX_TRAIL_STEPS)
    steps, here = [], space.configuration(start)
    before = here.describe(with_large=False)
    for step, number in moves:
        earlier, here = here, space.configuration(number)
        after = here.describe(with_large=False)
        changed = changes(before, after) | here.large_changes(earlier)
        steps.append(TrailStep(spell_step(step), number, changed))
        before = after
    return Trail(exploration.depth(start), start, steps, here.describe())


def _finding(exploration: Exploration, kind: str, message: str, configuration: int) -> Finding:
    return Finding(kind, message, None, int(configuration), trail_to(exploration, int(configuration)))


def _reception(exploration: Exploration, reception: UnspecifiedReception) -> Finding:
    message = f"no path takes {spell_interaction(reception.head)} from {reception.head.port}"
    return _finding(exploration, "unspecified reception", message, reception.nearest)


def failure(exploration: Exploration, failing: FailingStep) -> Finding:
    diagnostic, source, firing = failing
    who = spell_step((firing,)) if firing else "initialisation"
    trail = None if source is None else trail_to(exploration, source)
    message = f"{who} fails: {diagnostic.message}"
    return Finding("failing step", message, diagnostic.span.line, source, trail, str(diagnostic))
