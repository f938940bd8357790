import random
import time
from collections import deque

import pytest

import fcce
from fcce.formats.suite import SequenceRecord
from tests.runner.systems import Scripted, machine, only_test, output, typed
from tests.support import SPECS, from_text

TIMEOUT = 0.002
ECHO = "when p.a name ax: begin output p.x end; when p.b name quiet: begin end;"
COIN = "when p.a name heads: begin output p.x end; when p.a name tails: begin output p.y end;"
TIMER = """from s0 to s1 when p.a name arm: begin end;
    from s1 to s0 delay(2, wait) name ring: begin output p.y end;
    from s1 to s0 when p.b name stop: begin output p.x end;"""


def timer():
    return machine(TIMER, declarations="var wait: integer;", start="wait := 30")


@pytest.mark.parametrize(
    ("names", "answers", "verdict", "expected", "observed"),
    [
        ("ax quiet ax", ["x", "", "x"], "passed", (), None),
        ("ax", ["y"], "failed", ("!p.x",), "!p.y"),
        ("ax", [""], "failed", ("!p.x",), "silence"),
        ("ax", ["xx"], "failed", ("silence",), "!p.x"),
        ("quiet ax", ["x", ""], "failed", ("silence",), "!p.x"),
    ],
)
def test_outputs_and_silence(names, answers, verdict, expected, observed):
    test = only_test(machine(ECHO), names, adapter=Scripted(*answers), shrink_time=0)
    assert (test.verdict, test.expected, test.observed) == (verdict, expected, observed)


def test_another_allowed_branch_is_inconclusive_and_tried_again():
    test = only_test(machine(COIN), "heads", adapter=Scripted("y"), retries=2)
    assert (test.verdict, test.attempts, test.expected, test.observed) == (
        "inconclusive",
        3,
        ("!p.x",),
        "!p.y",
    )

    class Alternating(Scripted):
        def reset(self):
            self.answers = ["y"] if self.answers == ["x"] or not self.sent else ["x"]
            super().reset()

    test = only_test(machine(COIN), "heads", adapter=Alternating())
    assert (test.verdict, test.attempts) == ("passed", 2)


def test_a_fault_off_the_plan_is_still_found():
    test = only_test(machine(COIN), "heads heads", adapter=Scripted("y", "z"))
    assert (test.verdict, test.expected, test.observed) == ("failed", ("!p.x", "!p.y"), "!p.z")


def test_coverage_is_the_branch_that_ran_and_not_the_planned_one():
    run = fcce.run(machine(COIN), typed("heads"), adapter=Scripted("y"), criteria="all-declared-transitions")
    (criterion,) = run.record.criteria
    assert criterion.covered == 1
    assert ["heads" in missed.id for missed in criterion.uncovered] == [True]


def test_branches_that_look_alike_are_not_credited():
    twins = machine("when p.a name one: begin output p.x end; when p.a name other: begin output p.x end;")
    record = fcce.run(twins, typed("one"), adapter=Scripted("x")).record
    assert (record.passed, record.criteria[0].covered) == (1, 0)


def test_an_output_may_cross_an_input_and_the_log_is_still_legal(tmp_path):
    """The timer rings just before b arrives, so b is heard of first but taken second."""
    crossing = machine(
        TIMER + "from s0 when p.b name late: begin output p.z end;",
        declarations="const wait = 3;",
        timeouts="any",
    )
    run = fcce.run(crossing, typed("arm stop"), adapter=Scripted("", "yz"), retries=0, criteria=None)
    assert (run.record.inconclusive, run.record.failed) == (1, 0)
    run.save_log(tmp_path / "log")
    assert (tmp_path / "log").read_text().splitlines()[1:] == ["?p.a", "!p.y", "?p.b", "!p.z"]
    assert not fcce.score(crossing, tmp_path / "log").impossible
    assert only_test(crossing, "arm stop", adapter=Scripted("", "yx")).verdict == "failed"


