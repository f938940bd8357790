"""Implementations that crash, hang, flood or print rubbish."""

import shlex
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress

import psutil
import pytest

import fcce
from tests.runner.systems import EXAMPLES, Scripted, machine, only_test, output, typed

QUIET = "when p.a name quiet: begin end;"
PROGRAM = """
import json, os, subprocess, sys, time
sleeper = [sys.executable, "-S", "-c", "import time; time.sleep(60)"]
children = [subprocess.Popen(sleeper, start_new_session=apart) for apart in (False, True)]
with open(sys.argv[1], "a") as file:
    print(os.getpid(), *(child.pid for child in children), file=file)
for line in sys.stdin:
    message = json.loads(line)
    if "reset" in message:
        print(json.dumps({{"ready": True, "sync": {sync}}}), flush=True)
    elif "sync" in message:
        print('{{"idle": true}}', flush=True)
    else:
        {reaction}
        sys.stdout.flush()
"""
X = """print('{"point": "p", "interaction": "x"}')"""


def program(tmp_path, reaction, sync=False):
    (tmp_path / "program.py").write_text(PROGRAM.format(reaction=reaction, sync=sync))
    return [sys.executable, "-S", str(tmp_path / "program.py"), str(tmp_path / "pids")]


def survivors(tmp_path):
    def is_alive(pid):
        with suppress(psutil.NoSuchProcess):
            return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE

    pids = list(map(int, (tmp_path / "pids").read_text().split()))
    assert pids
    for _ in range(100):
        if pids := list(filter(is_alive, pids)):
            time.sleep(0.05)
    return pids


@pytest.mark.parametrize("sync", [False, True])
@pytest.mark.parametrize(
    ("reaction", "verdict", "reason"),
    [
        ("pass", "passed", ""),
        ("sys.stderr.write('noise' * 100_000)", "passed", ""),
        ("print(' \\r')", "passed", ""),
        ("1 / 0", "error", "ZeroDivisionError"),
        ("sys.exit(0)", "error", "exited with code 0"),
        ("os.kill(os.getpid(), 9)", "error", "signal 9"),
        ("time.sleep(60)", "error", "did not answer"),
        ("print('hello')", "error", "no JSON object: 'hello'"),
        ("os.write(1, b'\\xff\\x00\\n')", "error", "no JSON object"),
        ("print('[' * 100_000)", "error", "no JSON object"),
        ("print('{\"hello\": 1}')", "error", "is no message"),
        ("while True: print('x' * 9999, end='')", "error", "floods"),
        (f"while True: {X}", "failed", "does not allow !p.x"),
    ],
)
def test_a_program(tmp_path, reaction, verdict, reason, sync):
    timeout = 0.1 if "sleep" in reaction or verdict == "passed" else 5
    command = program(tmp_path, reaction, sync)
    test = only_test(machine(QUIET), "quiet", command=command, timeout=timeout, shrink_time=0)
    assert test.verdict == verdict
    assert reason in test.reason
    assert not survivors(tmp_path)


def test_lines_may_have_a_byte_order_mark_and_carriage_returns(tmp_path):
    line = b'\xef\xbb\xbf{"point": "P", "interaction": "X"}\r\n\r\n'
    command = program(tmp_path, f"os.write(1, {line!r})", sync=True)
    assert (
        only_test(machine("when p.a name ax: begin output p.x end;"), "ax", command=command).verdict
        == "passed"
    )


def test_a_flood_does_not_spoil_the_next_test(tmp_path):
    command = program(tmp_path, f"while message['interaction'] == 'a': {X}", sync=True)
    spec = machine(QUIET + "when p.b name fine: begin end;")
    record = fcce.run(spec, typed("quiet\nfine"), command=command, shrink_time=0).record
    assert [test.verdict for test in record.tests] == ["failed", "passed"]


def test_a_program_that_cannot_start_ends_the_run():
    record = fcce.run(machine(QUIET), typed("quiet\n" * 10), command="false").record
    assert (record.errors, len(record.not_run), record.partial) == (3, 7, False)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_runner_that_is_told_to_end_takes_the_program_along(tmp_path, number):
    command = shlex.join(program(tmp_path, "open(sys.argv[1] + '.busy', 'w'); time.sleep(60)"))
    arguments = ["run", EXAMPLES / "turnstile.stl", "--online", "--timeout", "5", "--command", command]
    with subprocess.Popen([sys.executable, "-m", "fcce", *arguments], stdout=subprocess.PIPE) as runner:
        while not (tmp_path / "pids.busy").exists() and runner.poll() is None:
            time.sleep(0.05)
        runner.send_signal(number)
        assert b"interrupted" in runner.communicate()[0]
    assert runner.returncode == 3
    assert not survivors(tmp_path)


def spin():
    while True:
        pass


@pytest.mark.parametrize(
    ("act", "verdict", "reason"),
    [
        (spin, "error", "did not return"),
        (lambda: threading.Event().wait(5), "error", "did not return"),
        (lambda: 1 / 0, "error", "ZeroDivisionError"),
        (sys.exit, "error", "SystemExit"),
        (lambda: "x", "error", "is no message"),
        (lambda: output("x") | {"parameter": {}}, "error", "is no message"),
        (lambda: output("nonsense"), "failed", "no output nonsense"),
        (lambda: output("got", n="seven"), "failed", "not a value of integer"),
    ],
)
def test_an_adapter(act, verdict, reason):
    closed = []

    class Odd(Scripted):
        def receive(self, timeout):
            return act() if self.sent and self.sent.pop()["interaction"] == "a" else None

        def close(self):
            closed.append(self)

    spec = machine(QUIET + "when p.b name fine: begin end;")
    first, second = fcce.run(spec, typed("quiet\nfine"), adapter=Odd, timeout=0.05).record.tests
    assert (first.verdict, second.verdict) == (verdict, "passed")
    assert reason in first.reason
    assert len(closed) == len(set(closed)) > 0


def test_an_interruption_while_shrinking_loses_no_failure(monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("fcce.runner.session.Session.play", interrupt)
    record = fcce.run(machine(QUIET), typed("quiet quiet\nquiet"), adapter=Scripted("", "x")).record
    assert (record.failed, record.not_run, record.stopped) == (1, ["t2"], "interrupted")


def test_a_crash_is_shrunk_too():
    class Fragile(Scripted):
        def send(self, message):
            assert message["interaction"] != "b"

    spec = machine(QUIET + "when p.b name fatal: begin end;")
    test = only_test(spec, "quiet quiet fatal", adapter=Fragile)
    assert (test.verdict, test.sequence) == ("error", ("?p.b",))
