"""Each kind of dependency, in a specification that is wrongly reduced if that one is overlooked."""

import pytest

from estelle.space.findings import Findings
from estelle.space.reductions.actors import MAX_ACTORS
from estelle.space.search import Search
from estelle.space.space import Space
from estelle.support.settings import Settings
from tests.random_specs import RandomSpec
from tests.space.comparisons import check_reductions, check_stubbornness
from tests.support import CASES, MODELS

SENDS = "trans from s0 to s1 begin output p.ping end;"
CHILD = """module kid activity; ip q: link(b); end;
body kid_body for kid; state k0, k1; initialize to k0 begin end; trans from k0 to k1 begin end; end;
modvar k: kid;"""


def systems(bodies, wiring, start=(), **settings):
    """Systems m0, m1, ... with the points p, and q and r on a common queue."""
    lines = ["specification test; default individual queue; channel link(a, b); by a, b: ping; pong;"]
    lines += ["module node systemactivity; ip p: link(a); q, r: link(b) common queue; end;"]
    for n, body in enumerate(bodies):
        declarations, initialization = dict(start).get(n, ("", ""))
        lines += [f"body b{n} for node; {declarations} state s0, s1, s2;"]
        lines += [f"initialize to s0 begin {initialization} end; {body} end; modvar m{n}: node;"]
    creations = (f"init m{n} with b{n};" for n in range(len(bodies)))
    return RandomSpec(
        "\n".join([*lines, "initialize begin", *creations, wiring, "end; end."]), Settings(**settings)
    )


DEPENDENCIES = {
    "an empty queue": systems(
        ["trans from s0 to s1 begin end; from s0 to s2 when q.ping priority 0 begin end;", SENDS],
        "connect m1.p to m0.q",
        closed=True,
    ),
    "a priority": systems(
        [SENDS, "trans from s0 to s1 begin end; from s0 to s2 when q.ping priority 0 begin end;"],
        "connect m0.p to m1.q",
        closed=True,
    ),
    "a parent": systems(
        [SENDS, "trans when q.ping begin end;"],
        "connect m0.p to m1.q",
        {1: (CHILD, "init k with kid_body")},
        closed=True,
    ),
    "a shared queue": systems([SENDS, SENDS, ""], "connect m0.p to m2.q; connect m1.p to m2.r"),
    "room in a queue": systems(
        [
            SENDS + "from s1 to s2 begin output p.ping end; from s1 to s2 begin end;",
            "trans from s0 to s1 when q.ping begin end;",
        ],
        "connect m0.p to m1.q",
        queue_bound=1,
        closed=True,
    ),
    "an open point": systems([SENDS, "trans from s0 to s1 when r.ping begin end;"], "connect m0.p to m1.q"),
    "an environment step": systems(
        ["trans from s1 begin end;", SENDS, SENDS],
        "connect m1.p to m0.q; connect m2.p to m0.r",
        components=("m0", "m1"),
    ),
    "a component with no transitions": systems(
        ["", SENDS, SENDS, SENDS], "connect m3.p to m0.q; connect m1.p to m0.r", components=("m0", "m1", "m2")
    ),
    "a changing route": systems(
        ["trans from s0 to s1 begin terminate k end;", SENDS],
        "connect m1.p to m0.q",
        {0: (CHILD, "init k with kid_body; attach q to k.q")},
    ),
    "idle timeouts": systems(
        ["trans from s0 to s1 delay(1) begin end; from s1 begin end;"] * 2, "", timeouts="idle"
    ),
    "a cycle": systems(["trans from s0 to s1 begin end; from s1 to s0 begin end;", SENDS], ""),
}


@pytest.mark.parametrize("name", DEPENDENCIES)
def test_dependency(name):
    assert check_stubbornness(DEPENDENCIES[name])
    assert check_reductions(DEPENDENCIES[name])


def test_independent_systems_run_in_one_order():
    count = MAX_ACTORS + 10
    graph = systems([SENDS] * count, "").search(reductions=("stubborn",)).graph()
    assert graph.node_count < 2 * count
    assert len(Findings(graph).deadlocks) == 1


def test_six_philosophers_shrink_a_thousandfold():
    text = (MODELS / "philosophers.stl").read_text().replace("const N = 3", "const N = 6")
    graph = RandomSpec(text, Settings()).search(reductions=("stubborn",)).graph()
    (deadlock,) = Findings(graph).deadlocks
    assert graph.node_count < 369_664 / 1000
    # Each is hungry, is granted one fork, and takes it.
    assert len(graph.walk_to(deadlock).steps) == 3 * 6


def test_the_return_to_the_start_is_not_decided():
    spec = systems(["trans from s0 to s1 begin end; from s1 to s0 begin end;"] * 2, "")
    full, reduced = (Findings(spec.search(reductions=r).graph()) for r in ((), ("stubborn",)))
    assert full.decides_return
    assert not reduced.decides_return
    assert reduced.no_return is None


def test_a_search_in_instalments_or_up_to_a_limit_is_numbered_alike():
    spec = RandomSpec((CASES / "abp.stl").read_text(), Settings(reductions=("stubborn",)))
    whole, partial = spec.search().graph(), spec.search(limit=500).graph()
    known = partial.digraph.offsets[partial.expanded]
    assert partial.is_partial
    assert partial.digraph.targets[:known].tolist() == whole.digraph.targets[:known].tolist()
    search = Search(Space(whole.space.program))
    while not search.is_over:
        search.run(search.expanded + 7)
    assert search.graph().digraph.targets.tolist() == whole.digraph.targets.tolist()
