"""The criteria, one file for each family."""

from estelle.support.diagnostics import OptionError, did_you_mean
from fcce_generators.covering.requirements import Criterion
from fcce_generators.criteria import control, graph, machines, paths, predicates, purposes
from fcce_generators.criteria.dataflow import def_use, interactions
from fcce_generators.options import MUTATION, PURPOSES

_FAMILIES = [graph, paths, machines, control, predicates, def_use, interactions]
CRITERIA: dict[str, Criterion] = {each.name: each for family in _FAMILIES for each in family.CRITERIA}


def criterion_named(name: str) -> Criterion:
    if name.lower() == MUTATION:
        message = "only gen and report take mutation; mutate lists and scores the mutants"
        raise OptionError("criteria", message)
    if name.lower() == PURPOSES:
        return purposes.CRITERION
    if name.lower() not in CRITERIA:
        hint = did_you_mean(name, [*CRITERIA, PURPOSES, MUTATION])
        raise OptionError("criteria", f"there is no criterion {name}", hint)
    return CRITERIA[name.lower()]
