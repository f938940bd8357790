"""The solved search against one that lists every value. FCCE_SEEDS sets how many specifications are tried."""

import os

import pytest

import fcce
from tests.data.random_data import DOMAINS, random_data
from tests.support import from_text

SEEDS = int(os.environ.get("FCCE_SEEDS", "4"))
CRITERIA = ["all-declared-transitions", "all-branches", "all-statements", "bor"]


def both(seed, keeps):
    text = random_data(seed, keeps)
    return from_text(text, queue_bound=1), from_text(text, queue_bound=1, domains=DOMAINS)


def statuses(specification):
    suite = fcce.generate(specification, CRITERIA)
    uncovered = {each.id: each.status for criterion in suite.criteria for each in criterion.uncovered}
    return uncovered, {error.line for error in suite.errors}


@pytest.mark.parametrize("seed", range(SEEDS))
def test_an_exact_split_proves_what_listing_does(seed):
    solved, listed = both(seed, keeps=False)
    assert statuses(solved) == statuses(listed)
    ours, theirs = map(fcce.explore, (solved, listed))
    assert (ours.configurations, ours.deadlocks, ours.caveats) == (
        theirs.configurations,
        theirs.deadlocks,
        [],
    )


@pytest.mark.parametrize("seed", range(10, 10 + SEEDS))
def test_values_that_are_kept_reach_what_listing_does(seed):
    (ours, our_lines), (theirs, their_lines) = map(statuses, both(seed, keeps=True))
    assert (ours.keys(), our_lines) == (theirs.keys(), their_lines)
    assert all(theirs[name] == "infeasible" for name, status in ours.items() if status == "infeasible")


def test_each_way_for_a_guard_to_fail_is_tried():
    text = """specification s; default individual queue;
    channel c(u, s); by u: put(a, b, d: 0..999); module m systemactivity; ip p: c(s); end;
    body mb for m; trans when p.put provided (a = 5) and not (b = 7) and not (d = 9) begin end; end;
    modvar v: m; initialize begin init v with mb end; end."""
    for criterion in ("bor", "bro"):
        assert not fcce.generate(from_text(text), criterion).criteria[0].uncovered


@pytest.mark.parametrize("seed", range(SEEDS // 4))
def test_mutants_get_the_verdicts_that_listing_gives(seed):
    def verdicts(specification):
        suite = fcce.generate(specification, "all-states")
        ids = [mutant.id for mutant in fcce.mutants(specification, "ORRN,OAAN,drop-link")][seed::110]
        results = fcce.mutate(specification, suite, only=ids, jobs=1).to_json()["results"]
        return {each["id"]: each["verdict"].replace("killed", "live") for each in results}

    ours, theirs = map(verdicts, both(seed, keeps=False))
    decided = [name for name in ours if "unknown" not in (ours[name], theirs[name])]
    assert [ours[name] == "equivalent" for name in decided] == [
        theirs[name] == "equivalent" for name in decided
    ]
    assert len(decided) > 0.7 * len(ours)
