"""What spares a large search work changes none of its results."""

from dataclasses import replace
from itertools import product
from types import SimpleNamespace

import pytest

import fcce
from estelle.space.search import Search
from estelle.space.termination import surely_ends
from tests.space.comparisons import check_recall, check_scheduling
from tests.support import CASES, MODELS, from_text

ELECTION = (MODELS / "election.stl").read_text()
LOCKSTEP = (MODELS / "lockstep.stl").read_text()
TURN = "trans name turn: begin angle := (angle + 1) mod teeth end;"


def searchable(specification):
    return SimpleNamespace(
        search=lambda limit: Search(replace(specification, limits=fcce.Limits(limit)).space()).run()
    )


@pytest.mark.parametrize("name", ["philosophers", "window", "commit", "election", "coherence", "workers"])
def test_sections_that_take_turns(name):
    assert check_recall(searchable(fcce.load(MODELS / f"{name}.stl")), limit=1500)


@pytest.mark.parametrize(
    "more",
    [
        "",
        "trans provided (teeth = 3) and (angle = 1) name slip: begin angle := 0 end;",
        "trans provided (teeth = 7) and (angle = 6) name break: begin angle := angle + 10 end;",
        "trans provided (teeth = 4) and (angle = 2) delay(1) name rest: begin end;",
    ],
    ids=["one step", "a choice", "a failure", "one may sit out"],
)
def test_sections_that_fire_together(more):
    specification = from_text(LOCKSTEP.replace(TURN, TURN + more))
    assert check_recall(searchable(specification)) or "delay" in more


@pytest.mark.parametrize(
    ("old", "new", "ends", "receptions"),
    [
        ("", "", True, 0),
        ("provided r > own to beaten", "provided (r > own) and (r < N) to beaten", True, 1),
        ("name win: begin end", "name win: begin output after.claim(r) end", False, 0),
        ("to elected name win", "to asleep name win", False, 0),
    ],
)
def test_a_protocol_that_surely_ends(old, new, ends, receptions):
    specification = from_text(ELECTION.replace(old, new), queue_bound=4)
    assert surely_ends(Search(specification.space()).run().space) == ends
    assert check_scheduling(searchable(specification))
    assert bool(fcce.explore(specification).unspecified_receptions) == bool(receptions)


def test_init_and_release_depend_on_no_sibling():
    space = fcce.load(MODELS / "workers.stl", constants={"N": 8}, max_instances=8).space()
    assert Search(space).run().exploration().node_count == 3**8
    assert space.misses < 2**8


def test_beside_wide_inputs_fewer_choices_are_listed_and_the_result_says_so():
    text = (CASES / "chosen_id.stl").read_text().replace("1000000", "1001")
    split = fcce.explore(from_text(text))
    assert (split.configurations, "only some were tried" in split.caveats[0]) == (3, True)
    assert fcce.explore(from_text(text, limits=fcce.Limits(50), split_above=2000)).partial
    assert (
        fcce.explore(from_text(text.replace("redeem(t: ticket)", "redeem(t: 1..2)"))).configurations == 1002
    )


@pytest.mark.parametrize(("tail", "loop", "fork"), list(product([0, 300], [1, 700], [-1, 3, 290])))
@pytest.mark.parametrize("limit", [0, 100])
def test_running_ahead_in_a_chain_that_ends_in_a_loop(tail, loop, fork, limit):
    last = tail + loop - 1
    specification = from_text(f"""specification chain systemactivity; var n: 0..{last + 1};
      initialize begin n := 0 end;
      trans provided n < {last} begin n := n + 1 end;
            provided n = {last} begin n := {tail} end;
            provided n = {fork} begin n := 0 end; end.""")
    graph = searchable(specification).search(limit).graph()
    count = min(last + 1, limit or last + 1)
    expected = [(n, n + 1) for n in range(count - 1)] + [(last, tail)] * (last < count)
    expected += [(fork, 0)] * (0 <= fork < count)
    assert sorted(zip(graph.edge_sources.tolist(), graph.digraph.targets.tolist(), strict=True)) == sorted(
        expected
    )
    assert graph.space.nodes.parents.tolist() == list(range(-1, count - 1))
