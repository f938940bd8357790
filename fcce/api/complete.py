"""`generate_complete`: a suite that fails every wrong implementation with a bounded number of states."""

from typing import Unpack

from estelle.runtime.program import Program
from estelle.support.collector import uncollected
from estelle.support.diagnostics import OptionError
from estelle.support.stops import Cause, Stopped
from fcce.coverage import limits_of
from fcce.findings import failures
from fcce.formats.suite import CompletenessRecord
from fcce.keywords import CriterionKeywords
from fcce.specification import Specification, require_start
from fcce.suites import Suite
from fcce.wording import counted, flag_of
from fcce_generators.complete.extraction import Extraction
from fcce_generators.complete.machine import Mealy
from fcce_generators.complete.method import complete_words
from fcce_generators.covering.model import CoverageModel
from fcce_generators.observable.replay import Replay
from fcce_generators.options import Options

MAX_STATES = 1000
MAX_EXTRA_STATES = 20
_LEFT_OUT_SHOWN = 3


@uncollected(as_old=True)
def generate_complete(
    specification: Specification, extra_states: int = 0, **options: Unpack[CriterionKeywords]
) -> Suite:
    """`header.complete` says what it is complete for. Raises InputError if it does not apply."""
    chosen = Options.of(options)
    _require_fit(specification, chosen, extra_states)
    model = CoverageModel(space := specification.space(), [], chosen)
    if model.graph.stopped:
        raise Stopped(*model.graph.stopped)
    require_start(space)
    interface = (replay := Replay(space)).interface
    if interface.is_closed:
        problem = f"it does not apply: {specification.name} has no open point"
        raise OptionError("complete", problem, "name the instance under test with --component")
    seen = Extraction(replay, chosen)
    _require_limits(seen.machine, extra_states, chosen.limit)
    words = complete_words(seen.machine, extra_states, space.watch)
    states, inputs = len(seen.machine.states), [interface.spell(label)[1:] for label in seen.inputs]
    left_out = {interface.spell(label)[1:]: why for label, why in seen.left_out.items()}
    claim = _claim(states + extra_states, len(inputs), left_out, space.program)
    return Suite(
        specification,
        chosen,
        [seen.walk(word)._replace(id=f"t{number}") for number, word in enumerate(words, 1)],
        complete=CompletenessRecord(
            states=states, extra_states=extra_states, inputs=inputs, left_out=left_out, claim=claim
        ),
        lower_bound=states * len(inputs) + 1,
        errors=failures(model.graph),
        **limits_of(model),
    ).within_limit()


def _claim(states: int, inputs: int, left_out: dict[str, str], program: Program) -> str:
    scope = f"complete for implementations of at most {counted(states, 'state')}"
    scope += "".join(
        f", with the `all` of line {loop.span.line} ascending" for loop in program.ordered_loops[:1]
    )
    is_sampled = program.inputs.partial or program.examined_types
    if not (is_sampled or left_out):
        return f"{scope}, on all inputs ({inputs:,})"
    gaps = [f"?{name}, as {why}" for name, why in list(left_out.items())[:_LEFT_OUT_SHOWN]]
    if len(left_out) > len(gaps):
        gaps.append(counted(len(left_out) - len(gaps), "other input"))
    if is_sampled:
        gaps.append("values that were not sampled")
    return f"{scope}, only on the {counted(inputs, 'input')} that it gives; left out: {'; '.join(gaps)}"


def _require_fit(specification: Specification, options: Options, extra_states: int) -> None:
    if not 0 <= extra_states <= MAX_EXTRA_STATES:
        raise OptionError("extra_states", f"it must be from 0 to {MAX_EXTRA_STATES}")
    clashes = [
        flag_of(name)
        for name in ("max_length", "view", "exclude")
        if getattr(options, name) not in (None, ())
    ]
    if "stubborn" in specification.settings.reductions:
        clashes.append("--reduce stubborn")
    if clashes:
        raise OptionError("complete", f"a suite cannot be complete with {clashes[0]}")


def _require_limits(machine: Mealy, extra_states: int, limit: int) -> None:
    states, inputs = len(machine.states), len(machine.inputs)
    if states > MAX_STATES:
        raise Stopped(
            Cause.OTHER, f"a tester sees {states:,} states, and --complete takes at most {MAX_STATES:,}"
        )
    if (words := states * inputs ** (extra_states + 1)) > limit:
        size = f"{counted(states, 'state')}, {counted(inputs, 'input')} and {extra_states} extra"
        raise Stopped(Cause.WORDS, f"{size} need {words:,} words to be checked")
