import pytest

import fcce
from tests.support import CASES, MODELS, SPECS, from_text

SERVER = """
specification served; default individual queue;
type %s;
channel service(user, provider); by user: put(item: thing);
module server systemactivity; ip u: service(provider); end;
body server_body for server;
  var limit: integer;
  initialize begin limit := 40 end;
  trans when u.put %s;
end;
modvar s: server;
initialize begin init s with server_body end;
end.
"""
DICE = """
specification dice systemactivity;
var total: 0..12; low, high: integer;
function roll(sides: integer): integer; primitive;
procedure order(var a, b: integer); primitive;
initialize begin total := 0 end;
trans provided total = 0
  name throw: begin low := roll(3); high := 2; order(low, high); total := low * high end;
end.
"""


def inputs_tried(types, transition="begin end", **settings):
    suite = fcce.generate(from_text(SERVER % (types, transition), **settings))
    return sorted(
        (step.inputs[0].parameters["item"] for sequence in suite for step in sequence.steps), key=repr
    )


def test_a_finding_comes_with_a_shortest_sequence_of_changes(cli):
    result = cli("explore", CASES / "common_queue.stl", "--json")
    deadlock = result.json["findings"][0]
    assert (result.code, deadlock["kind"]) == (1, "deadlock")
    assert [(step["fired"], step["changes"]) for step in deadlock["trail"]["steps"]] == [
        ("y.send", {"y": "spent", "r.common queue": "<b.ping>"}),
        ("x.send", {"x": "spent", "r.common queue": "<b.ping, a.ping>"}),
    ]
    assert (result.json["unspecified_receptions"], result.json["returns_to_start"]) == (2, False)
    assert cli("explore", CASES / "common_queue.stl", "--allow-deadlock").code == 0


def test_each_failing_line_is_told_with_its_cause(cli):
    result = cli("explore", CASES / "failing_steps.stl", "--json")
    assert result.code == 1
    assert {error["line"]: error["message"].partition("fails: ")[2] for error in result.json["errors"]} == {
        15: "calls are nested a thousand deep",
        20: "blank is undefined",
        22: "index 3 is outside 1..2",
        23: "division by zero",
        24: "no case matches 0",
        25: "p is nil",
        26: "w is undefined",
        27: "a million statements ran in one transition",
        29: "value -1 is outside 0..3",
    }


def test_a_failing_initialisation_is_a_finding(cli, tmp_path):
    path = tmp_path / "start.stl"
    path.write_text(
        "specification s systemactivity; var n: 0..1;\ninitialize begin n := 1; n := n + 1 end; end."
    )
    for command in ("explore", "gen"):
        result = cli(command, path)
        assert result.code == 1
        assert "start.stl:2:31: error: value 2 is outside 0..1" in result.out + result.err


def test_dead_transitions_and_the_way_back():
    analysis = fcce.explore(fcce.load(CASES / "delay.stl"))
    assert (analysis.dead_transitions, {each.status for each in analysis.dead}) == (
        ["starve", "too_slow"],
        {"infeasible"},
    )
    assert fcce.explore(fcce.load(SPECS / "abp.stl")).returns_to_start is True
    assert fcce.explore(fcce.load(SPECS / "abp.stl", reductions=("stubborn",))).returns_to_start is None


def test_a_graph_of_exactly_the_limit_is_complete(cli):
    assert not cli("explore", SPECS / "paper_abp.stl", "--max-configurations", 16, "--json").json["partial"]
    result = cli("explore", SPECS / "paper_abp.stl", "--max-configurations", 15, "--json")
    assert (result.code, result.json["configurations"], result.json["deadlocks"]) == (3, 15, 0)
    assert result.json["returns_to_start"] is None


@pytest.mark.parametrize(
    ("path", "flags", "told"),
    [
        (MODELS / "commit.stl", ["--max-branching", 6], "prepare has the most choices"),
        (
            MODELS / "counter.stl",
            ["--const", "N=2000000000", "--max-configurations", 0, "--max-time", 0.05],
            "--max-time",
        ),
        (
            MODELS / "counter.stl",
            ["--const", "N=2000000000", "--max-configurations", 0, "--max-memory", "1M"],
            "--max-memory",
        ),
        (SPECS / "abp.stl", ["--max-configurations", 5000], "network.n[1] ("),
    ],
)
def test_a_limit_makes_the_result_partial_and_names_the_culprit(cli, path, flags, told):
    result = cli("explore", path, *flags)
    assert result.code == 3
    assert told in result.out.partition("PARTIAL")[2]


def test_wide_inputs_are_tried_around_what_they_are_compared_with():
    assert inputs_tried("thing = integer", "provided item <> limit begin end") == [-1, 0, 1, 39, 41]
    assert inputs_tried("thing = 10..99", "begin case item of 20: ; otherwise end end") == [
        10,
        19,
        20,
        21,
        99,
    ]
    assert inputs_tried("thing = 10..99", domains={"item": "12, 15..16"}) == [12, 15, 16]
    assert inputs_tried("thing = (a, b, c)", domains={"THING": "C"}) == ["c"]


