"""Selections and exact timeouts on every command. `space/test_random_specs.py` checks the graphs."""

import csv
import io

import pytest

import fcce
from benchmarks.claims import agrees
from fcce_generators.criteria import CRITERIA
from tests.support import CASES, MODELS, SPECS, from_text

COLLISION, KEEPALIVE = CASES / "collision.stl", CASES / "keepalive.stl"


def machine(transitions, declarations="", start="", **settings):
    text = f"""specification m systemactivity; {declarations} state s0, s1, s2;
    initialize to s0 begin {start} end; trans {transitions} end."""
    return from_text(text, **{"timeouts": "exact"} | settings)


def test_a_finding_marks_the_step_that_was_selected_earlier(cli):
    assert "2. r.call [selected earlier]" in cli("explore", COLLISION).out
    steps = fcce.explore(fcce.load(COLLISION)).findings[0].trail.steps
    assert [step.timing for step in steps] == ["", "selected earlier"]


def test_a_tree_shows_configurations_with_early_selections_and_delays(cli):
    tree = cli("tree", COLLISION).out
    assert tree.count("[selected earlier]") == 2
    assert "8 configurations and 12 edges: the whole graph" in tree
    assert "r.quick [delay 2..4] → c1" in cli("tree", CASES / "race.stl", "--timeouts", "exact").out


def test_a_finding_shows_waits_and_times():
    spec = fcce.load(SPECS / "lease.stl", constants={"lag": 3}, timeouts="exact")
    timings = {step.fired: step.timing for step in fcce.explore(spec).errors[0].trail.steps}
    # Only the slowest delivery lets the lease run out in use, so what follows narrows its wait.
    assert (timings["lines[1].deliver"], timings["s.expire"]) == ("wait 3, at 4", "wait 7, at 11")


def test_every_format_of_a_suite_shows_them():
    suite = fcce.generate(fcce.load(CASES / "race.stl", timeouts="exact"), "all-transitions")
    (sequence,) = suite
    assert [step.fired[0] for step in sequence.steps] == ["r.quick", "r.touching", "r.quick", "r.early"]
    assert (sequence.waits, sequence.times) == ([(2, 4), (3, 3), (2, 4), (1, 3)], [2, 5, 7, 8])
    texts = {format: "".join(suite.pieces(format)) for format in ("json", "text", "csv", "mermaid")}
    assert '"times":[2,5,7,8]' in texts["json"]
    assert "r.touching [wait 3, at 5]" in texts["text"]
    assert [row["timing"] for row in csv.DictReader(io.StringIO(texts["csv"]))][1] == "wait 3, at 5"
    assert "wait 3, at 5" in texts["mermaid"]
    assert [each.early for each in fcce.generate(fcce.load(COLLISION), "all-transitions") if each.early]


def test_simulation_keeps_to_the_timers(cli):
    out = cli("simulate", CASES / "restart.stl", "--timeouts", "exact").out
    assert "c.again [wait 4, at 8]" in out
    assert "c.overall [wait 2, at 10]" in out


@pytest.mark.parametrize("criterion", CRITERIA)
@pytest.mark.parametrize("path", [COLLISION, KEEPALIVE], ids=lambda path: path.stem)
def test_a_suite_scores_what_it_claims(path, criterion):
    assert agrees(fcce.load(path, timeouts="exact"), criterion)


def test_requirements_are_about_configurations():
    suite = fcce.generate(fcce.load(KEEPALIVE, timeouts="exact"), ["all-configurations", "all-transitions"])
    assert [(each.requirements, each.covered) for each in suite.criteria] == [(5, 5), (11, 11)]
    assert {step.target for sequence in suite for step in sequence.steps} == set(range(5))
    graph = fcce.graph(fcce.load(KEEPALIVE, timeouts="exact"))
    assert (graph.to_networkx().number_of_nodes(), len(list(graph.edges()))) == (5, 11)


