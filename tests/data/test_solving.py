"""Wide inputs and choices, on cases that were worked out by hand."""

import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fcce
from estelle.symbolic import solver
from estelle.symbolic.terms import AND, NOT, Evaluation, constant, term, variable
from estelle.symbolic.tracing import ADD, EQUAL, LESS, MULTIPLY, SUBTRACT
from tests.data.random_data import random_data
from tests.support import CASES, FAULTS, SPECS, from_text


def taker(parameters, transitions, declarations="", start="", types="", **settings):
    text = f"""specification s; default individual queue; type word = 0..65535; {types}
    channel c(u, m); by u: put({parameters}); ask; by m: yes; no; say(v: word);
    module h systemactivity; ip p: c(m); end;
    body b for h; {declarations} state s0, s1, s2; initialize to s0 begin {start} end; trans {transitions} end;
    modvar it: h; initialize begin init it with b end; end."""
    return from_text(text, **settings)


def inputs(specification):
    steps = (step for each in fcce.generate(specification, "all-transitions") for step in each.steps)
    return sorted({tuple(message.parameters.values()) for step in steps for message in step.inputs})


def test_values_lie_at_both_sides_of_each_boundary():
    spec = taker(
        "n: word", "when p.put provided (n >= 100) and (n < 200) begin end; provided otherwise begin end;"
    )
    assert inputs(spec) == [(0,), (99,), (100,), (199,), (200,), (65535,)]
    assert fcce.explore(spec).caveats == []


@pytest.mark.parametrize(
    ("parameters", "guard", "declarations"),
    [
        ("a: row", "a[1] + a[2] * 256 + a[3] = 70000", ""),
        ("a: row; i: word", "(i in [1..3]) and (a[i] = 777 + i) and (i > 2)", ""),
        ("r: header", "(r.size * 4 = 1204) and r.urgent", ""),
        ("s: name", "s = 'fcce'", ""),
        ("s: name", "(s > 'fcce') and (s < 'fccg')", ""),
        ("f: flags", "(f * [1, 5, 20] = [5, 20]) and not (f <= [5, 20])", ""),
        ("n: word", "n in odd_ones", "var odd_ones: set of 0..9999;"),
        ("c: char", "succ(c) = 'q'", ""),
        (
            "n: word",
            "total(n) = 55",
            "function total(n: word): integer; var k, t: integer; begin t := 0; for k := 1 to n do t := t + k; total := t end;",
        ),
        (
            "n: word",
            "digits(n) = 4",
            "function digits(n: word): integer; begin if n < 10 then digits := 1 else digits := 1 + digits(n div 10) end;",
        ),
        (
            "n: word",
            "port(n)",
            "function port(n: word): boolean; begin case n of 8080: port := true; otherwise port := false end end;",
        ),
        ("a, b: long", "((a + b) mod 4294967296 = 5) and (a > 4000000000) and (b > 6)", ""),
        ("n: integer", "n * 3 = -123456", ""),
    ],
)
def test_the_one_value_that_fits_is_found(parameters, guard, declarations):
    types = """row = array [1..3] of word; header = record size: word; urgent: boolean end;
    name = packed array [1..4] of char; flags = set of 0..31; long = 0..4294967295;"""
    start = "odd_ones := [4321]" if "odd_ones" in guard else ""
    spec = taker(parameters, f"when p.put provided {guard} name hit: begin end;", declarations, start, types)
    assert fcce.explore(spec).dead == []


def test_a_real_is_sampled_and_that_is_said():
    analysis = fcce.explore(
        taker("x: real; n: word", "when p.put provided (x * 2 = 7) and (n = 9) begin end;")
    )
    assert [dead.status for dead in analysis.dead] == ["unknown"]
    assert (analysis.deadlocks, analysis.possible_deadlocks) == (0, 1)
    assert analysis.caveats == ["the values of put were sampled; --domain lists others"]


def test_a_primitive_in_the_way_leaves_it_unknown():
    transitions, declarations = (
        "when p.put provided fits(n) begin end;",
        "function fits(n: word): boolean; primitive;",
    )
    spec = taker("n: word", transitions, declarations, primitives={"fits": lambda n: n == 31337})
    assert [dead.status for dead in fcce.explore(spec).dead] == ["unknown"]


