"""The linear program never claims more than a suite that is proved least costs."""

from itertools import islice

import pytest

import fcce
from fcce_generators.covering import monitoring, relaxation
from fcce_generators.covering.product import Budget
from tests.observable.random_machines import random_machine
from tests.support import CASES, SPECS, from_text

SMALL = [SPECS / "paper_abp.stl", CASES / "interaction.stl", CASES / "initial_alternatives.stl"]


@pytest.mark.parametrize("coarseness", range(3))
def test_a_bound_is_at_most_the_optimum(coarseness, monkeypatch):
    specifications = [*map(fcce.load, SMALL), *(from_text(random_machine(seed)) for seed in range(3))]
    cases = [(each, name) for each in specifications for name in ("all-transition-pairs", "all-uses")]
    with monkeypatch.context() as patch:
        patch.setattr(monitoring, "least_cost", lambda *_: 0)
        optima = [(case, header.cost) for case in cases if (header := fcce.generate(*case).header).optimal]
    ladder, bounds = relaxation._ever_coarser, []
    monkeypatch.setattr(relaxation, "_ever_coarser", lambda graph: islice(ladder(graph), coarseness, None))
    monkeypatch.setattr(monitoring, "JOINT_BUDGET", Budget(0, 0))
    for case, optimum in optima:
        bounds.append(fcce.generate(*case).header.lower_bound)
        assert bounds[-1] <= optimum, case
    assert sum(bounds) > sum(optimum for _, optimum in optima) / 2 > 30


def test_a_monitor_in_parts_gets_a_useful_bound():
    header = fcce.generate(fcce.load(SPECS / "transport.stl"), "all-transition-pairs").header
    assert header.cost / 2 < header.lower_bound < header.cost
