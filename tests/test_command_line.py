"""The command line in real processes, in the conditions that real machines put it in."""

import os
import resource
import signal
import subprocess
import sys
import time

import pytest

from tests.support import EXAMPLES, MODELS, ROOT, SPECS

FCCE = [sys.executable, "-m", "fcce"]
PAPER = SPECS / "paper_abp.stl"


def start(*arguments, environment=None, **options):
    variables = {**os.environ, "FCCE_TRACEBACK": "", "PYTHONPATH": str(ROOT), **(environment or {})}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([*FCCE, *map(str, arguments)], env=variables, **pipes | options)


def finish(process):
    out, err = process.communicate(timeout=300)
    assert "Traceback" not in err
    return process.returncode, out, err


@pytest.mark.parametrize("arguments", [["--help"], ["check", PAPER]])
def test_light_commands_import_nothing_heavy(arguments):
    code, _, imported = finish(start(*arguments, environment={"PYTHONPROFILEIMPORTTIME": "1"}))
    assert (code, "click" in imported) == (0, True)
    assert not [name for name in ("numba", "numpy", "pydantic", "rich", "highspy") if name in imported]


def test_a_search_imports_no_reader_of_suites():
    code, _, imported = finish(start("explore", PAPER, environment={"PYTHONPROFILEIMPORTTIME": "1"}))
    assert (code, "numpy" in imported, "pydantic" in imported) == (0, True, False)


def test_two_first_runs_at_once_say_that_they_compile_and_a_third_needs_no_numba(tmp_path):
    fresh = {"XDG_CACHE_HOME": str(tmp_path)}
    for process in [start("explore", PAPER, environment=fresh) for _ in range(2)]:
        code, out, err = finish(process)
        assert (code, "16 configurations" in out, "compiling" in err) == (0, True, True)
    code, out, imported = finish(
        start("explore", PAPER, environment=fresh | {"PYTHONPROFILEIMPORTTIME": "1"})
    )
    assert (code, "16 configurations" in out, "numba" in imported) == (0, True, False)


def test_it_runs_where_nothing_can_be_cached_and_every_import_is_lazy():
    environment = {"XDG_CACHE_HOME": str(PAPER), "PYTHON_LAZY_IMPORTS": "all"}
    code, out, _ = finish(start("explore", PAPER, environment=environment))
    assert (code, "37 edges" in out) == (0, True)


def test_ctrl_c_gives_what_was_found(cli):
    cli("explore", PAPER)
    endless = [MODELS / "counter.stl", "--const", "N=2000000000", "--max-configurations", 0]
    process = start("explore", *endless)
    with open(f"/proc/{process.pid}/statm") as memory:  # noqa: PTH123
        while int(os.pread(memory.fileno(), 100, 0).split()[1]) * resource.getpagesize() < 200e6:
            time.sleep(0.02)
    process.send_signal(signal.SIGINT)
    code, out, _ = finish(process)
    assert (code, "PARTIAL: interrupted" in out) == (3, True)


def test_a_closed_pipe_is_quiet(cli):
    cli("gen", PAPER)
    process = start("gen", SPECS / "abp.stl", "--queue-bound", 1)
    process.stdout.readline()
    process.stdout.close()
    assert [line for line in process.stderr if not line.startswith("compiling")] == []
    assert process.wait() == 128 + signal.SIGPIPE


def test_a_full_disk_leaves_the_old_file(cli, tmp_path):
    suite = tmp_path / "a suite é.json"
    assert cli("gen", PAPER, "-c", "all-configurations", "-o", suite).code == 0
    old = suite.read_bytes()
    cli("gen", PAPER)

    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    code, _, err = finish(start("gen", PAPER, "-o", suite, preexec_fn=fill_disk))
    assert (code, "cannot write" in err) == (2, True)
    assert (suite.read_bytes(), list(tmp_path.iterdir())) == (old, [suite])


@pytest.mark.parametrize(
    ("declarations", "told"),
    [
        ("const n = " + "(" * 100_000 + "1" + ")" * 100_000 + ";", "nest"),
        ("var a: array [1..2000000000] of boolean;", "1,000,000"),
        ("trans any m, n: 1..50000 do begin end;", "1,000,000"),
    ],
    ids=["brackets", "array", "any"],
)
def test_input_past_a_limit_is_refused_within_caps(tmp_path, declarations, told):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (500 << 20, 500 << 20))
        resource.setrlimit(resource.RLIMIT_CPU, (10, 10))

    (tmp_path / "big.stl").write_text(f"specification big systemactivity;\n{declarations}\nend.")
    code, _, err = finish(start("explore", tmp_path / "big.stl", preexec_fn=cap))
    assert (code, "big.stl:2:" in err, told in err) == (2, True, True)


def test_text_is_utf8_unless_an_encoding_is_named(cli, tmp_path):
    path, text = tmp_path / "spec.stl", "{ été }\n" + PAPER.read_text()
    path.write_bytes(b"\xef\xbb\xbf" + text.upper().replace("\n", "\r\n").encode())
    assert cli("explore", path, "--json").json["edges"] == 37
    for encoding in ("latin-1", "utf-16"):
        path.write_bytes(text.encode(encoding))
        refused = cli("check", path)
        assert (refused.code, "spec.stl:1:" in refused.err, "--encoding" in refused.err) == (2, True, True)
        assert cli("explore", path, "--encoding", encoding, "--json").json["edges"] == 37


@pytest.mark.parametrize(
    ("arguments", "told"),
    [
        (["explore", "missing.stl"], "cannot read missing.stl"),
        (["gen", PAPER, "-o", PAPER], "is an input"),
        (["gen", PAPER, "-o", "nowhere/suite.json"], "no folder nowhere"),
        (["gen", PAPER, "-c", "all-transition"], "did you mean all-transitions?"),
        (["explore", PAPER, "--const", "N"], "NAME=VALUE"),
        (["examples", "apb"], "did you mean abp?"),
    ],
)
def test_bad_usage_is_explained(cli, arguments, told):
    result = cli(*arguments)
    assert (result.code, told in result.err) == (2, True)


def test_check_reports_every_error_with_its_place(cli, tmp_path):
    path = tmp_path / "typos.stl"
    path.write_text(
        PAPER.read_text().replace("phase := ackwait", "phaze := ackwait").replace("b := true", "b := 1")
    )
    errors = cli("check", path, "--json").json["errors"]
    assert len(errors) == 3
    assert errors[0]["hint"] == "did you mean phase?"


def test_examples_are_listed_and_copied(cli, tmp_path):
    assert [each["name"] for each in cli("examples", "--json").json["examples"]] == [p.stem for p in EXAMPLES]
    cli("examples", "abp", "-o", tmp_path / "abp.stl")
    assert (tmp_path / "abp.stl").read_text() == (SPECS / "abp.stl").read_text()


def test_the_shell_can_complete_commands_and_criteria():
    def completions(words):
        variables = {
            "_FCCE_COMPLETE": "bash_complete",
            "COMP_WORDS": words,
            "COMP_CWORD": str(words.count(" ")),
        }
        return finish(start(environment=variables))[1].split()

    assert completions("fcce expl") == ["plain,explore"]
    assert completions("fcce gen --criterion all-conf") == ["plain,all-configurations"]