def test_past_256_combinations_each_sample_of_a_real_is_tried_once():
    assert len(inputs_tried("thing = array [1..5] of real")) == 3**5
    assert inputs_tried("thing = array [1..6] of real") == [[-1] * 6, [0] * 6, [1] * 6]


def test_inputs_select_one_variant():
    assert inputs_tried("thing = record case on: boolean of true: (n: 0..1); false: () end") == [
        {"on": False},
        {"on": True, "n": 0},
        {"on": True, "n": 1},
    ]


@pytest.mark.parametrize(
    ("settings", "told"),
    [
        ({"domains": {"iten": "1"}}, "did you mean item"),
        ({"domains": {"item": "5"}}, "outside 10..99"),
        ({"components": ("t",)}, "creates no instance"),
    ],
)
def test_a_flag_that_fits_nothing_is_refused(settings, told):
    with pytest.raises(fcce.InputError, match=told):
        inputs_tried("thing = 10..99", **settings)


def test_an_input_with_too_many_values_stops_at_once():
    analysis = fcce.explore(
        from_text(SERVER % ("thing = array [1..100] of boolean", "provided false begin end"))
    )
    assert "put has more than 1,000,000 combinations" in analysis.stopped


def test_a_primitive_that_yields_is_a_choice(cli, tmp_path):
    spec, python = tmp_path / "dice.stl", tmp_path / "dice.py"
    spec.write_text(DICE)
    assert "--primitives" in cli("explore", spec).err
    python.write_text(
        "def roll(sides):\n    yield from range(1, sides + 1)\n\norder = lambda *pair: sorted(pair)\n"
    )
    findings = cli("explore", spec, "--primitives", python, "--json").json["findings"]
    assert [finding["trail"]["end"] for finding in findings if finding["kind"] == "deadlock"] == [
        {"total": "2", "low": "1", "high": "2"},
        {"total": "4", "low": "2", "high": "2"},
        {"total": "6", "low": "2", "high": "3"},
    ]
    python.write_text("def roll(sides):\n    return 'six'\n\norder = min\n")
    result = cli("explore", spec, "--primitives", python)
    assert result.code == 2
    assert "the primitive roll(3) went wrong" in result.err


@pytest.mark.parametrize("answer", ["return next(turns) % 3", "yield next(turns) % 3"])
def test_a_primitive_that_changes_its_answer_is_refused(cli, tmp_path, answer):
    spec, python = tmp_path / "dice.stl", tmp_path / "dice.py"
    spec.write_text(DICE)
    python.write_text(f"turns = iter(range(999))\norder = lambda *pair: pair\ndef roll(sides): {answer}\n")
    result = cli("explore", spec, "--primitives", python)
    assert result.code == 2
    assert "roll(3) changed its answer" in result.err


def test_fields_that_must_differ_are_solved_for():
    every = " and ".join(f"(item.{name} in [2, 5, 7])" for name in "abc")
    text = SERVER % ("thing = record a, b, c: 0..8 end", f"provided {every} and (item.a <> item.b) begin end")
    assert not fcce.explore(from_text(text)).dead


def test_a_change_to_a_large_variable_is_told_cell_by_cell():
    text = """specification s systemactivity; var i: 1..3; a: array [1..99] of char;
    initialize begin i := 1 end; trans provided i < 3 begin a[i] := 'x'; i := i + 1 end; end."""
    trail = fcce.explore(from_text(text)).findings[0].trail
    assert [step.changes for step in trail.steps] == [{"i": "2", "a[1]": "'x'"}, {"i": "3", "a[2]": "'x'"}]
    assert trail.end["a"].startswith("['x', 'x', ?")


def test_endless_recursion_inside_deep_statements_is_a_failing_step():
    text = f"specification s systemactivity; procedure p; begin {'if true then ' * 380} p end; "
    [error] = fcce.explore(from_text(text + "trans begin p end; end.")).errors
    assert "nested" in error.message


def test_calls_of_a_routine_of_one_statement_count_towards_the_million():
    text = """specification s systemactivity; var n: integer;
    function f(d: integer): integer; begin if d = 0 then f := 0 else f := f(d - 1) + f(d - 1) end;
    trans begin n := f(60) end; end."""
    [error] = fcce.explore(from_text(text)).errors
    assert "a million statements" in error.message


def test_a_wide_forone_is_searched_once_and_branches_on_every_value():
    text = """specification s systemactivity; var side: boolean; state a, b; initialize to a begin end;
    trans from a to b begin
      forone k: 1..4000 suchthat odd(k) do forone j: 0..4 suchthat j - k mod 4 in [0, 1] do side := odd(j)
    end; end."""
    analysis = fcce.explore(from_text(text))
    assert (analysis.configurations, analysis.edges) == (3, 4000)


def test_deep_nesting_runs():
    chain = " else ".join(f"if n = {value} then n := {value + 1}" for value in range(150))
    total = " + ".join(["1"] * 300)
    loops = "for i := 1 to 1 do " + "with r do repeat " * 40 + "x := 1" + " until true" * 40
    text = f"""
    specification deep systemactivity; var n, i: integer; r: record x: integer end;
    initialize begin n := {total} - 300; {loops} end;
    trans begin {chain} end; end."""
    assert fcce.explore(from_text(text)).configurations == 151
