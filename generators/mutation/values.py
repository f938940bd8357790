"""The inputs on which two texts are compared, where those have too many values to try them all.

If no input outlives its step, each text's splits say all that it asks of an input. One value from each cell
of their common refinement then stands for all, provided that the cells also fix which outputs are equal.
"""

from itertools import product
from typing import NamedTuple

from estelle.runtime.instances import Message
from estelle.runtime.splitting import Cases
from estelle.symbolic.refinement import missing_values
from estelle.symbolic.terms import NOT, Term, term
from estelle.symbolic.tracing import EQUAL
from fcce_generators.observable.inclusion.contender import Contender
from fcce_generators.observable.interface import Interface
from fcce_generators.observable.labels import Label, Sign


class CommonInputs(NamedTuple):
    labels: list[Label]
    assumptions: list[str]
    """Why the texts may differ on others, though they agree on these."""


def common_inputs(original: Contender, other: Contender) -> CommonInputs:
    spaces = original.surveyed, other.surveyed
    programs = [space.program for space in spaces]
    assumptions = [text for program in programs for text in program.assumptions()]
    if not any(program.inputs.partial for program in programs):
        return CommonInputs([], assumptions)
    labels = list(dict.fromkeys([*original.tester.inputs, *other.samples()]))
    if any(program.inputs.solved_choices for program in programs):
        assumptions.append("with only some values of a choice")
    for contender, rival in ((original, other), (other, original)) if not assumptions else ():
        interface = Interface(contender.surveyed, contender.tester)
        theirs = {
            (kind.name.lower(), row): cases for (kind, row), cases in rival.program.splitter.cases.items()
        }
        for (interaction, row), cases in contender.program.splitter.cases.items():
            conditions = _conditions(cases, theirs.get((interaction.name.lower(), row)))
            for port in (
                gate for gate in interface.input_ports if interaction in gate.type.interactions(sent=False)
            ):
                messages = (
                    each
                    for each in map(interface.message, labels)
                    if each and each[:2] == (port, interaction)
                )
                known = (cases.unknowns.values_in(each.cells) for each in messages)
                missing = None if conditions is None else missing_values(conditions, filter(None, known))
                assumptions += ["with sampled values"] if missing is None else []
                filled = (Message(port, interaction, cases.unknowns.filled(each)) for each in missing or ())
                labels += [interface.label(Sign.INPUT, message) for message in filled]
    return CommonInputs(labels, assumptions)


def _conditions(ours: Cases, theirs: Cases | None) -> list[Term] | None:
    """None if the two do not give the input the same values."""
    if not theirs:
        return list(ours.conditions)
    if theirs.unknowns != ours.unknowns:
        return None
    pairs = (
        pair for place, terms in ours.shown.items() for pair in product(terms, theirs.shown.get(place, ()))
    )
    equations = [term(EQUAL, a, b) for a, b in pairs if a is not b and (a.variables or b.variables)]
    return [*(ours.conditions | theirs.conditions), *equations, *(term(NOT, each) for each in equations)]
