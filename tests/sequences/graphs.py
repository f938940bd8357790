"""Small graphs, and the slow and plain answers that the algorithms are compared with."""

from collections import deque

import numpy as np

from estelle.graph.digraph import Digraph


def digraph(successors, initial_count=1):
    offsets = np.cumsum([0, *map(len, successors)], dtype=np.int64)
    return Digraph(offsets, np.array([node for row in successors for node in row], np.int32), initial_count)


def paper_abp():
    """The transitions of tests/cases/paper_abp.stl, over (ackwait, u, m, b)."""

    def successors(waits, u, m, b):
        rules = [
            (not waits and u is None and not b, (waits, "send", m, b)),
            (u is None, (waits, "receive", m, b)),
            (not m and (waits or (u is not None and not b)), (waits, u, True, b)),
            (not waits and u == "send", (True, None, m, b)),
            (m and not b, (waits, u, False, True)),
            (m, (waits, u, False, b)),
            (u == "receive" and b, (waits, None, m, False)),
            (waits and m, (False, u, False, b)),
            (waits and not m, (waits, u, m, b)),
        ]
        return [target for enabled, target in rules if enabled]

    nodes = [(False, None, False, False)]
    for node in nodes:
        nodes.extend(target for target in dict.fromkeys(successors(*node)) if target not in nodes)
    return digraph([[nodes.index(target) for target in successors(*node)] for node in nodes])


def random_graph(random, most_nodes, most_extra_edges):
    """Several initial nodes, loops, parallel edges and dead ends, numbered in no useful order."""
    count = random.randint(1, most_nodes)
    initial_count = min(count, random.choice([1, 1, 2, 3]))
    successors = [[] for _ in range(count)]
    reached = list(range(initial_count))
    for node in random.sample(range(initial_count, count), count - initial_count):
        successors[random.choice(reached[-3:])].append(node)
        reached.append(node)
    for _ in range(random.randint(0, most_extra_edges)):
        successors[random.randrange(count)].append(random.randrange(count))
    return digraph(successors, initial_count)


def leaving(graph, node):
    return range(graph.offsets[node], graph.offsets[node + 1])


def nodes_of(graph, start, edges):
    """The nodes that a sequence visits, once it is seen to be one."""
    assert 0 <= start < graph.initial_count
    nodes = [start]
    for edge in edges:
        assert edge in leaving(graph, nodes[-1])
        nodes.append(int(graph.targets[edge]))
    return nodes


def least_cost(graph, goals, max_length):
    """The goals, each (edges, nodes), that can be met, and the least cost of meeting them."""

    def met(edge, node):
        return frozenset(i for i, (edges, nodes) in enumerate(goals) if edge in edges or node in nodes)

    costs = {(None, 0, frozenset()): 0}
    queue = deque(costs)
    while queue:
        node, length, done = state = queue.popleft()
        options = [(start, 0, done | met(None, start)) for start in range(graph.initial_count)]
        if node is not None and length != max_length:
            for edge in leaving(graph, node):
                target = int(graph.targets[edge])
                options.append((target, length + (max_length is not None), done | met(edge, target)))
        for option in options:
            if option not in costs:
                costs[option] = costs[state] + 1
                queue.append(option)
    feasible = max((done for _, _, done in costs), key=len)
    return feasible, min(cost for (_, _, done), cost in costs.items() if done == feasible)