@pytest.mark.parametrize(("point", "verdict"), [("q", "passed"), ("p", "failed")])
def test_inputs_overtake_each_other_only_at_different_points(point, verdict):
    spec = machine(f"""from s0 to s1 when p.a name first: begin end;
        from s1 to s3 when {point}.b name second: begin end;
        from s0 to s2 when {point}.b name early: begin end;
        from s2 to s3 when p.a name late: begin output p.y end;""")

    class Slow(Scripted):
        def receive(self, timeout):
            return super().receive(timeout) or time.sleep(timeout)

    assert only_test(spec, "first second", adapter=Slow("", "y"), retries=0, timeout=0.05).verdict == verdict


def test_waits_follow_the_delay_and_the_time_factor():
    waits = []

    class Virtual(Scripted):
        def receive(self, timeout):
            waits.append(timeout)
            return output("y") if timeout > 10 else None

    test = only_test(
        timer().with_settings(timeouts="any"), "arm ring", adapter=Virtual(), time_factor=0.5, timeout=2
    )
    assert (test.verdict, max(waits)) == ("passed", 17)


def test_a_timer_that_never_fires_is_no_pass():
    options = {"adapter": Scripted(), "time_factor": 0.001, "timeout": 0.3, "shrink_time": 0}
    assert only_test(timer(), "arm ring", **options).verdict == "failed"
    assert only_test(timer().with_settings(timeouts="any"), "arm ring", **options).verdict == "inconclusive"


def test_a_slow_adapter_is_given_the_whole_timeout_only_where_it_matters():
    waits = []

    class Slow(Scripted):
        def receive(self, timeout):
            if not self.outputs:
                waits.append(timeout)
                time.sleep(timeout)
            return super().receive(timeout)

    test = only_test(machine(ECHO), "ax quiet " * 10, adapter=Slow(*["x", ""] * 10), timeout=0.1)
    assert test.verdict == "passed"
    assert waits.count(0.1) == 3  # To learn that it is slow, once before an answer, and at the end.


def test_slow_outputs_do_not_hide_one_too_many():
    class Dawdling(Scripted):
        def receive(self, timeout):
            time.sleep(0.03)
            return super().receive(timeout)

    spec = machine("""from s0 to s1 when p.a name go: begin end;
        from s1 to s2 begin output p.x; output p.x end;""")
    assert only_test(spec, "go", adapter=Dawdling("xxx"), timeout=0.04).verdict == "failed"


def test_a_cycle_of_hidden_steps_allows_silence_and_a_chain_does_not():
    chain = """from s0 to s1 when p.a name go: begin end; from s1 to s2 name think: begin end;
        from s2 to s0 name say: begin output p.x end;"""
    assert only_test(machine(chain), "go think say", adapter=Scripted()).verdict == "failed"
    cycle = machine(chain + "from s2 to s1 name again: begin end;")
    assert only_test(cycle, "go think say", adapter=Scripted()).verdict == "inconclusive"


def test_a_specification_that_never_rests_can_be_passed():
    stream = machine("name tick: begin output p.x end;")
    assert only_test(stream, "tick", adapter=fcce.Player(stream)).verdict == "passed"


def test_a_flood_of_allowed_outputs_is_no_pass():
    class Flood(Scripted):
        def receive(self, timeout):
            return output("x")

    ticking = machine("delay(1) name tick: begin output p.x end;", timeouts="any")
    assert only_test(ticking, "tick", adapter=Flood(), timeout=60, retries=0).verdict == "inconclusive"
    assert fcce.run(ticking, typed("tick"), adapter=Flood(), timeout=60).inconclusive


COUNTING = """delay(1) provided n < {} name count: begin n := n + 1 end;
    when p.a name tell: begin output p.got(n) end;"""


@pytest.mark.parametrize(
    ("most", "told", "verdict", "reason"),
    [
        ("maxint", 0, "passed", ""),
        ("maxint", 1000, "inconclusive", "is allowed"),
        ("maxint", 10**6, "inconclusive", "hidden steps"),
        ("1000", 1001, "failed", "does not allow"),
    ],
)
def test_endless_hidden_steps_never_give_a_false_failure(most, told, verdict, reason, monkeypatch):
    monkeypatch.setattr("fcce_generators.observable.oracle.BUDGETS", (400, 3200))

    class Teller(Scripted):
        def send(self, message):
            self.outputs.append(output("got", n=told))

    spec = machine(COUNTING.format(most), declarations="var n: integer;", start="n := 0", timeouts="any")
    test = only_test(spec, "tell", adapter=Teller(), retries=0)
    assert (test.verdict, reason in test.reason) == (verdict, True)


