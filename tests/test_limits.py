"""Limits and signals stop every command, whatever it is doing."""

import gzip
import os
import signal
import subprocess
import sys
import time

import pytest

import fcce
from estelle.support import machine
from fcce.cli import COMMANDS
from fcce.mutation.campaign import Campaign
from fcce_generators.options import MutationOptions
from tests.support import FAULTS, ROOT, SPECS

COMB = FAULTS / "comb.stl"
SPEC = """specification s; default individual queue; channel c(a, b); by a: ask; by b: tell;
module m systemactivity; ip p: c(b); end;
body k for m; procedure work; primitive; initialize begin work end;
  trans when p.ask name t: begin output p.tell end; end;
modvar v: m; initialize begin init v with k end; end."""
PRIMITIVES = """import os, pathlib, time
def work():
    pathlib.Path(f"started-{os.getpid()}").touch()
    kept = []
    while len(kept) < 2000:
        kept.append(bytearray(int(os.environ["GROWTH"])) + b"!")
        time.sleep(0.02)
"""
ARGUMENTS = {
    "check": ["--primitives", "at_import.py"],
    "explore": [],
    "verify": [],
    "conforms": ["s.stl"],
    "tree": [],
    "draw": [],
    "requirements": [],
    "gen": ["-o", "out.json"],
    "simulate": [],
    "score": ["log.txt"],
    "mutate": [],
    "compare": [],
    "regress": ["s.stl", "log.txt"],
    "run": ["--online", "--against", "s.stl"],
    "report": ["-o", "out.html"],
}
WAYS = {
    "time": (["--max-time", "0.2"], 0, "--max-time of 0.2 s was reached"),
    "memory": (["--max-memory", "60M"], 4 << 20, "--max-memory of 60 MB was reached"),
    "signal": ([], 0, "interrupted"),
}


