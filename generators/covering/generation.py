"""The one generator: the cheapest sequences that meet the requirements of any criteria."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from estelle.graph.digraph import Flags
from estelle.space.exploration import Graph
from fcce_generators.covering.model import CoverageModel, Subject
from fcce_generators.covering.problems import GoalProblem, PathProblem, Problem
from fcce_generators.covering.refusal_graph import plain
from fcce_generators.sequences.allowance import Allowance
from fcce_generators.sequences.arrays import Sequences


class Generated(NamedTuple):
    sequences: Sequences
    lower_bound: int
    covered: list[Flags]
    """For each of the model's subjects."""
    races: Generated | None = None
    """Sequences of the model `with_races`, for what only a race can meet."""


def generate(model: CoverageModel, already: Sequence[Flags] | None = None, max_steps: int = 0) -> Generated:
    """With `already`, the requirements that other sequences have met need no more.

    Raises Stopped if it is plain before they are made that the sequences would pass `max_steps`.
    """
    subjects, watch = model.subjects, model.graph.space.watch
    covered = list(already or (np.zeros(subject.problem.count, np.bool_) for subject in subjects))
    sequences, allowance = Sequences.of([]), Allowance(model.options.max_length, max_steps, watch)
    lacking = (each.feasible & ~each.excluded & ~met for each, met in zip(subjects, covered, strict=True))
    bounds = (
        s.requirements.least_cost(w, allowance) for s, w in zip(subjects, lacking, strict=True) if w.any()
    )
    bound = max(bounds, default=0)
    for problem, members in _stages([subject.problem for subject in subjects]):
        watch.announce(f"finding sequences for {', '.join(subjects[member].name for member in members)}")
        wanted = np.concatenate([subjects[m].feasible & ~subjects[m].excluded & ~covered[m] for m in members])
        if len(sequences):
            wanted &= ~met_by(model.graph, problem, sequences)
        if wanted.any():
            found, least = problem.solve(wanted, allowance)
            sequences = Sequences.joined([sequences, found]) if len(sequences) else found
            bound = max(bound, least)
    races = _races(model, covered)
    bound = min(bound, _cost_of_leaving(model.graph)) + (races.lower_bound if races else 0)
    result = Generated(sequences, bound, [], races)
    pairs = zip(covered, subjects, strict=True)
    return result._replace(covered=[met | covered_by(model, subject, result) for met, subject in pairs])


def _races(model: CoverageModel, covered: list[Flags]) -> Generated | None:
    if not model.with_races:
        return None
    already = {other: np.ones(other.requirements.count, np.bool_) for other in model.with_races.subjects}
    for subject, met in zip(model.subjects, covered, strict=True):
        if subject.with_races:
            already[subject.with_races][list(subject.races.values())] = met[list(subject.races)]
    found = generate(model.with_races, list(already.values()))
    return found if len(found.sequences) else None


def covered_by(model: CoverageModel, subject: Subject, found: Generated) -> Flags:
    """The requirements of any of the model's subjects that the sequences meet."""
    met = met_by(model.graph, subject.problem, found.sequences).copy()
    if found.races and model.with_races and subject.with_races:
        racing = met_by(model.with_races.graph, subject.with_races.problem, found.races.sequences)
        met[list(subject.races)] = racing[list(subject.races.values())]
    return met


def met_by(graph: Graph, problem: Problem, sequences: Sequences) -> Flags:
    return problem.met_by(plain(graph, sequences) if problem.takes_plain_paths else sequences)


def _stages(problems: list[Problem]) -> Iterator[tuple[Problem, list[int]]]:
    """Merge the problems of each kind. Paths go first and goals last, as they are often met on the way."""
    paths = {n: problem for n, problem in enumerate(problems) if isinstance(problem, PathProblem)}
    goals = {n: problem for n, problem in enumerate(problems) if isinstance(problem, GoalProblem)}
    if paths:
        yield PathProblem.merged(list(paths.values())), list(paths)
    yield from ((problem, [n]) for n, problem in enumerate(problems) if n not in paths and n not in goals)
    if goals:
        yield GoalProblem.merged(list(goals.values())), list(goals)


def _cost_of_leaving(graph: Graph) -> int:
    """The least that a sequence costs if it takes an edge which the search did not get to."""
    return graph.depth(graph.expanded) + 2 if graph.expanded < graph.node_count else 1 << 62
