"""The size of a graph and what is wrong in it, put into words."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from itertools import islice
from typing import Any

from estelle.runtime.program import Program
from estelle.runtime.values import spell_interaction, spell_step
from estelle.space.exploration import Exploration, Graph
from estelle.space.findings import DeadTransition, FailingStep, Findings, UnspecifiedReception
from estelle.space.prospects import Stuck
from estelle.space.search import Search
from estelle.space.space import NodeId, Space
from estelle.space.stalls import full_queues
from estelle.space.walks import Walk
from estelle.support.stops import Cause, Stop, Stopped
from fcce.formats.timing import Timings
from fcce.results import Result
from fcce.wording import counted, flag_of, listed
from fcce_generators.observable.interface import Interface
lazy from fcce.templating import render

MAX_EXAMPLES = 5
MAX_TRAIL_STEPS = 1000
GONE = "gone"


@dataclass(frozen=True)
class ExplainedStep:
    fired: str
    target: int
    changes: dict[str, str]
    """The new text of what changed."""
    timing: str = ""
    """Its wait, or that it was selected earlier."""
    lines: tuple[int, ...] = ()
    """Of the transitions that fired."""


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
    """deadlock, stuck instance, stall, unspecified reception, failing step or no return.

    The first two have `possible` before them where they are not proved.
    """
    message: str
    line: int | None
    configuration: int | None
    trail: Explanation | None
    excerpt: str = ""

    @property
    def is_fault(self) -> bool:
        return self.kind in ("deadlock", "stuck instance", "failing step")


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
    possible_deadlocks: int
    stuck_instances: list[str] | None
    """Those that are proved to be. None if that was not decided."""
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


def graph_of(space: Space) -> Graph:
    """The whole graph with its edges, or as much as the limits allow."""
    graph = Search(space).run().graph()
    graph.space.watch.wind_up()
    return graph


def analyse(exploration: Exploration) -> Analysis:
    findings, space = Findings(exploration), exploration.space
    stopped, receptions, no_return, stuck = stop_reason(exploration), None, None, None
    try:
        with space.watch.interruptible():
            space.watch.poll()
            receptions, no_return = findings.unspecified_receptions, findings.no_return
            stuck = findings.stuck_instances
    except Stopped as error:
        stopped = stopped or error.stop
    space.watch.wind_up()
    examples = [
        *standstills(findings),
        *(_stuck(exploration, each) for each in (stuck or [])[:MAX_EXAMPLES]),
        *(_reception(exploration, reception) for reception in (receptions or [])[:MAX_EXAMPLES]),
    ]
    if no_return is not None:
        examples.append(_finding(exploration, "no return", "no path leads back to the start", no_return))
    points, undecided = Interface(space), stopped or not findings.decides_return
    return Analysis(
        specification=space.program.specification.name,
        configurations=exploration.configuration_count,
        edges=exploration.edge_count,
        deadlocks=len(findings.deadlocks),
        possible_deadlocks=len(findings.possible_deadlocks),
        stuck_instances=None
        if stuck is None
        else [s.instance.name for s in stuck if not _doubts(exploration, s)],
        stalled=len(findings.stalled),
        unspecified_receptions=None if receptions is None else sum(each.occurrences for each in receptions),
        cut=exploration.cut_count,
        returns_to_start=None if no_return is None and undecided else no_return is None,
        errors=failures(exploration),
        findings=examples,
        dead=[_dead(exploration, each) for each in findings.dead_transitions],
        open_points=[repr(gate) for gate, far in points.gates.items() if far.is_open],
        caveats=caveats(exploration),
        stop=stopped,
    )


def _dead(exploration: Exploration, dead: DeadTransition) -> DeadRecord:
    transition, doubts, remark = dead
    reason = remark or ("not reached " + ", ".join(doubts) if doubts else "it can never fire")
    reason = " ".join([reason, *([] if doubts else exploration.conditions())])
    status = "unknown" if doubts else "infeasible"
    return DeadRecord(transition.name, transition.body.name, transition.span.line, status, reason)


def standstills(findings: Findings) -> Iterator[Finding]:
    exploration = findings.exploration
    for node in findings.deadlocks[:MAX_EXAMPLES].tolist():
        message = "nothing can fire"
        if node in findings.hopeless_stalls:
            message = f"{_blockage(exploration, node, 'will never take')}, so no larger bound could help"
        yield _finding(exploration, "deadlock", message, node)
    for node in findings.possible_deadlocks[:MAX_EXAMPLES].tolist():
        yield _finding(
            exploration, "possible deadlock", "nothing can fire with the values that were tried", node
        )
    for node in findings.stalled[:1].tolist():
        yield _finding(
            exploration, "stall", f"every step is cut: {_blockage(exploration, node, 'is not taking')}", node
        )


def _blockage(exploration: Exploration, node: NodeId, refusal: str) -> str:
    space = exploration.space
    told = [f"{queue} is full, and {queue.owner} {refusal} from it" for queue in full_queues(space, node)]
    return (
        "; ".join(told) or f"it would pass {flag_of('max_instances')} {space.program.settings.max_instances}"
    )


def _doubts(exploration: Exploration, stuck: Stuck) -> list[str]:
    """Why it might move after all. Reductions keep this finding, and a free environment can only help."""
    bounds = [f"with {exploration.bounds}"] if stuck.is_bounded else []
    return [*bounds, *exploration.space.program.assumptions(), *exploration.restrictions()]


def _stuck(exploration: Exploration, stuck: Stuck) -> Finding:
    instance, doubts = stuck.instance, _doubts(exploration, stuck)
    states, state = instance.body.states, exploration.space.configuration(stuck.nearest).read(instance.state)
    message = f"{instance} waits for ever{f' in state {states[state]}' if states else ''} while others run on"
    message = ", ".join([message, *doubts, *exploration.conditions()])
    return _finding(
        exploration, "possible stuck instance" if doubts else "stuck instance", message, stuck.nearest
    )


def stop_reason(exploration: Exploration) -> Stop | None:
    """Which limit ended the search, and what made the graph so large."""
    stop = exploration.stopped
    if not stop or stop.cause in (Cause.BRANCHING, Cause.SWARM):
        return stop
    culprits = ", ".join(f"{name} ({count:,})" for name, count in exploration.culprits())
    opening = "" if stop.limit else str(stop)
    parts = [opening, culprits and f"the most values in a sample: {culprits}"]
    return stop._replace(detail="; ".join(filter(None, parts)))


def caveats(exploration: Exploration, *, with_cut: bool = True) -> list[str]:
    """How the graph differs from that of the specification as it stands."""
    program = exploration.space.program
    settings, notes = program.settings, []
    if with_cut and exploration.is_cut:
        cut = counted(exploration.cut_count, "step was", "steps were")
        notes.append(f"{cut} cut: results hold within {exploration.bounds}")
    for kind in program.examined_types:
        notes.append(
            f"{kind.name} has one value, though the text could tell several apart; --type gives more"
        )
    for loop in program.ordered_loops:
        notes.append(f"the `all` of line {loop.span.line} ascends; its order is open, and may matter")
    freedom = "results hold under a free environment, which may do what the real peers never would"
    holds_inputs_back = settings.inputs == "rest" and exploration.is_ever_busy
    remarks = {
        **dict.fromkeys(value_caveats(program), True),
        "timeouts are exact: results hold if steps take no time": program.is_timed,
        "inputs come only at rest; --timeouts any --inputs any gives the whole graph": holds_inputs_back,
        freedom: settings.components,
        "stubborn sets left out some orders of independent steps": "stubborn" in settings.reductions,
        "dead values were made undefined": "dead-values" in settings.reductions,
    }
    return notes + [remark for remark, applies in remarks.items() if applies]


def value_caveats(program: Program) -> list[str]:
    """Where the values that were tried may not stand for all."""
    inputs = program.inputs
    unsolved, kept = (
        listed(sorted({each.name for each in some}), 3) for some in (inputs.unsolved, inputs.kept)
    )
    notes = {
        f"the values of {unsolved} were sampled; --domain lists others": unsolved,
        f"values of {kept} outlive their step, and only some were tried": kept,
    }
    return [note for note, applies in notes.items() if applies]


def changes(before: dict[str, str], after: dict[str, str]) -> dict[str, str]:
    changed = {name: text for name, text in after.items() if before.get(name) != text}
    gone = [name for name in before if name not in after]
    return changed | {name: GONE for name in gone if name.rpartition(".")[0] not in gone}


def trail_to(exploration: Exploration, target: NodeId) -> Explanation:
    # A wait depends on all that came before it.
    walk = exploration.walk_to(target, None if exploration.space.program.is_timed else MAX_TRAIL_STEPS)
    return explained(walk, exploration.depth(walk.start))


def explained(walk: Walk, earlier_steps: int = 0) -> Explanation:
    space, remarks, first = walk.space, Timings().remarks(walk), max(0, len(walk.steps) - MAX_TRAIL_STEPS)
    start = int(walk.targets[first - 1]) if first else walk.start
    steps, here = [], space.configuration(start)
    before = here.describe(with_large=False)
    for position, (_, step, node) in islice(enumerate(walk.arcs()), first, None):
        earlier, here = here, here if node < 0 else space.configuration(node)
        after = here.describe(with_large=False)
        changed = changes(before, after) | here.large_changes(earlier)
        remark, lines = remarks.get(position, ""), tuple(firing.transition.span.line for firing in step)
        steps.append(ExplainedStep(spell_step(step), space.number(node), changed, remark, lines))
        before = after
    return Explanation(earlier_steps + first, space.number(start), steps, here.describe())


def _finding(exploration: Exploration, kind: str, message: str, node: NodeId) -> Finding:
    return Finding(kind, message, None, exploration.space.number(node), trail_to(exploration, node))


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
    return Finding(
        "failing step",
        message,
        diagnostic.span.line,
        source and exploration.space.number(source),
        trail,
        str(diagnostic),
    )
