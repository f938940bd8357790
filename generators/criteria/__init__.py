"""The criteria, one file for each family."""

from estelle.support.diagnostics import OptionError, did_you_mean
from generators.covering.requirements import Criterion
from generators.criteria import control, graph, machines, paths, predicates
from generators.criteria.dataflow import def_use, interactions
from generators.options import MUTATION

_FAMILIES = [
    graph.CRITERIA,
    paths.CRITERIA,
    machines.CRITERIA,
    control.CRITERIA,
    predicates.CRITERIA,
    def_use.CRITERIA,
    interactions.CRITERIA,
]
CRITERIA = {criterion.name: criterion for family in _FAMILIES for criterion in family}


def criterion_named(name: str) -> Criterion:
    if name.lower() == MUTATION:
        raise OptionError(
            "criteria", "only gen and report take mutation; mutate lists and scores the mutants"
        )
    if name.lower() not in CRITERIA:
        raise OptionError(
            "criteria", f"there is no criterion {name}", did_you_mean(name, [*CRITERIA, MUTATION])
        )
    return CRITERIA[name.lower()]
