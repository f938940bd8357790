"""The FCCE criteria on paths from an initial configuration."""

from collections.abc import Hashable
from functools import cache, cached_property, partial

from estelle.graph.search import cannot_return
from estelle.runtime.start import Start
from estelle.space.exploration import Graph
from estelle.support.stops import Cause, Stopped
from fcce_generators.covering.problems import PathProblem, Problem
from fcce_generators.covering.product import monitored
from fcce_generators.covering.requirements import OUTSIDE, Criterion, Move, Requirement, Requirements, Seen
from fcce_generators.covering.view import digest, view_of, with_returns_merged
from fcce_generators.options import Options
from fcce_generators.sequences.arrays import Sequences
from fcce_generators.sequences.paths import UNBOUNDED, PathRule, count_paths, enumerate_paths

MAX_PATH_STEPS = 100_000_000
_NAMED_CONFIGURATIONS = 10


def path_rule(criterion: str, k: int = 2, max_length: int | None = None) -> PathRule:
    """Only all-paths depends on `max_length`: the others' longer paths are required, though unmet."""
    k = min(k, UNBOUNDED - 1)
    return {
        "all-loop-free-paths": PathRule(visits=1),
        "all-simple-paths": PathRule(visits=1, closing=2),
        "all-paths-with-one-loop": PathRule(visits=2, repeated=1),
        "all-paths-k-c0": PathRule(visits=k, closing=k, must_close=True),
        "all-paths-k-configurations": PathRule(visits=k),
        "all-paths": PathRule(length=UNBOUNDED if max_length is None else min(max_length, UNBOUNDED)),
    }[criterion]


class Paths(Requirements):
    def __init__(self, name: str, graph: Graph, options: Options) -> None:
        super().__init__(graph, options)
        self._name = name
        self._rule = path_rule(name, options.k, options.max_length)
        ends_at_start = self._rule.closing != UNBOUNDED and not options.view
        self.view = with_returns_merged(graph) if ends_at_start else view_of(graph, options.view)
        self.count, self.extent, self._steps = count_paths(self.view.digraph, self._rule, options.limit)
        self._edge_digest = cache(self.view.edge_digest)
        if self._rule.must_close and len(trapped := cannot_return(self.view.digraph)):
            names = ", ".join(f"c{self.view.configuration(node)}" for node in trapped[:_NAMED_CONFIGURATIONS])
            if len(trapped) > _NAMED_CONFIGURATIONS:
                names += f" and {len(trapped) - _NAMED_CONFIGURATIONS:,} more"
            self.notes.append(f"no path leads back to the start from {names}")

    @cached_property
    def _paths(self) -> Sequences:
        if self._steps > MAX_PATH_STEPS:
            raise Stopped(
                Cause.OTHER,
                f"the paths of {self._name} have {self._steps:,} steps; the most is {MAX_PATH_STEPS:,}",
            )
        return Sequences.joined(enumerate_paths(self.view.digraph, self._rule, self.options.limit))

    def describe(self, number: int) -> Requirement:
        view, (start, path) = self.view, self._paths[number]
        edges = path.tolist()
        end = int(view.digraph.targets[edges[-1]]) if edges else start
        content = " ".join([view.node_digest(start), *map(self._edge_digest, edges)])
        steps = ", ".join(map(view.step_text, edges)) or "no step"
        text = f"c{view.configuration(start)} to c{view.configuration(end)} by {steps}"
        return Requirement(f"path:{digest(content)}", text)

    @cached_property
    def _trie(self) -> tuple[dict[tuple[int, int], int], dict[int, int]]:
        """The trie of the paths: children by (prefix, edge), and path numbers by prefix. Roots are ~start."""
        longer: dict[tuple[int, int], int] = {}
        whole = {}
        for number, (start, edges) in enumerate(self._paths):
            prefix = ~start
            for edge in edges.tolist():
                prefix = longer.setdefault((prefix, edge), len(longer))
            whole[prefix] = number
        return longer, whole

    def _arrive(self, prefixes: list[int], configuration: int) -> Seen:
        """The state is every prefix of a path that the run has just gone through."""
        if configuration != OUTSIDE and self.view.nodes[configuration] < self.view.digraph.initial_count:
            prefixes.append(~int(self.view.nodes[configuration]))
        whole = self._trie[1]
        return tuple(prefixes), [whole[prefix] for prefix in prefixes if prefix in whole]

    def begin(self, start: Start | None, configuration: int) -> Seen:
        return self._arrive([], configuration)

    def advance(self, state: Hashable, move: Move) -> Seen:
        assert isinstance(state, tuple)
        longer, edge = self._trie[0], OUTSIDE if move.edge == OUTSIDE else int(self.view.edges[move.edge])
        prefixes = [longer[prefix, edge] for prefix in state if (prefix, edge) in longer]
        return self._arrive(prefixes, move.target)

    def problem(self) -> Problem:
        real = self.graph.digraph
        if self.view.digraph is real:
            return PathProblem(real, self._paths)

        def advance(state: Hashable, label: int) -> Seen:
            edge = self.view.real_edge(label)
            return self.advance(state, Move((), edge, int(real.targets[edge])))

        beginnings = [self.begin(None, initial) for initial in range(real.initial_count)]
        return monitored(real, self.view.edges, beginnings, advance, self.count, self.graph.space.watch)


_SUMMARIES = {
    "all-loop-free-paths": "every maximal path with no configuration twice",
    "all-simple-paths": "every maximal path with no configuration twice, but for a return to its start",
    "all-paths-with-one-loop": "every maximal path in which at most one configuration occurs twice",
    "all-paths-k-c0": "every path to the k-th visit of its start, with no configuration over k times",
    "all-paths-k-configurations": "every maximal path with no configuration over k times",
    "all-paths": "every maximal path; with a cycle, only up to a greatest length",
}
CRITERIA = [Criterion(name, summary, partial(Paths, name)) for name, summary in _SUMMARIES.items()]
