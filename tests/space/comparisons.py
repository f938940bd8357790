"""Checks of the engine on one specification. Each gives False if that is too large, or has nothing to check.

`python -m tests.space.comparisons CHECK FIRST LAST [STYLE [timed]]` runs one on many more seeds.
"""

import sys
from collections import Counter
from dataclasses import replace
from random import Random
from unittest.mock import patch

import networkx as nx
import numpy as np

from estelle.analysis.dead_values import stale_cells
from estelle.model.types import Pointer
from estelle.runtime.instances import Kind
from estelle.runtime.start import Start
from estelle.space import search, sections
from estelle.space.findings import Findings
from estelle.space.kernel import encoding
from estelle.space.memo import forest
from estelle.space.search import Search
from estelle.space.space import Space
from estelle.space.termination import surely_ends
from estelle.space.timing import Timekeeper
from estelle.space.walks import Arc, Walk
from estelle.support.stops import Cause
from fcce_generators.covering.view import View
from tests.random_specs import random_spec
from tests.space import reference

_FATES = {encoding.CUT: reference.CUT, encoding.FAILED: reference.FAILED}


def contents(space, node):
    return frozenset(space.configuration(node).contents().items())


def all_steps(graph):
    """Each source, step, and target or fate."""
    edges = (graph.edge_sources, graph.edge_steps, graph.digraph.targets)
    columns = (np.concatenate(pair).tolist() for pair in zip(edges, graph.blocked, strict=True))
    return [(source, graph.space.steps[step], end) for source, step, end in zip(*columns, strict=True)]


def check_scheduling(spec, limit=150):
    run = spec.search(limit)
    graph = run.graph()
    if graph.is_partial:
        return False
    try:
        expected = reference.Reference(graph.space.program)
    except reference.TooLarge:
        return False
    nodes = [contents(graph.space, number) for number in range(graph.node_count)]
    assert set(nodes) == expected.steps.keys()
    assert set(nodes[: graph.space.initial_count]) == expected.initial
    steps = {(nodes[s], reference.label(step), _FATES.get(t) or nodes[t]) for s, step, t in all_steps(graph)}
    assert steps == {(source, *pair) for source, pairs in expected.steps.items() for pair in pairs}
    fates = Counter(end if end in _FATES.values() else "edge" for _, _, end in steps)
    for counted in (graph, run.exploration()):
        counts = counted.configuration_count, counted.edge_count, counted.cut_count
        assert counts == (len(expected.steps), fates["edge"], fates[reference.CUT])
    view = View(graph).digraph
    assert (view.node_count, len(view.targets)) == counts[:2]
    _check_findings(graph, nodes)
    return True


def _check_findings(graph, nodes):
    """Against their definitions, on the graph that was just checked."""
    findings, steps = Findings(graph), all_steps(graph)
    edges = nx.DiGraph([(source, end) for source, _, end in steps if end >= 0])
    edges.add_nodes_from(everyone := set(range(graph.node_count)))

    def reaching(goals):
        return {node for layer in nx.bfs_layers(edges.reverse(copy=False), list(goals)) for node in layer}

    def never(is_meant):
        return everyone - reaching({source for source, step, _ in steps if any(map(is_meant, step))})

    ends = {node: {end for source, _, end in steps if source == node} for node in everyone}
    still = {nodes[n] for n in (*findings.deadlocks, *findings.possible_deadlocks, *findings.stalled)}
    assert still == {nodes[n] for n in everyone if ends[n] <= {encoding.CUT}}
    assert all(ends[n] for n in (*findings.stalled, *findings.hopeless_stalls))
    masked = list(_named(graph.space, range(graph.node_count), True, keeps_heaps=True))
    initial = masked[: graph.space.initial_count]
    assert findings.no_return == min(
        everyone - reaching(n for n in everyone if masked[n] in initial), default=None
    )
    receptions = {}
    for queue in {place for each in nodes for place, _ in each if place.kind is Kind.QUEUE}:
        for node in never(lambda firing, queue=queue: queue in firing.relieved):
            if head := reference.Contents(nodes[node]).head(queue):
                receptions.setdefault(head[:2], set()).add(node)
    assert {r.head[:2]: (r.nearest, r.occurrences) for r in findings.unspecified_receptions} == {
        head: (min(where), len({nodes[n] for n in where})) for head, where in receptions.items()
    }
    cycling = [n for part in nx.strongly_connected_components(edges) for n in part if part & set(edges[n])]
    stuck = {}
    for instance in {place.owner for each in nodes for place, _ in each if place.kind is Kind.STATE}:
        busy = {state for transition in instance.body.transitions for state, _ in transition.moves()}
        ended = reaching(n for n in everyone if dict(nodes[n]).get(instance.state) not in busy)
        idle = never(lambda f, it=instance: not f.environment and it in (f.instance, *dict(f.born)))
        if where := (idle - ended) & reaching(cycling):
            stuck[instance] = not where - reaching({s for s, _, end in steps if end == encoding.CUT})
    if len({f.instance for _, step, _ in steps for f in step if not f.environment} | set(stuck)) > 1:
        assert {each.instance: each.is_bounded for each in findings.stuck_instances} == stuck


