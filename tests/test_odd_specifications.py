"""Commands must agree with each other where a specification is broken, endless or ambiguous."""

from types import SimpleNamespace

import pytest

import fcce
from estelle.space.search import Search
from estelle.support import watch
from estelle.support.stops import Stopped
from fcce_generators.covering import model as coverage_model
from tests.support import CASES, SPECS

TEXT = """
specification odd; default individual queue;
channel wire(user, shop); by user: go; by shop: done(v: integer);
module m systemactivity; ip p: wire(shop) end;
body b for m; var x: integer; {} end;
modvar i: m; initialize begin init i with b end; end.
"""
COUNTER = "initialize begin x := 0 end; trans when p.go begin x := x + 1; output p.done(x) end;"
RACE = """initialize begin x := 0 end;
trans when p.go provided x = 0 name ask: begin x := 1 end;
trans provided x = 1 name answer: begin x := 0; output p.done(1) end;
trans provided x = 1 delay(1) name give_up: begin x := 0; output p.done(2) end;"""


@pytest.fixture
def written(tmp_path):
    def write(body):
        (tmp_path / "odd.stl").write_text(TEXT.format(body))
        return tmp_path / "odd.stl"

    return write


@pytest.mark.parametrize(
    "command", ["requirements", "compare --no-mutation", "gen --complete", "score --fail-under 90 SUITE"]
)
def test_nothing_is_called_covered_when_initialisation_fails(cli, written, tmp_path, command):
    spec = written("initialize begin x := 0; x := 1 div x end;")
    (suite := tmp_path / "suite.json").write_text('{"sequences": []}')
    name, *rest = (suite if word == "SUITE" else word for word in command.split())
    result = cli(name, spec, *rest)
    assert (result.code, result.out, result.err.count("error:")) == (2, "", 1)
    assert "division by zero" in result.err


def test_compare_tells_of_failing_steps_as_gen_does(cli, written):
    spec = written("initialize begin x := 0 end; trans when p.go begin x := 1 div x end;")
    generated, compared = cli("gen", spec), cli("compare", spec, "--no-mutation", "-c", "all-transitions")
    assert (compared.code, compared.err) == (generated.code, generated.err) != (0, "")


def test_an_online_run_on_a_partial_graph_is_partial(cli, written):
    spec = written(COUNTER)
    result = cli("run", spec, "--online", "--against", spec, "--max-configurations", 5, "--json")
    assert (result.code, result.json["partial"], result.json["failed"]) == (3, True, 0)


def test_json_is_printed_when_a_limit_leaves_no_result(cli):
    result = cli("gen", SPECS / "paper_abp.stl", "-c", "all-simple-paths", "--limit", 5, "--json")
    assert (result.code, result.json["partial"]) == (3, True)
    assert "more than 5" in result.json["stopped"]


def test_one_cut_step_is_singular(cli):
    assert "1 step was cut" in cli("gen", CASES / "queue_bound.stl").out


def test_a_run_says_why_it_credits_less_than_its_suite_claims(cli, tmp_path):
    spec, suite = CASES / "idle_inputs.stl", tmp_path / "suite.json"
    cli("gen", spec, "-o", suite)
    assert "less is credited than the suite claims" in cli("run", spec, suite, "--against", spec).out


class Impatient:
    def reset(self):
        self.outputs = []

    def send(self, message):
        self.outputs.append({"point": "p", "interaction": "done", "parameters": {"v": 2}})

    def receive(self, timeout):
        return self.outputs.pop() if self.outputs else None


@pytest.mark.parametrize("criteria", ["all-transitions", None])
@pytest.mark.parametrize(("timeouts", "failed"), [("idle", 1), ("any", 0)])
def test_a_verdict_on_idle_timeouts_does_not_depend_on_coverage(written, criteria, timeouts, failed):
    specification = fcce.load(written(RACE), timeouts=timeouts)
    suite = fcce.Source("names", "ask, answer")
    assert fcce.run(specification, suite, adapter=Impatient, criteria=criteria).record.failed == failed


def interrupted_at(configurations, monkeypatch):
    """The next search meets Ctrl-C once it has found that many."""
    go_on, pending = Search._go_alone, [True]

    def interrupting(search, *arguments):
        go_on(search, *arguments)
        if len(search.space.nodes) > configurations and pending and pending.pop():
            search.space.watch.interrupt()

    monkeypatch.setattr(Search, "_go_alone", interrupting)


def test_ctrl_c_leaves_gen_a_suite_that_is_quick_to_make(monkeypatch):
    monkeypatch.setattr("estelle.support.watch._GRACE_SECONDS", 60)  # A busy machine can need more than 2.
    monkeypatch.setattr(coverage_model, "SALVAGED", 50)
    interrupted_at(100, monkeypatch)
    specification = fcce.load(SPECS / "abp.stl")
    suite = fcce.generate(specification, "all-configurations")
    assert suite.header.stopped.startswith("interrupted")
    assert (
        suite.header.criteria[0].covered
        == 50
        == fcce.score(specification, suite, "all-configurations").criteria[0].covered
    )


def test_compiling_does_not_use_up_the_time_to_salvage_a_result(monkeypatch):
    clock = SimpleNamespace(now=1.0)
    monkeypatch.setattr(watch, "time", SimpleNamespace(monotonic=lambda: clock.now))
    monkeypatch.setattr(watch, "COMPILING", type(watch.COMPILING)())
    limited = watch.Watch(fcce.Limits(seconds=1))
    clock.now += 2
    limited.wind_up(limited.passed())
    with watch.COMPILING:
        clock.now += 30
        assert not limited.passed()
    clock.now += 1
    assert not limited.passed()
    clock.now += 2
    assert limited.passed()


@pytest.mark.parametrize("work", [fcce.compare, lambda abp: fcce.score(abp, fcce.Source("names", "send"))])
def test_ctrl_c_in_the_search_ends_the_work_that_would_follow(monkeypatch, work):
    interrupted_at(100, monkeypatch)
    with pytest.raises(Stopped, match="interrupted"):
        work(fcce.load(SPECS / "abp.stl"))
