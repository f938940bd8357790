"""Checks of the engine on one specification. Each gives False if that is too large, or has nothing to check.

`python -m tests.space.comparisons CHECK FIRST LAST` runs one on many more seeds than the tests do.
"""

import sys
from collections import Counter
from unittest.mock import patch

import networkx as nx
import numpy as np

from estelle.analysis.dead_values import stale_cells
from estelle.model.types import Pointer
from estelle.runtime.instances import Kind
from estelle.space import search
from estelle.space.findings import Findings
from estelle.space.kernel import encoding
from estelle.space.memo import forest
from estelle.support.stops import Cause
from tests.random_specs import random_spec
from tests.space import reference

_FATES = {encoding.CUT: reference.CUT, encoding.FAILED: reference.FAILED}


def contents(space, number):
    configuration = space.configuration(number)
    places = {*space.layout.baseline, *space.layout.slots}
    return reference.Contents({place: configuration.read(place) for place in places}).frozen()


def all_steps(graph):
    """Each source, step, and target or fate."""
    edges = (graph.edge_sources, graph.edge_steps, graph.digraph.targets)
    columns = (np.concatenate(pair).tolist() for pair in zip(edges, graph.blocked, strict=True))
    return [(source, graph.space.steps[step], end) for source, step, end in zip(*columns, strict=True)]


def check_scheduling(spec, limit=150):
    graph = spec.search(limit).graph()
    if graph.is_partial:
        return False
    space, findings = graph.space, Findings(graph)
    expected = reference.Reference(space.program)
    nodes = [contents(space, number) for number in range(graph.node_count)]
    assert Counter(nodes) == Counter(expected.steps.keys())
    assert set(nodes[: space.initial_count]) == expected.initial
    steps = Counter(
        (nodes[s], reference.label(step), _FATES.get(t) or nodes[t]) for s, step, t in all_steps(graph)
    )
    assert steps == Counter(
        {
            (source, reference.label(step), end)
            for source, pairs in expected.steps.items()
            for step, end in pairs
        }
    )
    ends = {source: {end for _, end in pairs} for source, pairs in expected.steps.items()}
    assert graph.cut_count == sum(end == reference.CUT for _, _, end in steps)
    assert {nodes[n] for n in findings.deadlocks} == {node for node in nodes if not ends[node]}
    assert {nodes[n] for n in findings.stalled} == {node for node in nodes if ends[node] == {reference.CUT}}
    assert findings.no_return == min(map(nodes.index, expected.without_return()), default=None)
    assert {r.head[:2]: (r.nearest, r.occurrences) for r in findings.unspecified_receptions} == {
        head: (min(map(nodes.index, where)), len(where))
        for head, where in expected.unspecified_receptions().items()
    }
    return True


def _named(space, numbers, masked):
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
            if not (masked and (place.kind is Kind.HEAP or isinstance(place.type, Pointer)))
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
    """Traced trees and the second thread change nothing, even in a search that stops at a limit."""
    with patch.object(forest, "_rarely_hits", lambda *_: False):
        plain = spec.search(limit).graph()
    if plain.stopped and plain.stopped.cause is not Cause.CONFIGURATIONS:
        return False
    expected = _numbered(plain)
    for leaves in (0, 2):
        with patch.object(forest, "_rarely_hits", lambda tree, *_, leaves=leaves: tree.leaves >= leaves):
            assert _numbered(spec.search(limit).graph()) == expected, "traced"
    with patch.object(search, "WIDE_FRONTIER", 1):
        assert _numbered(spec.search(limit).graph()) == expected, "two threads"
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