def test_where_the_specification_may_fail_the_implementation_is_not_blamed():
    spec = machine(
        ECHO + "when p.a name bad: begin output p.got(1 div n) end;", declarations="var n: integer;"
    )
    test = only_test(spec, "ax", adapter=Scripted("y"))
    assert (test.verdict, "can fail at line" in test.reason) == ("inconclusive", True)


def test_an_undefined_value_of_the_specification_allows_any():
    class Answering(Scripted):
        def send(self, message):
            self.outputs.append(output("got", n=7))

    spec = machine("when p.a name tell: begin output p.got(n) end;", declarations="var n: integer;")
    assert only_test(spec, "tell", adapter=Answering()).verdict == "passed"


@pytest.mark.parametrize(("unspecified", "inputs"), [("ignore", 2), ("block", 1)])
def test_a_refusal_step_expects_no_output(unspecified, inputs):
    steps = [{"fired": [], "inputs": [output("c")]}, {"fired": ["ax"]}]
    suite = [SequenceRecord.model_validate({"id": "t", "steps": steps})]

    def result(*answers):
        options = {"adapter": Scripted(*answers), "unspecified": unspecified, "criteria": None}
        return fcce.run(machine(ECHO), suite, **options).record.tests[0]

    assert (result("", "x").verdict, result("", "x").inputs) == ("passed", inputs)
    assert (result("x", "").verdict, result("x", "").sequence) == ("failed", ("?p.c",))


class Racing(fcce.Player):
    """Correct, but its timers go off at any moment, and it works on while its outputs are under way."""

    def send(self, message):
        for _ in range(self.random.randrange(3)):
            if self.random.random() < 0.3:
                self.advance(self.random.choice([1, 5, 100]))
            else:
                self.step()
        super().send(message)


class Lagging(Racing):
    """Its outputs often miss a short wait, and it never says that nothing is coming."""

    def receive(self, timeout):
        if timeout < TIMEOUT and self.random.random() < 0.7:
            return None
        return super().receive(timeout) or time.sleep(TIMEOUT)


def random_transitions(rng):
    for number in range(rng.randint(5, 10)):
        clause = rng.choice(["when p.a", "when p.b", "when q.a", "when q.b", "delay(5)", "", "when p.a"])
        outputs = "; ".join(f"output {rng.choice('pq')}.{rng.choice('xy')}" for _ in range(rng.randrange(3)))
        source, priority = number and rng.randrange(4), rng.choice(["", "", "priority 1"])
        target = rng.randrange(4) if clause else min(source + 1, 3)
        if clause or source < 3:
            yield f"from s{source} to s{target} {clause} {priority} begin {outputs} end;"


@pytest.mark.parametrize("seed", range(24))
def test_a_correct_implementation_never_fails(seed, tmp_path):
    transitions = "\n".join(random_transitions(random.Random(seed)))
    spec = machine("from s0 to s1 when p.c begin end;" + transitions, timeouts="any")
    adapter = (Racing, Lagging)[seed % 2](spec, seed, fcce.RunOptions(timeout=TIMEOUT))
    for suite in (fcce.generate(spec), None):
        run = fcce.run(spec, suite, adapter=adapter, steps=200, timeout=TIMEOUT)
        assert (run.record.failed, run.record.errors) == (0, 0)
        run.save_log(tmp_path / "log")
        assert not fcce.score(spec, tmp_path / "log").impossible


@pytest.mark.parametrize("seed", range(3))
def test_a_correct_component_never_fails(seed):
    spec = fcce.load(SPECS / "abp.stl", components=("ab[1]",), timeouts="any")
    for suite in (fcce.generate(spec, max_length=20), None):
        record = fcce.run(spec, suite, adapter=Racing(spec, seed), steps=300, retries=1).record
        assert (record.failed, record.errors) == (0, 0)
        assert record.passed


