from random import Random

import networkx
import numpy as np
import pytest

import fcce
from estelle.graph.search import breadth_first, cannot_return
from fcce.coverage import coverage_model
from fcce_generators.sequences import a_star as exact
from fcce_generators.sequences import covers, euler
from fcce_generators.sequences import min_cost_flow as flow
from fcce_generators.sequences.allowance import Allowance
from fcce_generators.sequences.goals import Goals
from tests.sequences.graphs import digraph, least_cost, nodes_of, paper_abp, random_graph
from tests.support import SPECS


def cover(graph, goals, max_length=None):
    edges = [(goal, edge) for goal, (members, _) in enumerate(goals) for edge in members]
    nodes = [(goal, node) for goal, (_, members) in enumerate(goals) for node in members]
    columns = (
        column.copy() for pairs in (edges, nodes) for column in np.array(pairs, np.int32).reshape(-1, 2).T
    )
    return covers.cover(Goals(graph, len(goals), *columns), Allowance(max_length))


def tour(graph):
    return cover(graph, [([edge], []) for edge in range(len(graph.targets))])


def within_reach(graph, goals, max_length):
    depth = breadth_first(graph.offsets, graph.targets, np.arange(graph.initial_count))[0]
    steps = ([*depth[graph.sources()[edges]] + 1, *depth[nodes]] for edges, nodes in goals)
    return {i for i, each in enumerate(steps) if each and (max_length is None or min(each) <= max_length)}


def met_by(graph, suite, goals, max_length=None):
    assert max_length is None or all(suite.lengths <= max_length)
    visited = {node for start, edges in suite for node in nodes_of(graph, start, edges)}
    taken = set(suite.edges.tolist())
    return {i for i, (edges, nodes) in enumerate(goals) if taken & {*edges} or visited & {*nodes}}


def random_goals(random, graph, count):
    def some(total):
        return random.choices(range(total), k=random.choice([0, 1, 1, 3])) if total else []

    if random.random() < 0.4:
        edges = range(len(graph.targets))
        return [([edge], []) for edge in random.sample(edges, min(count, len(edges)))]
    return [(some(len(graph.targets)), some(graph.node_count)) for _ in range(count)]


def flow_optimum(graph):
    """The least cost of taking all edges from one initial node, by NetworkX's network simplex."""
    network, end = networkx.MultiDiGraph(), graph.node_count
    supply = np.bincount(graph.targets, minlength=end) - np.diff(graph.offsets)
    supply[0] += 1
    network.add_edges_from(zip(graph.sources().tolist(), graph.targets.tolist(), strict=True), weight=1)
    network.add_edges_from(((node, end) for node in range(end)), weight=0)
    network.add_edge(end, 0, weight=1)
    networkx.set_node_attributes(network, dict(enumerate([*(-supply).tolist(), 1])), "demand")
    return networkx.network_simplex(network)[0] + len(graph.targets) + 1


def test_paper_costs():
    graph = paper_abp()
    assert (graph.node_count, len(graph.targets)) == (16, 37)
    edges, nodes = [([edge], []) for edge in range(37)], [([], [node]) for node in range(16)]
    for goals, cost in (edges, 54), (nodes, 19):
        suite, bound = cover(graph, goals)
        assert (suite.cost, suite.cost == bound, len(met_by(graph, suite, goals))) == (cost, True, len(goals))


@pytest.mark.parametrize("method", ["exact", "heuristic", "starved"])
def test_covers_against_brute_force(method, monkeypatch):
    if method == "heuristic":
        monkeypatch.setattr(exact, "MOST_GOALS", 0)
    if method == "starved":
        monkeypatch.setattr(exact, "STATE_BUDGETS", (16,))
        monkeypatch.setattr(covers, "THOROUGH_MOVES", 0)
        monkeypatch.setattr(flow, "LARGE", 0)
        monkeypatch.setattr(euler, "_BLOCK", 3)
    for seed in range(400):
        random = Random(seed)
        graph = random_graph(random, 8, 8)
        goals = random_goals(random, graph, random.randint(0, 7))
        max_length = random.choice([None, None, None, 0, 1, 2, 3, 5])
        feasible, optimum = least_cost(graph, goals, max_length)
        suite, bound = cover(graph, goals, max_length)
        assert met_by(graph, suite, goals, max_length) == feasible, seed
        assert bound <= optimum <= suite.cost, seed
        assert suite.cost == bound or method != "exact", seed