def start(*arguments, cwd=None, **environment):
    return subprocess.Popen(
        [sys.executable, "-m", "fcce", *map(str, arguments)],
        cwd=cwd,
        env=os.environ | {"PYTHONPATH": str(ROOT)} | environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def wait_until(condition, process):
    while not condition():
        assert process.poll() is None, process.communicate()[0]
        time.sleep(0.01)


def test_the_table_has_every_command_that_can_take_long():
    assert set(COMMANDS) - set(ARGUMENTS) == {"criteria", "examples", "import", "lsp"}


@pytest.mark.parametrize("way", WAYS)
def test_every_command_stops_in_a_primitive_that_does_not_return(way, tmp_path):
    flags, growth, reason = WAYS[way]
    files = {"s.stl": SPEC, "p.py": PRIMITIVES, "at_import.py": PRIMITIVES + "work()", "log.txt": "?p.ask"}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    running = {
        name: start(name, "s.stl", "--primitives", "p.py", *more, *flags, cwd=tmp_path, GROWTH=str(growth))
        for name, more in ARGUMENTS.items()
    }
    for number, (name, process) in enumerate(running.items()):
        if way == "signal":
            wait_until((tmp_path / f"started-{process.pid}").exists, process)
            process.send_signal([signal.SIGINT, signal.SIGTERM][number % 2])
        told = process.communicate(timeout=35)[0]
        assert (process.returncode, reason in told) == (3, True), f"{name}: {told}"
    assert not [*tmp_path.glob("out.*"), *tmp_path.glob(".fcce*")]


def test_an_import_that_waits_for_its_file_stops(tmp_path):
    os.mkfifo(tmp_path / "model.dot")
    process = start("import", tmp_path / "model.dot", "--max-time", 0.1, "--json")
    assert '"partial": true' in process.communicate(timeout=30)[0]
    assert process.returncode == 3


def test_compiled_code_is_stopped_too(cli):
    cli("gen", COMB, "--const", "N=5")
    process = start("gen", COMB, "--const", "N=300000", "--max-steps", 0, "--max-time", 1.5)
    assert "--max-time of 1.5 s was reached" in process.communicate(timeout=20)[0]


def test_a_picture_that_takes_for_ever_is_stopped(tmp_path):
    (dot := tmp_path / "dot").write_text(f"#!{sys.executable}\nimport time\ntime.sleep(100)")
    dot.chmod(0o755)
    process = start("draw", SPECS / "abp.stl", "-o", tmp_path / "a.svg", "--max-time", 1, PATH=str(tmp_path))
    assert "--max-time" in process.communicate(timeout=30)[0]
    assert list(tmp_path.iterdir()) == [dot]


def test_sigterm_while_a_suite_is_written_leaves_the_old_file(tmp_path):
    (suite := tmp_path / "suite.json.gz").write_text("old")
    process = start("gen", COMB, "--const", "N=6000", "--max-steps", 0, "-o", suite)
    wait_until(lambda: list(tmp_path.glob("*.part")), process)
    process.terminate()
    process.communicate(timeout=30)
    assert (list(tmp_path.iterdir()), suite.read_text()) == ([suite], "old")


def test_a_tour_is_not_made_if_it_would_not_fit():
    specification = fcce.load(
        COMB, constants={"N": 25_000}, limits=fcce.Limits(memory=3 << 30, suite_steps=0)
    )
    with pytest.raises(fcce.Stopped, match="memory"):
        fcce.generate(specification)


def test_the_size_of_a_suite_is_known_before_it_is_written(cli, tmp_path):
    result = cli("gen", COMB, "--const", "N=100000", "-o", tmp_path / "x.json")
    assert (result.code, "5,000,250,002 steps or more" in result.err, "--view" in result.err) == (
        3,
        True,
        True,
    )
    assert not list(tmp_path.iterdir())
    steps = sum(range(32))
    assert [cli("gen", COMB, "--const", "N=30", "--max-steps", n).code for n in (steps, steps - 1)] == [0, 3]
    for way in (["--complete"], ["-c", "mutation", "--strategy", "SSDL", "-j", 1]):
        assert "the limit is 2" in cli("gen", ROOT / "examples/turnstile.stl", *way, "--max-steps", 2).err


def test_compressed_suites_and_logs(cli, tmp_path):
    spec, suite = ROOT / "examples/turnstile.stl", tmp_path / "suite.json.GZ"
    cli("gen", spec, "-o", suite)
    cli("gen", spec, "-o", tmp_path / "suite.csv.gz")
    assert gzip.decompress(suite.read_bytes()).decode() == cli("gen", spec, "--json").out
    assert (
        gzip.decompress((tmp_path / "suite.csv.gz").read_bytes()).decode()
        == cli("gen", spec, "--format", "csv").out
    )
    for name, first in ("log.txt.gz", b"#"), ("log.jsonl.gz", b"{"):
        assert cli("run", spec, suite, "--against", spec, "--log", log := tmp_path / name).code == 0
        assert gzip.decompress(log.read_bytes()).startswith(first)
        assert cli("score", spec, log, "--fail-under", 100).code == 0
    for damaged in (suite.read_bytes()[:-30], b"{}"):
        suite.write_bytes(damaged)
        assert f"cannot read {suite}" in cli("score", spec, suite).err


@pytest.mark.parametrize(
    ("membership", "files"),
    [
        ("0::/a/b", {"a/memory.max": "104857600", "a/b/memory.max": "max", "a/b/cpu.max": "50000 100000"}),
        (
            "4:memory:/docker/x\n3:cpu,cpuacct:/docker/x",
            {
                "memory/memory.limit_in_bytes": "104857600",
                "cpu/cpu.cfs_quota_us": "9",
                "cpu/cpu.cfs_period_us": "9",
            },
        ),
    ],
)
def test_the_limits_of_a_container(membership, files, tmp_path, monkeypatch):
    for name, text in (files | {"cgroup": membership}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    monkeypatch.setattr(machine, "MEMBERSHIP", tmp_path / "cgroup")
    monkeypatch.setattr(machine, "GROUPS", tmp_path)
    assert (machine.usable_memory.__wrapped__(), machine.usable_cores.__wrapped__()) == (100 << 20, 1)


def test_workers_share_the_memory():
    specification = fcce.load(SPECS / "faulty_handshake.stl", limits=fcce.Limits(memory=16 << 30))
    trial = Campaign(specification, MutationOptions(jobs=4)).trial([])
    assert trial._watch(0).limits.memory == 4 << 30
