"""What is credited where many paths fit, against plain searches of the whole graph."""

from dataclasses import asdict
from random import Random

import numpy as np
import pytest

import fcce
from estelle.runtime.values import spell_interaction
from fcce.coverage import coverage_model
from fcce.traces.scoring import Scoring
from fcce_generators.observable.interface import Interface
from fcce_generators.sequences.arrays import Sequences
from tests.random_specs import STYLES, random_spec
from tests.support import CASES, SPECS, from_text

CRITERIA = ["all-configurations", "all-transitions", "all-declared-transitions", "all-states"]


def whole_graphs(style, seeds):
    """Specifications whose graph has every step that replay can take."""
    for seed in seeds:
        text, settings = random_spec(seed, style)
        specification = from_text(text, limits=fcce.Limits(300, 500), **asdict(settings))
        graph = coverage_model(specification, "all-transitions", fcce.Options()).graph
        if graph.edge_count and not (
            graph.is_partial or graph.cut_count or graph.space.program.inputs.partial
        ):
            yield specification


def leaving(graph, node):
    return range(graph.digraph.offsets[node], graph.digraph.offsets[node + 1])


def random_edges(graph, random, length):
    node, edges = random.randrange(graph.digraph.initial_count), []
    while len(edges) < length and leaving(graph, node):
        edges.append(random.choice(leaving(graph, node)))
        node = graph.digraph.targets[edges[-1]]
    return edges


def check_names(specification, criteria, random):
    model = coverage_model(specification, criteria, fcce.Options())
    graph, scoring = model.graph, Scoring(specification, model)
    names = [" + ".join(f.name for f in graph.space.steps[step]) for step in graph.edge_steps]
    for _ in range(6):
        trace = [names[edge] for edge in random_edges(graph, random, 5)]
        trace += [random.choice(names)] * (not trace or random.random() < 0.3)
        paths = [(start, start, []) for start in range(graph.digraph.initial_count)]
        for name in trace:
            paths = [
                (start, graph.digraph.targets[edge], [*edges, edge])
                for start, node, edges in paths
                for edge in leaving(graph, node)
                if names[edge] == name
            ]
        if len(paths) > 2000:
            continue
        result = scoring.score([fcce.read_traces(fcce.Source("names", ", ".join(trace)))])
        assert bool(result.impossible) == (not paths)
        for subject, covered in zip(model.subjects, result.covered(), strict=True):
            met = [subject.problem.met_by(Sequences.of([(start, edges)])) for start, _, edges in paths]
            assert covered.tolist() == (np.all(met, axis=0) if met else covered & False).tolist()


@pytest.mark.parametrize("style", [style for style in STYLES if style != "arithmetic"])
def test_names_are_credited_with_what_all_their_paths_cover(style):
    specifications = list(whole_graphs(style, range(12)))
    assert specifications
    for specification in specifications:
        check_names(specification, CRITERIA, Random(1))


@pytest.mark.parametrize("name", ["any_forone", "write_order", "initial_alternatives", "open_points"])
def test_so_are_paths(name):
    check_names(fcce.load(CASES / f"{name}.stl"), ["all-loop-free-paths", "all-simple-paths"], Random(2))


def fits(graph, shows, log, avoided):
    """Whether some path without that edge shows the log, or the log and the rest of its last step."""
    seen = {(node, 0) for node in range(graph.digraph.initial_count)}
    queue = list(seen)
    for node, position in queue:
        if position >= len(log):
            return True
        for edge in leaving(graph, node):
            shown = shows[edge][: len(log) - position]
            after = (graph.digraph.targets[edge], position + len(shown))
            if edge != avoided and shown == log[position : after[1]] and after not in seen:
                seen.add(after)
                queue.append(after)
    return False


def check_logs(specification, random):
    model = coverage_model(specification, "all-transitions", fcce.Options())
    graph, scoring = model.graph, Scoring(specification, model)
    points, steps = Interface(graph.space), [graph.space.steps[step] for step in graph.edge_steps]
    shows = [
        [
            f"{mark}{points.name(message.port)}.{spell_interaction(message)}"
            for mark, side in (("?", points.inputs), ("!", points.outputs))
            for message in side(step)
        ]
        for step in steps
    ]
    lines = [line for shown in shows for line in shown]
    if not lines or any(len(step) > 1 for step in steps) or any("(?" in line for line in lines):
        return 0
    for _ in range(5):
        edges = random_edges(graph, random, 8)
        log = [line for edge in edges for line in shows[edge]]
        log += [random.choice(lines)] * (not log or random.random() < 0.3)
        result, is_legal = (
            scoring.score([fcce.read_traces(fcce.Source("log", "\n".join(log)))]),
            fits(graph, shows, log, None),
        )
        assert not result.stopped
        assert bool(result.impossible) != is_legal
        needed = [edge for edge in range(len(steps)) if is_legal and not fits(graph, shows, log, edge)]
        assert result.covered()[0].nonzero()[0].tolist() == needed
    return 1


def test_a_log_is_credited_with_the_edges_that_no_explanation_avoids():
    specifications = [each for style in ("flat", "nested", "data") for each in whole_graphs(style, range(25))]
    specifications.append(fcce.load(SPECS / "abp.stl", components=("ab[1]",)))
    assert sum(check_logs(specification, Random(3)) for specification in specifications) >= 8
