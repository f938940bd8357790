"""Timers are judged against their bounds, by the real clock and by a virtual one."""

import sys
import time

import pytest

import fcce
from tests.runner.systems import machine, output
from tests.support import ROOT, SPECS, from_text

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


@pytest.mark.parametrize(("between", "verdicts"), [(9, ["failed", "passed"]), (101, ["passed", "failed"])])
def test_on_a_virtual_clock_it_may_repeat_in_many_tries_or_a_later_test(between, verdicts):
    plans, adapter = fcce.Source("plans", "start expire\nstart expire"), Virtual(5, *[70] * between, 5, 70)
    assert [
        test.verdict for test in fcce.run(machine(TIMER), plans, adapter=adapter, shrink_time=0).tests
    ] == verdicts


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("inres", "provided number <> last\n", "provided false\n"),
        ("sliding_window", "wanted := (wanted + 1) mod modulus", "wanted := 1"),
    ],
)
def test_a_fault_behind_a_lossy_medium_is_failed(name, old, new):
    """Deadlines must outlast hidden steps, and timers must not pile up behind a silence."""
    specification = fcce.load(SPECS / f"{name}.stl")
    faulty = from_text(specification.model.source.text.replace(old, new))
    assert fcce.run(
        specification, list(fcce.generate(specification))[:3], adapter=fcce.Player(faulty), shrink_time=0
    ).failed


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


WRONG_TIMERS = {
    "early": TIMER.replace("60, 80", "20"),
    "late": TIMER.replace("60, 80", "200"),
    "at once": TIMER.replace("delay(60, 80)", ""),
    "never": TIMER.rpartition("\n")[0],
}


@pytest.mark.parametrize("name", WRONG_TIMERS)
def test_a_played_specification_is_judged_by_its_times(name):
    spec, wrong = machine(TIMER), machine(WRONG_TIMERS[name])
    suite = fcce.generate(spec)
    assert fcce.run(spec, suite, adapter=fcce.Player(wrong)).failed
    for seed in range(3):
        assert fcce.run(spec, suite, adapter=fcce.Player(spec, seed)).passed == len(suite)


def test_a_played_timer_runs_on_across_other_steps():
    ticking = """from s0 to s1 when p.a begin end; from s1 delay(4) begin output p.x end;
        from s1 to s0 delay(10) begin output p.y end;"""
    player, heard = fcce.Player(machine(ticking)), []
    player.send(output("a"))
    for second in range(1, 20):
        player.advance(1)
        heard += [(second, each["interaction"]) for each in [player.receive(0)] if each]
    assert heard == [(4, "x"), (8, "x"), (10, "y")]


def test_mutants_are_killed_by_their_times_and_only_those_with_the_same_timers_are_equivalent():
    spec = machine(TIMER.replace("begin output p.y", "begin v := 1; output p.y"), declarations="var v: 0..1;")
    strategy = "drop-delay,delete-transition,SSDL"

    def verdicts(specification, suite):
        results = fcce.mutate(specification, suite, strategy=strategy).to_json()["results"]
        return [each["verdict"] for each in results]

    assert sorted(set(verdicts(spec, fcce.generate(spec)))) == ["equivalent", "killed"]
    assert verdicts(spec, fcce.generate(spec)).count("equivalent") == 1
    short = fcce.Source("t", "start stop")
    assert sorted(set(verdicts(spec, short))) == ["equivalent", "killed", "live"]
    assert set(verdicts(spec, fcce.generate(spec, "mutation", strategy=strategy))) == {"equivalent", "killed"}
    assert verdicts(spec.with_settings(timeouts="any"), fcce.generate(spec)).count("equivalent") == 3


def log_verdict(text, spec=None, **options):
    (sequence,) = fcce.score(spec or machine(TIMER), fcce.Source("log", text), **options).sequences
    return sequence.complaint or sequence.verdict


@pytest.mark.parametrize("origin", [0, 1_800_000_000])
@pytest.mark.parametrize(
    ("ending", "seconds", "verdict"),
    [
        ("!p.y", 70, "legal"),
        ("!p.y", 46, "legal"),
        ("!p.y", 44, "log:3: run1 is impossible: interaction 3, !p.y, cannot happen at that time: its timer"),
        ("!p.y", 101, "cannot happen at that time: a timer was due"),
        ("?p.b", 99, "legal"),
        ("?p.b", 101, "cannot happen at that time: a timer was due"),
    ],
)
def test_the_times_of_a_log_are_judged(origin, ending, seconds, verdict):
    assert verdict in log_verdict(
        f"?p.a at {origin} s\n!p.x AT {origin}.0\n{ending} at {origin + seconds}s # c"
    )


def test_times_in_json_lines_follow_the_options():
    line = '{{"direction": "{}", "point": "p", "interaction": "{}", "time": {}}}\n'.format
    log = line("input", "a", 1) + line("output", "x", "null") + line("output", "y", 8)
    assert "impossible" in log_verdict(log)
    assert log_verdict(log, time_factor=0.1) == log_verdict(log, tolerance=60) == "legal"
    assert log_verdict(log, machine(TIMER, timeouts="any")) == "legal"
    with pytest.raises(fcce.InputError, match="earlier than that of line 3"):
        log_verdict(log + line("input", "a", 2))
    with pytest.raises(fcce.InputError, match="time must be a number"):
        log_verdict(line("input", "a", '"noon"'))


def test_a_wrong_time_behind_hidden_choices_is_made_to_repeat():
    """The sequence bit sticks, so a message is acknowledged but never delivered."""
    text = (SPECS / "inres.stl").read_text()
    specification, faulty = (
        from_text(each) for each in (text, text.replace("seq := 1 - seq", "seq := 1 - tries"))
    )
    result = fcce.run(specification, fcce.generate(specification), adapter=fcce.Player(faulty), shrink_time=0)
    assert "a timer was due" in next(test for test in result.tests if test.verdict == "failed").reason