def test_past_its_budget_the_solver_gives_up_and_nothing_is_proved():
    guard = "(a > 0) and (b > 0) and (a * a * a + b * b * b = c * c * c)"
    analysis = fcce.explore(taker("a, b, c: 0..1000", f"when p.put provided {guard} begin end;"))
    assert ([dead.status for dead in analysis.dead], analysis.deadlocks) == (["unknown"], 0)


def test_a_solution_is_the_first_in_a_fixed_order():
    x, y = variable((0,), -1000, 1000), variable((1,), -1000, 1000)
    goals = [
        term(EQUAL, term(MULTIPLY, x, y), constant(-91)),
        term(LESS, y, constant(50)),
        term(LESS, constant(-50), y),
    ]
    assert solver.solve(goals) == {x: 7, y: -13}
    assert solver.solve(goals, preferred={x: -13}) == {x: -13, y: 7}


def test_a_value_that_is_kept_leaves_nothing_proved():
    transitions = """from s0 to s1 when p.put begin kept := n end;
    from s1 when p.ask provided kept * 2 = 7 name odd_: begin end; provided kept = 4242 name hit: begin end;"""
    analysis = fcce.explore(taker("n: word", transitions, "var kept: word;"))
    assert [(dead.name, dead.status) for dead in analysis.dead] == [("odd_", "unknown")]


def test_a_failure_that_only_a_kept_value_causes_is_found():
    transitions = "from s0 to s1 when p.put begin kept := n end; from s1 begin output p.say(9 div (kept - 500) mod 7) end;"
    assert len(fcce.explore(taker("n: word", transitions, "var kept: word;")).errors) == 1


def test_the_environment_of_a_component_is_solved_for():
    spec = fcce.load(CASES / "kept_and_forwarded.stl", components=["d"])
    assert (fcce.explore(spec).dead, fcce.explore(spec).caveats[0][:17]) == ([], "results hold unde")


def test_simulation_tries_the_values_that_were_solved_for():
    simulation = fcce.simulate(fcce.load(CASES / "header_check.stl"), steps=200)
    assert "h.in_place" in {step.fired[0] for run in simulation for step in run.steps}


@pytest.mark.parametrize(
    ("old", "new", "verdict"),
    [
        ("n > 100", "n >= 101", "equivalent"),
        ("n > 100", "n > 101", "live"),
        ("n > 100", "(n > 100) and (n <> 31337)", "live"),
        ("say(n)", "say(2 * n - n)", "equivalent"),
        ("say(n)", "say(n - ord(n mod 1000 = 777))", "live"),
        ("say(n)", "say(n - n div 7 * (65535 - n) mod 2 * (n - 101) mod 2)", "live"),
    ],
)
def test_an_edit_is_unobservable_only_if_it_is_so_for_every_value(old, new, verdict):
    text = "when p.put provided n > 100 begin output p.say(n) end;"
    before, after = (taker("n: word", each) for each in (text, text.replace(old, new)))
    (change,) = fcce.regress(before, after, fcce.generate(before, "all-declared-transitions")).changes
    assert (change.status == "unobservable") == (verdict == "equivalent")
    assert change.status != "unknown"


def test_a_complete_suite_tries_each_case_in_each_state():
    transitions = """from s0 when p.put provided n = 4242 to s1 begin output p.yes end; provided otherwise begin output p.no end;
    trans from s1 when p.put provided n + 1 = 78 to s0 begin output p.yes end; provided otherwise begin output p.no end;"""
    complete = fcce.generate_complete(taker("n: word", transitions)).complete
    assert (complete.states, {"p.put(4242)", "p.put(77)"} <= set(complete.inputs)) == (2, True)
    assert "only on the" in complete.claim


def scored(specification, text):
    return (
        fcce.score(specification, fcce.Source("log", text), "all-declared-transitions").sequences[0].verdict
    )


def test_a_choice_is_bound_from_the_output_that_shows_it():
    spec = fcce.load(CASES / "chosen_id.stl")
    log = "?u.ask\n!u.issue(4711)\n?u.redeem({})\n!u.served\n"
    assert [scored(spec, log.format(ticket)) for ticket in (4711, 4712)] == ["legal", "impossible"]
    assert scored(spec, "give(k = 4711), serve ?u.redeem(4711)") == "legal"
    assert scored(spec, "give, serve ?u.redeem(4711)") == "undecided"


