"""`generate_complete`: a suite that fails every wrong implementation with a bounded number of states."""

from typing import Any

import numpy as np

from estelle.runtime.instances import Message
from estelle.space.exploration import Graph
from estelle.space.space import Space, Successors
from estelle.support.diagnostics import InputError
from estelle.support.settings import Stopped
from fcce.api.generate import Suite
from fcce.formats.suite import CompletenessRecord
from fcce.specification import Specification, require_start
from fcce.wording import counted
from generators.complete.extraction import Extraction
from generators.complete.machine import Machine, Word
from generators.complete.method import complete_words
from generators.covering.generation import Generated
from generators.covering.model import Study
from generators.observable.inclusion.encoding import Interface, Observer
from generators.observable.replay import Arc, Replay
from generators.options import Options
from generators.sequences import Sequences

MAX_STATES = 1000
MAX_EXTRA_STATES = 20
_LEFT_OUT_SHOWN = 3


class CompleteSuite(Suite):
    """`header.complete` says what it is complete for."""

    def __init__(
        self,
        specification: Specification,
        studied: Study,
        seen: Extraction,
        words: list[Word],
        extra_states: int,
    ) -> None:
        taken, sequences = _graph_of(studied.graph.space, [list(seen.arcs(word)) for word in words])
        states, inputs = len(seen.machine.states), len(seen.inputs)
        super().__init__(specification, studied, Generated(sequences, states * inputs + 1, []))
        self.graph = taken
        left_out = {self.points.spell(message): why for message, why in seen.left_out.items()}
        is_sampled = self.graph.space.program.inputs.sampled
        claim = CompletenessRecord(
            states=states,
            extra_states=extra_states,
            inputs=list(map(self.points.spell, seen.inputs)),
            left_out=left_out,
            claim=_claim(states + extra_states, inputs, left_out, is_sampled),
        )
        self.header = self.header.model_copy(update={"complete": claim})


def _graph_of(space: Space, walks: list[list[Arc]]) -> tuple[Graph, Sequences]:
    """The steps that are taken. The explored graph lacks refusals, and inputs that it sampled elsewhere."""
    paths = [
        [
            (source, arc.number, arc.target)
            for source, arc in zip([0, *(a.target for a in arcs)], arcs, strict=False)
        ]
        for arcs in walks
    ]
    edges = {edge: number for number, edge in enumerate(sorted({edge for path in paths for edge in path}))}
    sources, steps, targets = np.array(list(edges), np.int32).T
    count = len(space.configurations)
    graph = Graph(
        space, count, None, Successors(np.searchsorted(sources, np.arange(count + 1)), targets, steps)
    )
    return graph, Sequences.of((0, [edges[edge] for edge in path]) for path in paths)


def _claim(states: int, inputs: int, left_out: dict[str, str], is_sampled: bool) -> str:
    scope = f"complete for implementations of at most {counted(states, 'state')}"
    if not (is_sampled or left_out):
        return f"{scope}, on all inputs ({inputs:,})"
    gaps = [f"?{name}, as {why}" for name, why in list(left_out.items())[:_LEFT_OUT_SHOWN]]
    gaps += [counted(len(left_out) - len(gaps), "other input")] * (len(left_out) > len(gaps))
    gaps += ["values that were not sampled"] * is_sampled
    return f"{scope}, only on the {counted(inputs, 'input')} that it gives; left out: {'; '.join(gaps)}"


def generate_complete(specification: Specification, extra_states: int = 0, **options: Any) -> CompleteSuite:
    """The keywords are the fields of Options. Raises InputError, with the reason, if it does not apply."""
    chosen = Options(**options)
    _require_fit(specification, chosen, extra_states)
    space = specification.space()
    studied = Study(space, [], chosen)
    if studied.graph.stopped:
        raise Stopped(studied.graph.stopped)
    replay = Replay(space)
    require_start(space)
    if replay.points.is_closed:
        advice = "name the instance under test with --component"
        raise InputError(f"--complete does not apply: {specification.name} has no open point; {advice}")
    seen = Extraction(replay, _inputs(space), chosen)
    _require_limits(seen.machine, extra_states, chosen.limit)
    words = complete_words(seen.machine, extra_states, space.watch)
    return CompleteSuite(specification, studied, seen, words, extra_states)


def _inputs(space: Space) -> list[Message]:
    interface = Interface.of(space)
    return [message for message in map(Observer(space, interface).message, interface.inputs) if message]


def _require_fit(specification: Specification, options: Options, extra_states: int) -> None:
    if not 0 <= extra_states <= MAX_EXTRA_STATES:
        raise InputError(f"--extra-states must be from 0 to {MAX_EXTRA_STATES}")
    clashes = {
        "--max-length": options.max_length is not None,
        "--view": options.view,
        "--exclude": options.exclude,
        "--reduce stubborn": "stubborn" in specification.settings.reductions,
    }
    for flag, is_given in clashes.items():
        if is_given:
            raise InputError(f"a suite cannot be complete with {flag}")


def _require_limits(machine: Machine, extra_states: int, limit: int) -> None:
    states, inputs = len(machine.states), len(machine.inputs)
    if states > MAX_STATES:
        raise Stopped(f"a tester sees {states:,} states, and --complete takes at most {MAX_STATES:,}")
    if (words := states * inputs ** (extra_states + 1)) > limit:
        size = f"{counted(states, 'state')}, {counted(inputs, 'input')} and {extra_states} extra"
        raise Stopped(f"{size} need {words:,} words to be checked; raise --limit, or lower --extra-states")
