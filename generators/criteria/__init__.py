"""The criteria, one file for each family."""

from estelle.support.diagnostics import InputError, did_you_mean
from generators.covering.requirements import Criterion
from generators.criteria import control, graph, machines, paths, predicates
from generators.criteria.dataflow import def_use as data_flow
from generators.criteria.dataflow import interactions
from generators.options import MUTATION

_FAMILIES = [
    graph.CRITERIA,
    paths.CRITERIA,
    machines.CRITERIA,
    control.CRITERIA,
    predicates.CRITERIA,
    data_flow.CRITERIA,
    interactions.CRITERIA,
]
CRITERIA = {criterion.name: criterion for family in _FAMILIES for criterion in family}


def criterion_named(name: str) -> Criterion:
    if name.lower() == MUTATION:
        raise InputError(
            "mutants are listed and scored by `fcce mutate`; only gen and report take -c mutation"
        )
    if name.lower() not in CRITERIA:
        hint = did_you_mean(name, [*CRITERIA, MUTATION]) or "`fcce criteria` lists them"
        raise InputError(f"there is no criterion {name}; {hint}")
    return CRITERIA[name.lower()]
