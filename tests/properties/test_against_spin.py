"""Random formulas on random specifications. `record.py` stores what SPIN says of each."""

import json

import pytest

import fcce
from tests.properties.random_properties import edge_of, random_case, spelled, truth
from tests.properties.record import VERDICTS

RECORDED = json.loads(VERDICTS.read_text())


def assert_breaks(case, formula, result, walk):
    nodes, steps = [walk.start, *walk.targets.tolist()], [edge_of(arc.step) for arc in walk.arcs()]
    described = [walk.space.configuration(node).describe() for node in nodes]
    seen = case._replace(contents=described)
    moments = [(0, ()), *((n, step.fired) for n, step in enumerate(steps, 1))]
    offers = [
        [edge_of(walk.space.steps[s]) for s in walk.space.successors([n]).steps.tolist()] for n in nodes
    ]
    seen = seen._replace(edges=offers)
    if result.cycle is None:
        assert not truth(seen, formula, [*moments, (len(steps), ())], len(moments))[0]
        assert not (result.stops and (seen.due(-1) or seen.offered(-1)))
        return
    assert nodes[result.cycle] == nodes[-1]
    assert not truth(seen, formula, moments, result.cycle + 1)[0]
    around, taken = range(result.cycle, len(steps)), steps[result.cycle :]
    assert set.intersection(*map(seen.due, around)) <= {name for step in taken for name in step.movers}
    assert set.union(*map(seen.offered, around)) <= {name for step in taken for name in step.fired}


@pytest.mark.parametrize("seed", RECORDED)
def test_verdicts_are_spins_and_counterexamples_are_real(seed):
    case = random_case(int(seed))
    verification = fcce.verify(case.specification, case.lines)
    walks = {walk.id: walk for walk in verification.examples.walks}
    is_blocked = any(edge.target < 0 for edges in case.edges for edge in edges)
    for formula, result, spins in zip(case.formulas, verification.properties, RECORDED[seed], strict=True):
        if result.verdict == "fails":
            assert_breaks(case, formula, result, walks[result.name])
        # What is wrong whatever follows is a counterexample, even if a bound or a failure ends each fair run.
        is_prefix = result.verdict == "fails" and result.cycle is None and not result.stops
        assert spins in (result.verdict, None) or (is_prefix and is_blocked), spelled(formula)
    if walks:
        replayed = fcce.score(case.specification, verification.examples, "all-states")
        assert {each.verdict for each in replayed.sequences} == {"legal"}


@pytest.mark.parametrize("seed", list(RECORDED)[::16])
def test_reductions_change_no_verdict(seed):
    case = random_case(int(seed))
    facts = sorted(
        {(name, value) for each in case.contents for name, value in each.items() if value.isdigit()}
    )
    pairs = list(zip(facts[::3], facts[:0:-2], strict=False))[:6]
    invariants = (
        f"require i{n}: always not (({a} = {x}) and ({b} = {y}))" for n, ((a, x), (b, y)) in enumerate(pairs)
    )
    reduced = case.specification.with_settings(reductions=("stubborn", "dead-values"))
    for lines in (case.lines, fcce.Source("invariants", "\n".join(invariants))):
        assert fcce.verify(reduced, lines).verdicts == fcce.verify(case.specification, lines).verdicts