def test_tours_against_brute_force():
    for seed in range(150):
        graph = random_graph(Random(seed), 5, 4)
        goals = [([edge], []) for edge in range(len(graph.targets))]
        suite, bound = tour(graph)
        assert len(met_by(graph, suite, goals)) == len(goals)
        assert (suite.cost, suite.cost == bound) == (least_cost(graph, goals, None)[1], True), seed


def test_larger_tours_against_a_flow_solver():
    for seed in range(60):
        graph = random_graph(Random(seed), 300, 900)
        if graph.initial_count == 1:
            suite, bound = tour(graph)
            goals = [([edge], []) for edge in range(len(graph.targets))]
            assert len(met_by(graph, suite, goals)) == len(goals)
            assert (suite.cost, suite.cost == bound) == (flow_optimum(graph), True), seed


def test_hurried_tours_stay_near_the_optimum(monkeypatch):
    monkeypatch.setattr(flow, "LARGE", 0)
    for seed in range(60):
        graph = random_graph(Random(seed), 300, 900)
        if graph.initial_count == 1:
            (suite, bound), optimum = tour(graph), flow_optimum(graph)
            goals = [([edge], []) for edge in range(len(graph.targets))]
            assert len(met_by(graph, suite, goals)) == len(goals)
            assert bound <= optimum <= suite.cost <= 1.04 * optimum, seed


def test_a_hurried_tour_goes_round_a_long_ring_rather_than_start_again(monkeypatch):
    """Three edges close the ring, so it is taken three times. Heights need more than 16 bits."""
    monkeypatch.setattr(flow, "LARGE", 0)
    rows = [[node + 1] for node in range(12_000)] + [[8_000] * 3]
    suite, bound = tour(digraph(rows))
    assert (len(suite), suite.cost, bound) == (1, 1 + 12_003 + 2 * 4_000, suite.cost)


def test_larger_covers_meet_their_goals():
    for seed in range(40):
        random = Random(seed)
        graph = random_graph(random, 200, 400)
        goals = random_goals(random, graph, 150)
        max_length = random.choice([None, 6, 20])
        suite, bound = cover(graph, goals, max_length)
        assert met_by(graph, suite, goals, max_length) == within_reach(graph, goals, max_length)
        assert bound <= suite.cost


def test_goals_out_of_reach_are_left_out():
    suite, _ = cover(digraph([[1], [2], [3], []]), [([2], []), ([1], [])], max_length=2)
    assert suite.edges.tolist() == [0, 1]


def test_a_long_line_needs_no_recursion():
    suite, bound = tour(digraph([[node + 1] for node in range(100_000)] + [[]]))
    assert (suite.cost, suite.cost == bound) == (100_001, True)


def test_cannot_return():
    assert cannot_return(digraph([[2, 3], [], [1], [4], [3]], 2)).tolist() == [3, 4]
    assert cannot_return(paper_abp()).tolist() == []


def test_a_timed_tour_costs_at_least_that_of_its_configurations():
    specification = fcce.load(SPECS / "inres.stl").for_tests()
    graph = coverage_model(specification, "all-transitions", fcce.Options()).graph
    header = fcce.generate(specification).header
    assert header.lower_bound == flow_optimum(graph.configurations.digraph) < header.cost


def test_a_large_tour_takes_every_edge_and_costs_little_more_than_the_least(monkeypatch):
    specification = fcce.load(SPECS / "abp.stl", queue_bound=1)
    least = fcce.generate(specification).header
    monkeypatch.setattr(covers, "THOROUGH_MOVES", 0)
    monkeypatch.setattr(flow, "LARGE", 0)
    monkeypatch.setattr(euler, "_BLOCK", 50)
    suite = fcce.generate(specification)
    assert fcce.score(specification, suite).criteria[0].missed == 0
    assert least.optimal
    assert suite.header.lower_bound <= least.cost <= suite.header.cost <= 1.015 * least.cost
