"""Tests that plan again, what becomes of their requirements, and long online runs."""

import asyncio
import socketserver
import threading
import time

import pytest

import fcce
from fcce_generators.observable.actions import actions_of
from fcce_generators.observable.replay import Replay
from tests.runner.systems import Scripted, machine, output, typed
from tests.support import CASES, SPECS

CHOICE = """from s0 to s1 when p.a name left: begin output p.x end;
from s0 to s2 when p.a name right: begin output p.y end;
from s2 to s3 when p.b name on: begin output p.y end;
from s3 to s1 when p.b name round: begin output p.y end;
from s1 when p.c name goal: begin output p.z end;"""
ECHO = """when p.a name ta: begin output p.x end; when p.b name tb: begin output p.y end;
when p.c name tc: begin output p.z end;"""


class Table(Scripted):
    def __init__(self, **answers):
        super().__init__()
        self.table = answers

    def send(self, message):
        self.sent.append(message["interaction"])
        self.outputs += map(output, self.table.get(message["interaction"], ""))


def statuses(result):
    return {each.id.rpartition(".")[2]: each.status for each in result.criteria[0].uncovered}


def test_a_test_finds_another_way_and_the_choice_is_declined():
    options = {"criteria": "all-declared-transitions"}
    result = fcce.run(machine(CHOICE), typed("left goal"), adapter=Table(a="y", b="y", c="z"), **options)
    assert (result.passed, statuses(result)) == (1, {"left": "declined"})
    assert fcce.run(machine(CHOICE), typed("left goal"), adapter=Table(a="y", b="y", c="x"), **options).failed


def test_a_hidden_choice_is_unforceable():
    specification = machine(
        "when p.a name one: begin output p.x end; when p.a name two: begin output p.x end;"
    )
    result = fcce.run(specification, typed("one"), adapter=Table(a="x"), criteria="all-declared-transitions")
    assert (result.passed, statuses(result)) == (1, {"one": "unforceable", "two": "missed"})


def test_an_implementation_that_never_answers_does_not_pass():
    specification = machine("when p.a name loud: begin output p.x end; when p.a name quiet: begin end;")
    for suite in (fcce.generate(specification), None):
        result = fcce.run(specification, suite, adapter=Table())
        assert result.inconclusive == len(result.tests) > 0


def test_a_late_output_is_not_taken_for_the_next_answer():
    class Late(Scripted):
        due = None

        def send(self, message):
            self.due = time.monotonic() + 0.08 if message["interaction"] == "a" else self.due

        def receive(self, timeout):
            left = self.due and self.due - time.monotonic()
            if self.due and left <= timeout:
                self.due = time.sleep(max(0, left))
                return output("x")
            return time.sleep(timeout)

    specification = machine("when p.a name ta: begin end; when p.b name tb: begin output p.x end;")
    assert fcce.run(specification, typed("ta tb"), adapter=Late(), timeout=0.3, shrink_time=0).failed


def test_a_suite_is_planned_for_a_tester_and_keeps_its_races():
    specification = fcce.load(SPECS / "faulty_handshake.stl")
    assert fcce.generate(specification).criteria[0].requirements == 26
    whole = specification.with_settings(timeouts="any", inputs="any")
    assert fcce.generate(whole).criteria[0].requirements == fcce.explore(specification).edges
    suite = fcce.generate(specification, "all-declared-transitions")
    racing = [each for each in suite if each.id.startswith("race")]
    assert any("discard" in name for each in racing for step in each.steps for name in step.fired)
    assert suite.criteria[0].coverage == 100
    assert fcce.score(specification, suite, "all-declared-transitions").criteria == suite.criteria
    result = fcce.run(specification, suite, adapter=fcce.Player(specification))
    assert result.passed == len(suite)


def test_each_seed_walks_differently_and_a_soak_goes_on():
    def walk(**options):
        adapter = Table(a="x", b="y", c="z")
        assert not fcce.run(machine(ECHO), adapter=adapter, **options).inconclusive
        return "".join(adapter.sent)

    assert walk(seed=1) == walk(seed=1)
    assert len({walk(seed=seed) for seed in range(8)}) > 2
    assert len(walk(duration=0.3)) > 2 * len(walk())


def test_each_failure_is_told_once_and_can_be_waived():
    def run(**options):
        return fcce.run(machine(ECHO), adapter=Table(a="y", b="z", c="z"), **options)

    assert run().failed == 1
    ids = [test.failure for test in run(keep_going=True).tests if test.verdict == "failed"]
    assert len(ids) == len(set(ids)) == 2
    assert (run(waive=ids[:1]).failed, run(waive=ids).failed, run(waive=ids).waived) == (1, 0, 2)


