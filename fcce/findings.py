"""The size of a graph and what is wrong in it, put into words."""

from dataclasses import asdict, dataclass
from typing import Any

from estelle.runtime.values import spell_interaction, spell_step
from estelle.space.exploration import Exploration, Graph
from estelle.space.findings import FailingStep, Findings, UnspecifiedReception
from estelle.space.search import Search
from estelle.support.stops import Cause, Stop, Stopped
from fcce.results import Result
from fcce.specification import Specification
from fcce.templating import render
from fcce.wording import counted
from generators.observable.interface import Interface

MAX_EXAMPLES = 5
MAX_TRAIL_STEPS = 1000
GONE = "gone"
SAMPLED = "inputs were sampled; --domain lists other values"


@dataclass(frozen=True)
class ExplainedStep:
    fired: str
    target: int
    changes: dict[str, str]
    """The new text of what changed."""


@dataclass(frozen=True)
class Explanation:
    """A Walk in words."""

    omitted: int
    """The steps of a very long one that come before `start`."""
    start: int
    steps: list[ExplainedStep]
    end: dict[str, str]


@dataclass(frozen=True)
class Finding:
    kind: str
    """deadlock, stall, unspecified reception, failing step or no return."""
    message: str
    line: int | None
    configuration: int | None
    trail: Explanation | None
    excerpt: str = ""


@dataclass(frozen=True)
class DeadRecord:
    name: str
    body: str
    line: int
    status: str
    """infeasible or unknown."""
    reason: str


@dataclass
class Analysis(Result):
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
    dead: list[DeadRecord]

    @property
    def dead_transitions(self) -> list[str]:
        return [transition.name for transition in self.dead]

    def data(self) -> dict[str, Any]:
        own = {name: value for name, value in asdict(self).items() if name != "stop"}
        return own | {"dead_transitions": self.dead_transitions}

    def _repr_html_(self) -> str:
        return render("analysis", analysis=self)


def graph_of(specification: Specification) -> Graph:
    """The whole graph with its edges, or as much as the limits allow."""
    graph = Search(specification.space()).run().graph()
    graph.space.watch.lift()
    return graph


def analyse(exploration: Exploration) -> Analysis:
    findings, space = Findings(exploration), exploration.space
    stopped, receptions, no_return = stop_reason(exploration), None, None
    try:
        with space.watch.interruptible():
            space.watch.poll()
            receptions, no_return = findings.unspecified_receptions, findings.no_return
    except Stopped as error:
        stopped = stopped or error.stop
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
    points, undecided = Interface(space), stopped or not findings.decides_return
    return Analysis(
        specification=space.program.specification.name,
        configurations=exploration.node_count,
        edges=exploration.edge_count,
        deadlocks=len(findings.deadlocks),
        stalled=len(findings.stalled),
        unspecified_receptions=None if receptions is None else sum(each.occurrences for each in receptions),
        cut=exploration.cut_count,
        returns_to_start=None if no_return is None and undecided else no_return is None,
        errors=failures(exploration),
        findings=examples,
        dead=[
            DeadRecord(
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
        stop=stopped,
    )


def stop_reason(exploration: Exploration) -> Stop | None:
    """Which limit ended the search, and what made the graph so large."""
    stop = exploration.stopped
    if not stop or stop.cause is Cause.BRANCHING:
        return stop
    culprits = ", ".join(f"{name} ({count:,})" for name, count in exploration.culprits())
    opening = "" if stop.limit else str(stop)
    parts = [opening, culprits and f"the most values in a sample: {culprits}"]
    return stop._replace(detail="; ".join(filter(None, parts)))


def caveats(exploration: Exploration, *, with_cut: bool = True) -> list[str]:
    """How the graph differs from that of the specification as it stands."""
    program = exploration.space.program
    settings = program.settings
    cut = exploration.cut_count
    freedom = "results hold under a free environment, which may do what the real peers never would"
    remarks = {
        f"{counted(cut, 'step was', 'steps were')} cut: results hold within {exploration.bounds}": cut
        and with_cut,
        SAMPLED: program.inputs.sampled,
        freedom: settings.components,
        "stubborn sets left out some orders of independent steps": "stubborn" in settings.reductions,
        "dead values were made undefined": "dead-values" in settings.reductions,
    }
    return [remark for remark, applies in remarks.items() if applies]


def changes(before: dict[str, str], after: dict[str, str]) -> dict[str, str]:
    changed = {name: text for name, text in after.items() if before.get(name) != text}
    gone = [name for name in before if name not in after]
    return changed | {name: GONE for name in gone if name.rpartition(".")[0] not in gone}


def trail_to(exploration: Exploration, target: int) -> Explanation:
    space = exploration.space
    walk = exploration.walk_to(target, MAX_TRAIL_STEPS)
    steps, here = [], space.configuration(walk.start)
    before = here.describe(with_large=False)
    for _, step, number in walk.arcs():
        earlier, here = here, space.configuration(number)
        after = here.describe(with_large=False)
        changed = changes(before, after) | here.large_changes(earlier)
        steps.append(ExplainedStep(spell_step(step), number, changed))
        before = after
    return Explanation(exploration.depth(walk.start), walk.start, steps, here.describe())


def _finding(exploration: Exploration, kind: str, message: str, configuration: int) -> Finding:
    return Finding(kind, message, None, int(configuration), trail_to(exploration, int(configuration)))


def _reception(exploration: Exploration, reception: UnspecifiedReception) -> Finding:
    message = f"no path takes {spell_interaction(reception.head)} from {reception.head.port}"
    return _finding(exploration, "unspecified reception", message, reception.nearest)


def failures(exploration: Exploration) -> list[Finding]:
    """The failing steps, one for each line."""
    return [_failure(exploration, failing) for failing in Findings(exploration).failing_steps]


def _failure(exploration: Exploration, failing: FailingStep) -> Finding:
    diagnostic, source, firing = failing
    who = spell_step((firing,)) if firing else "initialisation"
    trail = None if source is None else trail_to(exploration, source)
    message = f"{who} fails: {diagnostic.message}"
    return Finding("failing step", message, diagnostic.span.line, source, trail, str(diagnostic))