def check_hopeless_stalls(spec, limit=600):
    """With a larger bound, nothing is received after one, and the system comes to a stand again."""
    graph = spec.search(limit).graph()
    if graph.is_partial or not len(stalls := Findings(graph).hopeless_stalls):
        return False
    program = graph.space.program
    larger = program.with_settings(replace(program.settings, queue_bound=program.settings.queue_bound + 2))
    begin = [Start(graph.space.configuration(node).contents(), None) for node in stalls]
    steps = all_steps(Search(Space(larger, begin=begin)).run().graph())
    assert not any(firing.taken for _, step, _ in steps for firing in step)
    assert nx.is_directed_acyclic_graph(nx.DiGraph([(source, end) for source, _, end in steps]))
    return True


def check_times(spec, limit=400):
    """The times of random walks obey the rules, and each end of each wait is the furthest that can be had."""
    graph, random = spec.search(limit).graph(), Random(0)
    if not (graph.space.program.is_timed and graph.expanded):
        return False
    timekeeper, rules = Timekeeper(graph.space), reference.Reference(graph.space.program, searches=False)
    for _ in range(5):
        node, arcs = 0, []
        while len(arcs) < 10 and len(edges := range(*graph.digraph.offsets[node : node + 2])):
            number, node = (
                int(each[edge])
                for edge in [random.choice(edges)]
                for each in (graph.edge_steps, graph.digraph.targets)
            )
            arcs.append(Arc(number, graph.space.steps[number], node))
        walk = Walk.of(graph.space, 0, arcs)
        path = [contents(graph.space, each) for each in (0, *walk.targets.tolist())]
        runs, moments = rules.timed_runs(path, [arc.step for arc in arcs]), timekeeper.moments(walk)
        waits = np.diff([0, *(moment.time for moment in moments)]).tolist()
        states = {before for before, _, _ in runs[0]} if runs else ()
        for position, (moment, wait) in enumerate(zip(moments, waits, strict=True)):
            possible = {each for _, each, _ in runs[position]}
            least, most = moment.wait
            assert possible == set(range(least, 1 + (reference.LONGEST_WAIT if most is None else most)))
            states = {after for before, each, after in runs[position] if each == wait and before in states}
            assert states
    return True


def _named(space, numbers, masked, keeps_heaps=False):
    """Configurations in a form that two programs share. `masked` leaves out dead cells and addresses."""
    dead = {body: stale_cells(body)[None] for body in space.program.specification.bodies if masked}
    for number in numbers:
        values = dict(contents(space, number))
        for state in [place for place in values if masked and place.kind is Kind.STATE]:
            for offset in dead[state.owner.body][values[state]]:
                values.pop(state.owner.cells[offset], None)
        yield frozenset(
            (repr(place), _text(place, value))
            for place, value in values.items()
            if keeps_heaps or not (masked and (place.kind is Kind.HEAP or isinstance(place.type, Pointer)))
        )


def _text(place, value):
    if place.kind is Kind.QUEUE:
        return tuple(
            (repr(message.port), message.interaction.name, *map(_plain, message.cells)) for message in value
        )
    if place.kind is Kind.HEAP and place.type is None:
        return tuple(cells for _, cells in value)
    return _plain(value)


def _plain(value):
    return value if isinstance(value, int | float | frozenset) else repr(value)


def _kept(graph, masked):
    """What a reduction must not change."""
    findings = Findings(graph)
    return {
        "deadlocks": set(_named(graph.space, findings.deadlocks, masked)),
        "stalled": set(_named(graph.space, findings.stalled, masked)),
        "failing lines": {failing.diagnostic.span.line for failing in findings.failing_steps},
        "fired": {firing.name for step, _ in graph.first_uses() for firing in step},
        "dead": {
            (dead.transition.name, dead.remark == "it only fails") for dead in findings.dead_transitions
        },
        "stuck": {repr(each.instance) for each in findings.stuck_instances},
        "receptions": {(repr(r.head.port), r.head.interaction.name) for r in findings.unspecified_receptions},
    }


def check_reductions(spec, limit=1500):
    full = spec.search(limit).graph()
    if full.is_partial:
        return False
    kept = {masked: _kept(full, masked) for masked in (False, True)}
    for reductions in (("stubborn",), ("dead-values",), ("stubborn", "dead-values")):
        run = spec.search(limit, reductions=reductions)
        graph, masked = run.graph(), "dead-values" in reductions
        assert not graph.is_partial
        assert _kept(graph, masked) == kept[masked], reductions
        if reductions == ("dead-values",):
            ours, theirs = (set(_named(g.space, range(g.node_count), True)) for g in (graph, full))
            assert ours == theirs
        # Without its edges, a search finds the same sequences by expanding again.
        for target in range(graph.node_count)[-3:]:
            assert list(run.exploration().walk_to(target).moves()) == list(graph.walk_to(target).moves())
        assert len(graph.space.nodes) == graph.node_count
    return True