def test_a_trace_that_the_timers_rule_out_is_impossible():
    trace = fcce.Source("trace", "again, again, again")
    verdicts = [
        fcce.score(fcce.load(CASES / "restart.stl", timeouts=way), trace).sequences[0].verdict
        for way in ("any", "exact")
    ]
    assert verdicts == ["legal", "impossible"]
    assert not fcce.score(fcce.load(COLLISION), fcce.Source("trace", "l.call, r.call")).impossible


def test_mutation_and_regression_see_the_length_of_a_delay():
    text = """specification m systemactivity; default individual queue; const short = 2; long = 5;
    channel c(a, b); by a: x; y; ip p: c(a); state s0, s1; initialize to s0 begin end;
    trans from s0 to s1 delay(short) begin output p.x end;
    from s0 to s1 delay(3) begin output p.y end; from s1 delay(long) begin end; end."""
    for timeouts, is_seen in (("exact", True), ("any", False)):
        old, new = (from_text(each, timeouts=timeouts) for each in (text, text.replace("(short)", "(long)")))
        suite = fcce.generate(old, "all-transitions")
        assert bool(fcce.regress(old, new, suite).revealing) == is_seen
        killed = fcce.mutate(old, suite, strategy="drop-delay").to_json()["killed"]
        assert bool(killed) == is_seen


def test_what_only_exact_timeouts_rule_out_says_so():
    spec = fcce.load(CASES / "race.stl", timeouts="exact")
    (dead,) = fcce.explore(spec).dead
    (uncovered,) = fcce.generate(spec, "all-declared-transitions").criteria[0].uncovered
    assert dead.status == uncovered.status == "infeasible"
    assert dead.reason.endswith("with exact timeouts")
    assert uncovered.reason.endswith("with exact timeouts")


def test_the_work_does_not_depend_on_the_size_of_the_constants():
    sizes = set()
    for unit in (1, 1000003):
        spec = fcce.load(
            MODELS / "fischer.stl", timeouts="exact", constants={"Write": 2 * unit, "Wait": 3 * unit}
        )
        sizes.add(fcce.graph(spec).tree().graph.node_count)
    assert len(sizes) == 1


@pytest.mark.parametrize("timeouts", ["any", "exact"])
def test_a_lower_bound_above_the_upper_fails(timeouts):
    (error,) = fcce.explore(
        machine("delay(n, 2) begin end;", "var n: 0..3;", "n := 3", timeouts=timeouts)
    ).errors
    assert "a delay of at least 3 and at most 2" in error.message


@pytest.mark.parametrize("later", [0, 9])
def test_a_running_timer_keeps_the_bounds_that_it_started_with(later):
    spec = machine(
        f"""from s0, s1 to s2 delay(n, 5) priority 0 name late: begin end;
        from s0 to s1 delay(1) priority 1 name change: begin n := {later} end;
        from s1 to s2 delay(1) priority 1 name sooner: begin end;""",
        "var n: 0..9;",
        "n := 4",
    )
    analysis = fcce.explore(spec)
    assert (analysis.dead_transitions, analysis.errors) == (["late"], [])


def test_a_delay_that_is_chosen_may_take_any_of_its_values():
    spec = machine(
        """from s0 to s1 delay(backoff) name retry: begin end;
        from s0 to s2 delay(3) name soon: begin end;
        from s0 to s2 delay(5) name never: begin end;""",
        "function backoff: integer; primitive;",
        primitives={"backoff": lambda: iter([2, 3, 4])},
    )
    assert fcce.explore(spec).dead_transitions == ["never"]


def test_a_specification_with_nothing_to_remember_has_no_tables():
    assert fcce.load(SPECS / "abp.stl").space().memory.current() is None
    assert fcce.load(MODELS / "commit.stl", timeouts="exact").space().memory.current() is None


def test_many_timers_and_zones_make_room():
    spec = machine(
        "any i: 1..20 do provided not done[i] delay(i, i + 1) begin done[i] := true end;",
        "var done: array [1..20] of boolean;",
        "all i: 1..20 do done[i] := false",
    )
    # The first k have fired, or all of the first k + 1 but the k-th.
    assert fcce.explore(spec).configurations == 21 + 19
