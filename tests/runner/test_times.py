"""Timers are judged against their bounds, by the real clock and by a virtual one."""

import sys
import time

import pytest

import fcce
from tests.runner.systems import machine, output
from tests.support import ROOT

TIMER = """from s0 to s1 when p.a name start: begin output p.x end;
from s1 to s0 when p.b name stop: begin end;
from s1 to s0 delay(60, 80) name expire: begin output p.y end;"""


class Virtual:
    def __init__(self, *seconds):
        self.delays = list(seconds)

    def reset(self):
        self.now, self.due, self.outputs = 0, None, []

    def send(self, message):
        if message["interaction"] == "b":
            self.due = None
        elif self.due is None:
            self.outputs.append(output("x"))
            self.due = self.now + (self.delays.pop(0) if self.delays[1:] else self.delays[0])

    def advance(self, seconds):
        self.now += seconds
        if self.due is not None and self.due <= self.now:
            self.due = None
            self.outputs.append(output("y"))

    def receive(self, timeout):
        return self.outputs.pop(0) if self.outputs else None


class Real:
    def __init__(self, seconds):
        self.inner = Virtual(seconds)

    def reset(self):
        self.inner.reset()
        self.began = time.monotonic()

    def _catch_up(self):
        self.inner.advance(time.monotonic() - self.began - self.inner.now)

    def send(self, message):
        self._catch_up()
        self.inner.send(message)

    def receive(self, timeout):
        self._catch_up()
        if not self.inner.outputs and self.inner.due is not None:
            time.sleep(min(timeout, self.inner.due - self.inner.now + 0.001))
            self._catch_up()
        return self.inner.receive(0)


def run(adapter, text=TIMER, settings=None, **options):
    specification = machine(text, **(settings or {}))
    return fcce.run(specification, fcce.generate(specification), adapter=adapter, shrink_time=0, **options)


@pytest.mark.parametrize(
    ("seconds", "told"),
    [(47, ""), (60, ""), (80, ""), (97, ""), (42, "cannot have expired"), (104, "was due"), (1e9, "was due")],
)
def test_a_virtual_timer_must_keep_its_bounds_give_or_take_a_quarter(seconds, told):
    result = run(Virtual(seconds))
    assert (result.failed, result.inconclusive) == (bool(told), 0)
    assert all(told in test.reason for test in result.tests)
    assert told or result.criteria[0].coverage == 100


@pytest.mark.parametrize(("seconds", "fails"), [(0.35, False), (0.03, True), (1.1, True), (1e6, True)])
def test_a_real_timer(seconds, fails):
    result = run(Real(seconds), time_factor=0.005)
    assert (result.passed, result.failed) == (not fails, fails)


def test_the_tolerance_can_be_set():
    assert run(Virtual(90), tolerance=2).failed
    assert not run(Virtual(20), tolerance=45).failed


def test_a_wrong_time_counts_only_if_it_repeats():
    specification, plan = machine(TIMER), fcce.Source("plan", "start expire")
    (test,) = fcce.run(specification, plan, adapter=Virtual(5, 70)).tests
    assert (test.verdict, test.attempts) == ("passed", 2)


def test_asking_for_any_timeouts_turns_it_off():
    assert not run(Virtual(5), settings={"timeouts": "any"}).failed


def test_a_timer_runs_on_while_other_transitions_fire():
    text = TIMER + " from s1 delay(50) provided not ticked name tick: begin ticked := true end;"
    settings = {"declarations": "var ticked: boolean;", "start": "ticked := false"}
    assert not run(Virtual(60), text, settings).failed
    assert run(Virtual(125), text, settings).failed


def test_a_timer_that_a_priority_hides_for_a_moment_runs_on():
    text = """from s0 to s1 when p.a begin output p.x end;
    from s1 delay(50) provided n = 0 priority 0 begin n := 1 end;
    from s1 provided n = 1 priority 0 begin n := 2 end;
    from s1 to s2 delay(60, 80) priority 1 begin output p.y end;"""
    assert not run(Virtual(60), text, {"declarations": "var n: 0..2;", "start": "n := 0"}).failed


def test_a_failure_shows_times_the_state_and_the_lines():
    text = run(Virtual(5)).tests[0].explanation()
    assert "?p.a  at " in text
    assert "state: it = s1" in text
    assert "it.expire (line 7)" in text


PROGRAM = """
import json, sys
from tests.runner.test_times import Virtual
timer = Virtual(float(sys.argv[1]))
for line in map(json.loads, sys.stdin):
    if "reset" in line:
        timer.reset()
        answers = [{"ready": True, "clock": True}]
    elif "sync" in line:
        answers = [{"idle": True}]
    else:
        timer.advance(line["advance"]) if "advance" in line else timer.send(line)
        answers = iter(lambda: timer.receive(0), None)
    for answer in answers:
        print(json.dumps(answer), flush=True)
"""


@pytest.mark.parametrize(("seconds", "fails"), [(70, False), (110, True)])
def test_a_program_may_have_a_virtual_clock(seconds, fails, monkeypatch):
    monkeypatch.chdir(ROOT)
    result = run(None, command=[sys.executable, "-c", PROGRAM, str(seconds)])
    assert (result.passed, result.failed) == (not fails, fails)
