from collections import Counter
from itertools import permutations
from random import Random

import pytest

from fcce_generators.criteria.paths import CRITERIA, path_rule
from fcce_generators.sequences import paths
from fcce_generators.sequences.aho_corasick import PathMatcher
from fcce_generators.sequences.allowance import Allowance
from fcce_generators.sequences.arrays import Sequences
from fcce_generators.sequences.paths import Extent, count_paths, enumerate_paths
from fcce_generators.sequences.superstring import cover_paths
from tests.sequences.graphs import digraph, leaving, nodes_of, paper_abp, random_graph

NAMES = [criterion.name for criterion in CRITERIA]


def listed(sequences):
    return [(start, edges.tolist()) for start, edges in sequences]


def is_allowed(criterion, nodes, k, max_length):
    counts = sorted(Counter(nodes).values(), reverse=True)
    before = nodes[:-1]
    return {
        "all-loop-free-paths": counts[0] == 1,
        "all-simple-paths": counts[0] == 1 or (len({*before}) == len(before) and nodes[0] == nodes[-1]),
        "all-paths-with-one-loop": counts[0] <= 2 and counts.count(2) <= 1,
        "all-paths-k-c0": counts[0] <= k and before.count(nodes[0]) < k,
        "all-paths-k-configurations": counts[0] <= k,
        "all-paths": len(before) <= max_length,
    }[criterion]


def by_definition(graph, criterion, k, max_length):
    def extend(nodes, edges):
        longer = [([*nodes, graph.targets[edge]], [*edges, edge]) for edge in leaving(graph, nodes[-1])]
        longer = [path for path in longer if is_allowed(criterion, path[0], k, max_length)]
        if nodes.count(nodes[0]) == k if criterion == "all-paths-k-c0" else not longer:
            yield nodes[0], edges
        for path in longer:
            yield from extend(*path)

    return [path for start in range(graph.initial_count) for path in extend([start], [])]


def random_walks(random, graph, count, longest):
    walks = []
    for _ in range(count):
        node = start = random.randrange(graph.initial_count)
        edges = []
        for _ in range(random.randint(0, longest)):
            if leaving(graph, node):
                edges.append(random.choice(leaving(graph, node)))
                node = graph.targets[edges[-1]]
        walks.append((start, edges))
    return walks


def runs_through(graph, sequence, path):
    edges = sequence[1]
    visits = enumerate(nodes_of(graph, *sequence))
    return any(node == path[0] and edges[i : i + len(path[1])] == path[1] for i, node in visits)


def least_cost(graph, wanted, max_length):
    """Try every order, and between two paths a new start and every overlap."""
    distinct = [path for i, path in enumerate(wanted) if path not in wanted[:i]]
    outer = [p for p in distinct if not any(q != p and runs_through(graph, q, p) for q in distinct)]

    def cost(current, rest):
        if not rest:
            return len(current[1]) + 1
        options = [len(current[1]) + 1 + cost(rest[0], rest[1:])]
        for shared in range(len(rest[0][1])):
            longer = (current[0], current[1] + rest[0][1][shared:])
            nodes = nodes_of(graph, *current)
            ends_with = shared < len(nodes) and current[1][len(nodes) - 1 - shared :] == rest[0][1][:shared]
            if ends_with and nodes[-1 - shared] == rest[0][0] and len(longer[1]) <= max_length:
                options.append(cost(longer, rest[1:]))
        return min(options)

    return min(cost(order[0], order[1:]) for order in permutations(outer)) if outer else 0


@pytest.mark.parametrize(
    ("criterion", "expected"), list(zip(NAMES, [39, 46, 292, 17_652, 124_603], strict=False))
)
def test_paper_counts_are_listed_and_covered(criterion, expected):
    graph, rule = paper_abp(), path_rule(criterion)
    found = Sequences.joined(enumerate_paths(graph, rule, expected))
    assert count_paths(graph, rule, expected) == (expected, Extent.EXACT, len(found.edges))
    assert count_paths(graph, rule, expected - 1)[:2] == (expected - 1, Extent.MORE)
    assert len(found) == expected
    assert PathMatcher(graph, found).covered(cover_paths(graph, found, Allowance()).sequences).all()


@pytest.mark.parametrize("criterion", NAMES)
def test_paths_against_their_definition(criterion):
    for seed in range(200):
        random = Random(seed)
        k = random.choice([1, 2, 2, 3])
        graph = random_graph(random, 5, 4 if k == 3 else 6)
        found = Sequences.joined(enumerate_paths(graph, path_rule(criterion, k, 4)))
        assert listed(found) == by_definition(graph, criterion, k, 4), seed


def test_all_paths_are_infinite_only_with_a_cycle():
    assert count_paths(paper_abp(), path_rule("all-paths")).extent is Extent.INFINITE
    assert count_paths(digraph([[1], [1]]), path_rule("all-paths")).extent is Extent.INFINITE
    assert count_paths(digraph([[1, 1, 2], [2], []]), path_rule("all-paths")) == (3, Extent.EXACT, 5)


def test_a_maze_with_no_way_back_is_searched_once():
    maze = [list(range(1, 40)) for _ in range(39)]
    assert count_paths(digraph([[1, 0], *maze]), path_rule("all-paths-k-c0")) == (1, Extent.EXACT, 1)


def test_a_search_out_of_work_does_not_claim_more(monkeypatch):
    monkeypatch.setattr(paths, "BASE_WORK", 500)
    monkeypatch.setattr(paths, "WORK_PER_PATH", 0)
    graph, rule = paper_abp(), path_rule("all-paths-k-c0")
    count = count_paths(graph, rule)
    assert count.extent is Extent.AT_LEAST
    assert count.paths == len(Sequences.joined(enumerate_paths(graph, rule))) < 500


def test_matcher_against_a_plain_search():
    for seed in range(300):
        random = Random(seed)
        graph = random_graph(random, 4, 6)
        wanted, traces = random_walks(random, graph, 8, 4), random_walks(random, graph, seed % 3, 15)
        covered = PathMatcher(graph, Sequences.of(wanted)).covered(Sequences.of(traces))
        assert covered.tolist() == [any(runs_through(graph, t, path) for t in traces) for path in wanted]


def test_path_covers_against_brute_force():
    for seed in range(500):
        random = Random(seed)
        graph = random_graph(random, 3, 5)
        wanted, max_length = random_walks(random, graph, seed % 6, 5), random.choice([99, 99, 3, 6])
        suite, bound = cover_paths(graph, Sequences.of(wanted), Allowance(max_length))
        short = [path for path in wanted if len(path[1]) <= max_length]
        assert all(any(runs_through(graph, found, path) for found in listed(suite)) for path in short)
        assert all(suite.lengths <= max_length)
        assert bound <= least_cost(graph, short, max_length) <= suite.cost, seed


def test_round_trips_share_one_sequence():
    graph = paper_abp()
    found = Sequences.joined(enumerate_paths(graph, path_rule("all-paths-k-c0")))
    suite, bound = cover_paths(graph, found, Allowance())
    assert len(suite) == 1
    assert suite.cost == bound == len(found.edges) + 1
