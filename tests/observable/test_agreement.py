"""`score`, `run`, `mutate`, `regress` and `--complete` give one account of what a tester sees.

Each claim of the others is held against `run`, which plays the changed text and judges it like a server.
"""

import os
from functools import cache
from random import Random

import pytest

import fcce
from fcce.specification import has_gates
from tests.observable.random_machines import random_machine
from tests.support import from_text

SEEDS = sorted({*range(int(os.environ.get("FCCE_SEEDS", "2"))), 60, 189})
"""The last two have mutants that only some of their runs mistime."""
MUTANTS = 10
RETRIES = 200
"""Enough for a random player to make each of the few choices on the way to its fault."""


@cache
def original(seed):
    specification = from_text(random_machine(seed))
    criterion = ["all-transitions", "all-states", "all-declared-transitions"][seed % 3]
    suite = fcce.generate(specification, criterion, max_length=4)
    if not len(suite):
        pytest.skip("this machine does nothing")
    return specification, suite


def some_mutants(seed):
    """The id and the specification of each."""
    specification, _ = original(seed)
    every = fcce.mutants(specification)
    chosen = Random(seed).sample(every, min(MUTANTS, len(every)))
    texts = {mutant.id: from_text(mutant.text(specification.model.source)) for mutant in chosen}
    return {name: each for name, each in texts.items() if has_gates(each.space())}


def run(specification, tests, implementation, retries=3, seed=0, criteria=None):
    player = fcce.Player(implementation, seed)
    return fcce.run(specification, tests, adapter=player, criteria=criteria, retries=retries, shrink_time=0)


def verdicts(*arguments, **keywords):
    """By test. A specification that fails at run time is an implementation that crashes."""
    tests = run(*arguments, **keywords).record.tests
    return {test.id: test.verdict.replace("error", "failed") for test in tests}


def verdict(specification, suite, name, implementation, criteria=None):
    tests = [test for test in suite if test.id == name]
    return verdicts(specification, tests, implementation, RETRIES, criteria=criteria)[name]


@pytest.mark.parametrize("seed", SEEDS)
def test_a_specification_never_fails_itself_and_its_log_is_legal(seed, tmp_path):
    specification, suite = original(seed)
    result = run(specification, suite, specification)
    assert result.record.failed == result.record.errors == 0
    result.save_log(log := tmp_path / "log.txt")
    traces = [suite, log] if "?" in log.read_text() else [suite]
    assert {each.verdict for each in fcce.score(specification, traces).sequences} == {"legal"}


@pytest.mark.parametrize("seed", SEEDS)
def test_run_fails_what_mutate_kills_and_nothing_that_it_calls_equivalent(seed):
    (specification, suite), mutants = original(seed), some_mutants(seed)
    thorough = fcce.generate(specification, "all-transition-pairs")
    for result in fcce.mutate(specification, suite, only=list(mutants), matrix=True).to_json()["results"]:
        mutant = mutants[result["id"]]
        for name in result["killers"]:
            found = verdict(specification, suite, name, mutant)
            if found == "inconclusive":  # A wrong time may show only as a run goes on beyond its plan.
                found = verdict(specification, suite, name, mutant, "all-states")
            assert found == "failed", (result["diff"], name)
        if result["verdict"] == "equivalent":
            found = verdicts(specification, [*suite, *thorough], mutant)
            assert "failed" not in found.values(), result["diff"]


@pytest.mark.parametrize("seed", SEEDS)
def test_run_fails_what_regress_reveals_and_nothing_that_it_leaves_out(seed):
    specification, suite = original(seed)
    for name, edited in some_mutants(seed).items():
        result = fcce.regress(specification, edited, suite, examine=False)
        for test in result.revealing:
            assert verdict(specification, suite, test, edited) == "failed", (name, test)
        left_out = [test for test in suite if test.id not in result.selected]
        for player in range(3) if left_out else ():
            assert "failed" not in verdicts(specification, left_out, edited, seed=player).values(), name


def mealy_states(specification):
    """Or None, unless a suite can be complete for it on all inputs."""
    try:
        claim = fcce.generate_complete(specification).header.complete
    except fcce.InputError:
        return None
    return None if claim.left_out else claim.states


COMPLETE_SEEDS = range(5 * len(SEEDS))


@pytest.mark.parametrize("seed", COMPLETE_SEEDS)
def test_a_complete_suite_fails_each_mutant_in_its_scope_that_any_other_does(seed):
    specification, _ = original(seed)
    if not (states := mealy_states(specification)):
        return
    complete = fcce.generate_complete(specification)
    assert set(verdicts(specification, complete, specification).values()) == {"passed"}
    in_scope = {
        name: each for name, each in some_mutants(seed).items() if (mealy_states(each) or 99) <= states
    }
    for mutant in in_scope.values():
        if "failed" not in verdicts(specification, complete, mutant).values():
            longer = fcce.generate_complete(specification, extra_states=1)
            assert "failed" not in verdicts(specification, longer, mutant).values()
