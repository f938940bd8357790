import io
from pathlib import Path

import pytest

import fcce
from tests.support import CASES, EXAMPLES, SPECS

PAPER = SPECS / "paper_abp.stl"
RELAY = Path(__file__).parent / "stored" / "relay.stl"
COUNTER = """
specification counter systemactivity;
var n: integer;
initialize begin n := 0; writeln('ready') end;
trans name count: begin n := n + 1; writeln('n is ', n: 1) end;
end.
"""


@pytest.fixture
def counter(tmp_path):
    (tmp_path / "counter.stl").write_text(COUNTER)
    return tmp_path / "counter.stl"


@pytest.fixture
def session(cli, monkeypatch):
    def run(lines, *arguments):
        monkeypatch.setattr("sys.stdin", io.StringIO("\n".join(lines) + "\n"))
        return cli("simulate", *arguments, "--interactive")

    return run


def fired(path):
    return [[step.fired[0] for step in each.steps] for each in fcce.read_suite(path).sequences]


def test_a_seed_decides_the_runs(cli):
    first, again, other = (cli("simulate", PAPER, "--runs", 5, "--seed", n, "--json").json for n in (1, 1, 2))
    assert first == again
    assert first["sequences"] != other["sequences"]
    assert [len(sequence["steps"]) for sequence in first["sequences"]] == [20] * 5


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.stem)
def test_random_runs_are_legal_traces(path):
    specification = fcce.load(path, limits=fcce.Limits(configurations=200))
    text = "".join(fcce.simulate(specification, runs=3, steps=60).json_pieces())
    result = fcce.score(specification, fcce.Source("runs", text))
    assert [sequence.verdict for sequence in result.sequences] == ["legal"] * 3


def test_an_infinite_graph_is_simulated_and_write_prints(cli, counter):
    result = cli("simulate", counter, "--steps", 300, "--max-configurations", 10)
    assert result.code == 0
    assert "| ready\n    1. count\n       | n is 1\n" in result.out
    assert "| n is 300\n" in result.out


def test_the_criteria_given_score_the_runs_as_score_does(cli, tmp_path):
    criteria = "all-configurations,all-transitions,all-simple-paths"
    simulated = cli(
        "simulate", PAPER, "--runs", 5, "-c", criteria, "-o", tmp_path / "runs.json", "--json"
    ).json
    scored = cli("score", PAPER, tmp_path / "runs.json", "--json").json
    assert [c["covered"] for c in simulated["criteria"]] == [c["covered"] for c in scored["criteria"]]
    assert [c["requirements"] for c in scored["criteria"]] == [16, 37, 46]


def test_a_deadlock_ends_a_run_and_a_failing_step_is_a_finding(cli):
    stuck = cli("simulate", CASES / "initial_alternatives.stl", "--runs", 20, "--json")
    assert (stuck.code, {each["ending"] for each in stuck.json["sequences"]}) == (0, {"deadlock"})
    assert {each["start"] for each in stuck.json["sequences"]} == {0, 1, 2, 3}
    failed = cli("simulate", CASES / "failing_steps.stl")
    assert failed.code == 1
    assert "fails at line" in failed.out


def test_a_session_shows_changes_undoes_and_saves(session, tmp_path):
    path = tmp_path / "mine.json"
    result = session(["1", "send", "req1 goodack", "undo 2", "retrans", "new", "2", f"save {path}"], PAPER)
    assert "2. send\n       phase = ackwait, u = none\n  [1] reqit\n" in result.out
    assert fired(path) == [["sendit", "send", "retrans"], ["reqit"]]


def test_a_session_takes_any_input_and_survives_wrong_lines(session, tmp_path):
    wrong = [
        "0",
        "99",
        "undo",
        "undo x",
        "nonsense",
        "(",
        "save",
        f"save {RELAY}",
        "new 2",
        "²",
        "save /no/such/x",
    ]
    before = RELAY.read_text()
    result = session([*wrong, "load ?u.put(777)", "check pass", "random 2"], RELAY, "-o", tmp_path / "o.json")
    assert (result.code, RELAY.read_text()) == (0, before)
    assert "s.held = 777" in result.out
    assert "pass fits 2 steps" in result.out
    assert len(fired(tmp_path / "o.json")[0]) == 4