def test_an_adapter_may_be_async_and_an_error_in_closing_is_told():
    class Async:
        async def reset(self):
            self.outputs = asyncio.Queue()

        async def send(self, message):
            asyncio.get_running_loop().call_later(0.01, self.outputs.put_nowait, output("x"))

        async def receive(self, timeout):
            try:
                return await asyncio.wait_for(self.outputs.get(), timeout)
            except TimeoutError:
                return None

        async def close(self):
            raise OSError("stuck")

    test, closing = fcce.run(machine(ECHO), typed("ta"), adapter=Async, timeout=0.3).tests
    assert (test.verdict, closing.verdict) == ("passed", "error")
    assert "close raised OSError: stuck" in closing.reason


@pytest.mark.parametrize(("goodbye", "verdict"), [(b"", "passed"), (b"y\n", "failed"), (b"y", "error")])
def test_a_server_over_tcp(goodbye, verdict):
    class Handler(socketserver.StreamRequestHandler):
        def handle(self):
            while self.rfile.readline() == b"a\r\n":
                self.wfile.write(b"x\r")
                self.wfile.write(b"\n")
            self.wfile.write(goodbye)

    class Adapter(fcce.LineAdapter):
        def encode_line(self, message):
            return message["interaction"]

        def decode_line(self, point, line):
            return {"interaction": line}

        def closed(self, point):
            return {"interaction": "z"}

    specification = machine(ECHO + "when q.a name qa: begin output q.x end;")
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        Adapter.address = server.server_address
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            result = fcce.run(
                specification, typed("ta qa tc ta"), adapter=Adapter, timeout=0.3, shrink_time=0
            )
        finally:
            server.shutdown()
    assert [test.verdict for test in result.tests] == [verdict]


def test_values_are_drawn_from_all_that_go_the_same_way():
    class Echo(Scripted):
        def send(self, message):
            number = message["parameters"]["n"]
            self.sent.append(number)
            self.outputs.append(output("got", n=number & self.answers[0]) if number >= 0 else output("x"))

    specification = machine("""when p.put provided n >= 0 begin output p.got(n) end;
    when p.put provided n < 0 begin output p.x end;""")
    suite, right = fcce.generate(specification), Echo(-1)
    assert fcce.run(specification, suite, adapter=right).passed == len(suite)
    planned, drawn = right.sent[: suite.step_count], right.sent[suite.step_count :]
    assert max(planned) < 256 < max(drawn)
    assert [n < 0 for n in planned] == [n < 0 for n in drawn]
    assert fcce.run(specification, suite, adapter=Echo(255)).failed


@pytest.mark.parametrize(("answer", "fails"), [("x", False), ("y", True)])
def test_a_later_input_is_computed_from_a_value_that_the_implementation_picked(answer, fails):
    class Office(Scripted):
        def send(self, message):
            number = message["parameters"].get("n")
            self.outputs.append(
                output("got", n=7777) if number is None else output(answer if number == 7777 else "y")
            )

    text = """from s0 to s1 when p.a any k: 1..1000000 do name give: begin ticket := k; output p.got(k) end;
    trans from s1 to s0 when p.put provided n = ticket name serve: begin output p.x end;
    trans from s1 when p.put provided n <> ticket name refuse: begin output p.y end;"""
    specification, criterion = machine(text, declarations="var ticket: integer;"), "all-declared-transitions"
    result = fcce.run(
        specification, fcce.generate(specification, criterion), adapter=Office(), criteria=criterion
    )
    assert (result.failed, result.inconclusive) == (fails, 0)
    assert fails or result.criteria[0].coverage == 100


def test_a_failure_shrinks_its_values_and_simulate_draws_some():
    spec = machine("when p.put begin output p.got(n) end;")
    cutting = machine("when p.put begin if n < 1000 then output p.got(n) else output p.got(0) end;")
    (test,) = fcce.run(spec, fcce.generate(spec), adapter=fcce.Player(cutting), seed=1).tests
    assert test.sequence == ("?p.put(1000)",)
    simulation = fcce.simulate(spec, steps=30)
    assert len({step.inputs[0].parameters["n"] for run in simulation for step in run.steps}) == 30
    assert not fcce.score(spec, simulation).impossible


def test_inputs_that_one_step_takes_are_sent_together():
    specification = fcce.load(CASES / "synchronous_inputs.stl")
    (joint, *_) = (walk for walk in fcce.generate(specification).walks if len(next(walk.arcs()).step) == 2)
    actions = actions_of(Replay(joint.space), joint.moves(), blocks=False)
    assert [action.is_racing for action in actions] == [False, True]


def test_a_test_whose_way_is_declined_spends_its_steps_elsewhere():
    specification = machine("""from s0 to s1 when p.a name left: begin output p.x end;
    from s0 to s2 when p.a name right: begin output p.y end;
    from s2 when p.b name stay: begin end; from s1 when p.c name aside: begin output p.z end;""")
    options, plan = {"criteria": "all-declared-transitions", "retries": 0}, typed("right" + " stay" * 20)
    assert fcce.run(specification, plan, adapter=Table(a="x", c="z"), **options).passed == 1
    assert fcce.run(specification, plan, adapter=Table(a="x", c="y"), **options).failed == 1