def _moves(graph, numbers):
    """For each configuration, by its number in the full graph: where each of its steps leads."""
    own = [numbers[name] for name in _named(graph.space, range(graph.node_count), False)]
    labels = {step: _label(step) for step in graph.space.steps}
    moves = {number: {} for number in own}
    for source, step, end in all_steps(graph):
        if end != encoding.CUT:
            moves[own[source]].setdefault(labels[step], set()).add(own[end] if end >= 0 else end)
    return moves


def check_stubbornness(spec, limit=600):
    """The definition: whatever else happens first, each kept edge is still there and commutes with it."""
    reduced = spec.search(limit, reductions=("stubborn",)).graph()
    if not reduced.space.omits_steps or reduced.is_partial or (full := spec.search(limit).graph()).is_partial:
        return False
    numbers = {name: n for n, name in enumerate(_named(full.space, range(full.node_count), False))}
    moves, kept = _moves(full, numbers), _moves(reduced, numbers)
    for source, steps in kept.items():
        assert steps.items() <= moves[source].items()
        _check_set(moves, source, steps)
    graph = nx.DiGraph({source: set().union(*steps.values()) for source, steps in kept.items()})
    graph.remove_nodes_from([encoding.FAILED])
    for component in nx.attracting_components(graph):
        assert any(kept[source] == moves[source] for source in component), "a step is put off for ever"
    return True


def _check_set(moves, source, kept):
    def after(sources, step):
        return {end for each in sources for end in (moves[each].get(step, [None]) if each >= 0 else [each])}

    edges = [step for step, ends in kept.items() if encoding.FAILED not in ends]
    seen, pending = {source}, [source]
    for here in pending:
        for other in moves[here].keys() - kept.keys():
            for step in edges:
                assert step in moves[here]
                ends = after(moves[here][step], other)
                assert None not in ends, (step, other)
                assert ends == after(moves[here][other], step), (step, other)
            pending += moves[here][other] - seen - {encoding.FAILED}
            seen |= moves[here][other]


def _label(step):
    choices = ([_plain(cell) for choice in f.choices for cell in choice.cells] for f in step)
    inputs = (f.input and (f.input.port, f.input.interaction.name, f.input.cells) for f in step)
    lines = (f.failure and f.failure.span.line for f in step)
    return repr(list(zip((f.name for f in step), choices, inputs, lines, strict=True)))


def _numbered(graph):
    labels = {step: _label(step) for step in graph.space.steps}
    steps = [(source, labels[step], end) for source, step, end in all_steps(graph) if source < graph.expanded]
    return list(_named(graph.space, range(graph.node_count), False)), steps


def check_fast_paths(spec, limit=300):
    """Traced trees change nothing, even in a search that stops at a limit."""
    with patch.object(forest, "_rarely_hits", lambda *_: False):
        plain = spec.search(limit).graph()
    if plain.stopped and plain.stopped.cause is not Cause.CONFIGURATIONS:
        return False
    expected = _numbered(plain)
    for leaves in (0, 2):
        with patch.object(forest, "_rarely_hits", lambda tree, *_, leaves=leaves: tree.leaves >= leaves):
            assert _numbered(spec.search(limit).graph()) == expected, "traced"
    return True


def check_recall(spec, limit=600):
    """Recalled steps are those of the trees, with small sections and with large. False if none was."""
    plain, cut = spec.search(limit).graph(), []
    if plain.stopped and plain.stopped.cause is not Cause.CONFIGURATIONS:
        return False

    def at_every_batch(self):
        if not self.space.sections:
            self.space.recall_steps(like=self.expanded)
            cut.append(self.space.sections)

    for rows_a_value in (10**6, 2):
        with (
            patch.object(search, "LARGE", 0),
            patch.object(Search, "_tend_sections", at_every_batch),
            patch("estelle.space.space._SMALLEST_BATCH", 4),
            patch("estelle.space.space._LARGEST_BATCH", 4),
            patch.object(sections, "_ROWS_A_VALUE", rows_a_value),
        ):
            assert _numbered(spec.search(limit).graph()) == _numbered(plain)
    return any(each and each.misses > 5 for each in cut)


def check_termination(spec, limit=600):
    """A graph that surely ends has no cycle. False if that is not claimed, or there is no edge."""
    graph = spec.search(limit).graph()
    if graph.is_partial or not graph.edge_count or not surely_ends(graph.space):
        return False
    assert nx.is_directed_acyclic_graph(nx.DiGraph((s, end) for s, _, end in all_steps(graph) if end >= 0))
    return True


if __name__ == "__main__":
    check, verdicts = globals()[f"check_{sys.argv[1]}"], Counter()
    for seed in range(int(sys.argv[2]), int(sys.argv[3])):
        try:
            verdicts["agree" if check(random_spec(seed, *sys.argv[4:])) else "skipped"] += 1
        except Exception as error:
            verdicts["differ"] += 1
            print(f"seed {seed}: {error!r:.200}", flush=True)
    print(dict(verdicts))
