"""Nothing is called infeasible, equivalent, deadlocked or complete unless that is proved."""

import pytest

import fcce
from tests.runner.systems import machine
from tests.support import CASES, FAULTS, from_text


def test_a_guard_that_can_come_out_false_hides_nothing():
    assert fcce.explore(fcce.load(FAULTS / "coin.stl", primitives=FAULTS / "coin.py")).dead == []
    sure = fcce.load(FAULTS / "coin.stl", primitives={"coin": lambda: iter([True])})
    assert [(dead.name, dead.status) for dead in fcce.explore(sure).dead] == [("fallback", "infeasible")]


@pytest.mark.parametrize("timeouts", ["any", "idle", "exact"])
def test_nor_does_it_hold_back_a_child_or_a_timer(timeouts):
    text = """specification s systemactivity;
    module h activity; end; body b for h; trans delay(1) name below: begin end; end; modvar c: h;
    function pick: boolean; begin forone v: boolean suchthat true do pick := v end;
    initialize begin init c with b end; trans provided pick name above: begin end; end."""
    assert fcce.explore(from_text(text, timeouts=timeouts)).dead == []


@pytest.mark.parametrize(("name", "transition"), [("order", "one"), ("opaque", "hit")])
def test_what_an_assumption_rules_out_is_unknown(name, transition):
    spec = fcce.load(FAULTS / f"{name}.stl")
    analysis = fcce.explore(spec)
    assert {dead.name: dead.status for dead in analysis.dead}[transition] == "unknown"
    assert analysis.caveats
    assert not fcce.generate(spec, "all-declared-transitions").criteria[0].infeasible
    assert not fcce.mutate(spec, fcce.generate(spec), strategy="delete-transition").to_json()["equivalent"]


@pytest.mark.parametrize(
    ("loop", "matters"),
    [
        ("all i: r do a[i] := b[i] + a[i]", False),
        ("all i: r do a[i] := b[3 - i]", False),
        ("all i: r do n := n + a[i]", False),
        ("all i: r do if a[i] > 0 then n := 1", False),
        ("all i: r do begin t := a[i]; b[i] := t end", False),
        ("all i: r do bump(i)", False),
        ("all i: r do put(a[i])", False),
        ("all i: r; j: r do m[i, j] := 0", False),
        ("all i: 1..1 do n := i", False),
        ("all i: r do n := i; a[1] := n", True),
        ("all i: r do a[i] := a[3 - i]", True),
        ("all i: r do n := 2 * n + i", True),
        ("all i: r do begin n := n + 1; a[i] := n end", True),
        ("all i: r do if a[i] > 0 then n := 1 else n := 0", True),
        ("all i: r do begin b[i] := t; t := a[i] end", True),
        ("all i: r do bump(3 - i)", True),
        ("all i: r do begin put(a[1]); b[i] := a[1] end", True),
        ("all i: r; j: r do m[i, j] := m[j, i]", True),
    ],
)
def test_the_order_of_all_matters_only_if_turns_conflict(loop, matters):
    text = f"""specification s systemactivity; type r = 1..2;
    var a, b: array [r] of integer; m: array [r, r] of integer; n, t: integer;
    procedure bump(k: r); begin a[k] := a[k] * 2 + a[k] end;
    procedure put(var v: integer); begin v := 1 - v end;
    trans begin {loop} end; end."""
    assert bool(from_text(text).program().ordered_loops) == matters


@pytest.mark.parametrize("queue", ["individual", "common"])
def test_outputs_that_can_meet_in_one_queue_have_an_order(queue):
    text = f"""specification s systemactivity; default {queue} queue; channel c(a, b); by a: m;
    ip p: array [1..2] of c(a); q: array [1..2] of c(b); trans begin all i: 1..2 do output p[i].m end; end."""
    assert bool(from_text(text).program().ordered_loops) == (queue == "common")


def test_an_opaque_value_that_is_only_passed_on_leaves_proofs_standing():
    text = (FAULTS / "opaque.stl").read_text().replace("x <> y", "false").replace("x = y", "true")
    assert {dead.status for dead in fcce.explore(from_text(text)).dead} == {"infeasible"}


def test_a_deadlock_that_another_value_might_end_is_only_possible(cli, tmp_path):
    (path := tmp_path / "s.stl").write_text((FAULTS / "opaque.stl").read_text().replace("x = y", "x <> y"))
    result = cli("explore", path, "--json")
    assert (result.code, result.json["deadlocks"], result.json["possible_deadlocks"]) == (0, 0, 1)
    assert result.json["findings"][0]["kind"] == "possible deadlock"


def test_a_complete_suite_names_the_values_that_it_lacks():
    suite = fcce.generate_complete(fcce.load(FAULTS / "opaque.stl"))
    assert "values that were not sampled" in suite.complete.claim


def test_an_instance_that_waits_for_ever_is_found(cli):
    result = cli("explore", FAULTS / "one_stuck.stl")
    assert result.code == 1
    assert "stuck instance in c13: l waits for ever in state s1 while others run on" in result.out
    assert cli("explore", FAULTS / "one_stuck.stl", "--allow-deadlock").code == 0
    for reductions in ((), ("stubborn",)):
        assert fcce.explore(fcce.load(FAULTS / "one_stuck.stl", reductions=reductions)).stuck_instances == [
            "l",
            "r",
        ]


def test_an_instance_that_has_finished_or_shares_a_deadlock_is_not_stuck():
    text = (FAULTS / "one_stuck.stl").read_text()
    finished = text.replace("from s1 to s0 when p.pong", "from s0 when p.pong")
    assert fcce.explore(from_text(finished)).stuck_instances == ["r"]
    deadlocked = fcce.explore(from_text(text.replace("name tick", "provided not b name tick")))
    assert (deadlocked.stuck_instances, deadlocked.deadlocks) == ([], 1)


def test_a_stall_names_the_queue_and_its_owner():
    (finding, *_) = fcce.explore(fcce.load(CASES / "queue_bound.stl")).findings
    assert (finding.kind, finding.message) == (
        "stall",
        "every step is cut: far is full, and queue_bound is not taking from it",
    )


def test_a_stall_that_no_bound_could_help_is_a_deadlock(cli):
    result = cli("explore", CASES / "idle_cut.stl")
    assert result.code == 1
    assert "b.p is full, and b will never take from it, so no larger bound could help" in result.out


def test_a_mutant_is_not_equivalent_on_values_that_were_not_tried():
    spec = machine("when p.put provided n > 0 begin output p.x end;", domains={"n": "1"})
    assert not fcce.mutate(spec, fcce.generate(spec), strategy="ORRN").to_json()["equivalent"]