def test_a_choice_is_solved_for_from_what_is_computed_from_it():
    transitions = """from s0 to s1 when p.ask any k: 0..999999 do provided k mod 2 = 1
    begin kept := k; output p.say((k + 5) mod 65536) end; trans from s1 when p.ask begin output p.say(kept div 65536) end;"""
    spec = taker("n: word", transitions, "var kept: integer;")
    assert scored(spec, "?p.ask\n!p.say(106)\n?p.ask\n!p.say(0)\n") == "legal"
    assert scored(spec, "?p.ask\n!p.say(106)\n?p.ask\n!p.say(3)\n") == "undecided"


def test_long_arithmetic_needs_a_literal_beyond_maxint():
    transitions = "when p.put provided n * 65536 mod 7 = 1 begin end;"
    assert [
        len(fcce.explore(taker("n: word", transitions, types=types)).errors)
        for types in ("", "t = 0..4294967295;")
    ] == [1, 0]


def test_a_specification_with_no_wide_input_never_imports_the_solver():
    program = "import fcce, sys; fcce.generate(fcce.load(sys.argv[1]), 'bro'); print('z3' in sys.modules)"
    paths = SPECS / "faulty_handshake.stl", CASES / "contradiction.stl"
    printed = [subprocess.check_output([sys.executable, "-c", program, path], text=True) for path in paths]
    assert printed == ["False\n", "True\n"]


def test_an_infeasible_constraint_gives_way_to_one_with_its_power():
    spec = fcce.load(FAULTS / "range.stl")
    suite = fcce.generate(spec, "bro")
    assert not suite.criteria[0].infeasible
    assert fcce.run(spec, suite, adapter=fcce.Player(fcce.load(FAULTS / "range_wrong.stl"))).failed


@pytest.mark.parametrize("seed", range(6))
def test_a_bro_suite_meets_bor(seed):
    spec = from_text(random_data(seed))
    assert not fcce.score(spec, fcce.generate(spec, "bro"), "bor").criteria[0].missed


@pytest.mark.parametrize(
    "statement",
    [
        "f := (n > 3) and (n < 9)",
        "use((n > 3) and (n < 9))",
        "output p.say(ord((n > 3) and (n < 9)))",
        "f := fits(n)",
    ],
)
def test_a_predicate_counts_wherever_it_stands(statement):
    declarations = "var f: boolean; procedure use(b: boolean); begin end;"
    declarations += "function fits(n: word): boolean; begin fits := (n > 3) and (n < 9) end;" * (
        "fits" in statement
    )
    (criterion,) = fcce.generate(
        taker("n: word", f"when p.put begin {statement} end;", declarations), "bor"
    ).criteria
    assert criterion.requirements == criterion.covered == 3


def test_dead_values_do_not_keep_a_path_from_its_start():
    spec = fcce.load(FAULTS / "one_place.stl")
    (criterion,) = fcce.generate(spec, "all-paths-k-c0").criteria
    assert criterion.requirements == criterion.covered == 2
    assert fcce.explore(spec).returns_to_start


def arithmetic(number):
    leaves = st.just(number) | st.integers(-12, 12).map(constant)
    operations = st.sampled_from([ADD, SUBTRACT, MULTIPLY, MULTIPLY])
    return st.recursive(leaves, lambda part: st.builds(term, operations, part, part), max_leaves=4)


@settings(max_examples=150)
@given(st.data(), st.integers(-30, 10), st.integers(1, 50), st.none() | st.integers(-40, 40))
def test_one_variable_gets_the_first_value_that_fits(data, low, size, wish):
    number = variable((0,), low, low + size)
    tests = st.builds(term, st.sampled_from([LESS, EQUAL]), arithmetic(number), arithmetic(number))
    claims = st.recursive(
        tests,
        lambda part: st.builds(term, st.just(NOT), part) | st.builds(term, st.just(AND), part, part),
        max_leaves=3,
    )
    goals = [term(LESS, constant(-31), number), *data.draw(st.lists(claims, max_size=2))]
    values = sorted(range(low, low + size + 1), key=lambda each: (each != wish, abs(each), each < 0))
    fitting = ({number: n} for n in values if all(Evaluation({number: n})[goal] for goal in goals))
    assert solver.solve(goals, (), None if wish is None else {number: wish}) == next(fitting, None)