def test_a_faulty_component_fails():
    text, settings = (SPECS / "abp.stl").read_text(), {"components": ("ab[1]",)}
    faulty = from_text(text.replace("send_seq := 1 - send_seq", ""), **settings)
    (test,) = fcce.run(from_text(text, **settings), adapter=fcce.Player(faulty)).record.tests
    assert test.verdict == "failed"
    assert sum(line.startswith("?") for line in test.sequence) == 3


def test_online_covers_every_branch_of_a_nondeterministic_implementation():
    spec = machine("""from s0 to s1 when p.a begin output p.x end;
        from s0 to s2 when p.a begin output p.y end;
        from s1 to s0 when p.b begin output p.z end; from s2 to s3 when p.c begin end;
        from s3 to s0 delay(9) begin output q.x end;""")
    record = fcce.run(spec, adapter=fcce.Player(spec, 1)).record
    assert (record.criteria[0].covered, record.criteria[0].missed, record.partial) == (5, 0, False)
    assert fcce.run(spec, adapter=fcce.Player(spec, 1), steps=1).record.partial


@pytest.mark.parametrize("is_online", [False, True])
def test_false_guards_are_covered_by_inputs_that_are_refused(is_online):
    spec = machine("when p.put provided n > 3 begin output p.x end;")
    suite = None if is_online else fcce.generate(spec, "bro")
    (criterion,) = fcce.run(spec, suite, adapter=fcce.Player(spec), criteria="bro").record.criteria
    assert criterion.covered == criterion.requirements == 3
    lax = machine("when p.put provided n >= 3 begin output p.x end;")
    (test,) = fcce.run(spec, suite, adapter=fcce.Player(lax), criteria="bro").record.tests
    assert (test.verdict, test.sequence) == ("failed", ("?p.put(3)",))


@pytest.mark.parametrize("sync", ["true", "false"])
def test_a_program_with_a_real_timer(sync):
    program = f"""$| = 1; $SIG{{ALRM}} = sub {{ print '{{"point": "p", "interaction": "y"}}', "\\n" }};
        while (<STDIN>) {{
            if (/reset/) {{ print '{{"ready": true, "sync": {sync}}}', "\\n" }}
            elsif (/sync/) {{ print '{{"idle": true}}', "\\n" }}
            else {{ alarm 1 }} }}"""
    test = only_test(timer(), "arm ring", command=["perl", "-e", program], time_factor=1 / 30, timeout=0.5)
    assert test.verdict == "passed"


def mealy(table):
    edges = (
        f"from s{s} to s{t} when p.{i} begin {o and f'output p.{o}'} end;" for (s, i), (t, o) in table.items()
    )
    return machine("\n".join(edges))


def shortest_difference(one, other):
    queue, seen = deque([(0, 0, 1)]), {(0, 0)}
    while queue:
        here, there, length = queue.popleft()
        for name in "abc":
            (mine, said), (theirs, heard) = one[here, name], other[there, name]
            if said != heard:
                return length
            if (mine, theirs) not in seen:
                seen.add((mine, theirs))
                queue.append((mine, theirs, length + 1))
    return None


@pytest.mark.parametrize("seed", range(25))
def test_a_wrong_output_fails_with_the_shortest_sequence(seed):
    rng, outputs = random.Random(seed), ["x", "y", ""]
    table = {(s, i): (rng.randrange(4), rng.choice(outputs)) for s in range(4) for i in "abc"}
    key = rng.choice(list(table))
    mutant = table | {key: (table[key][0], rng.choice([o for o in outputs if o != table[key][1]]))}
    spec = mealy(table)
    tests = fcce.run(spec, fcce.generate(spec), adapter=fcce.Player(mealy(mutant))).record.tests
    lengths = {sum(line[0] == "?" for line in test.sequence) for test in tests if test.verdict == "failed"}
    assert lengths == {shortest_difference(table, mutant)} - {None}
