"""Output to streams as they really are: closed, narrow, shared or a terminal."""

import json
import os
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from tests.support import ROOT

TURNSTILE = ROOT / "examples" / "turnstile.stl"


def fcce_in(folder, line, **environment):
    """The line is the test's own, and the shell makes its redirections."""
    return subprocess.run(
        ["sh", "-c", f'"$0" -m fcce {line}', sys.executable, TURNSTILE],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": str(ROOT)} | environment,
        capture_output=True,
    )


@pytest.mark.parametrize("name", ["/dev/stdout", "/dev/fd/1", "-"])
def test_an_output_that_is_standard_output_is_appended(tmp_path, name):
    (tmp_path / "log").write_text("before\n")
    done = fcce_in(tmp_path, f'gen "$1" -o {name} >> log')
    first, _, suite = (tmp_path / "log").read_text().partition("\n")
    assert (first, json.loads(suite)["specification"], b"100.0%" in done.stderr) == (
        "before",
        "turnstile",
        True,
    )
    assert os.listdir(tmp_path) == ["log"]  # noqa: PTH208


def test_two_outputs_are_never_one_file(cli, tmp_path):
    (tmp_path / "a").touch()
    (tmp_path / "hard").hardlink_to(tmp_path / "a")
    for junit, log in (tmp_path / "a", tmp_path / "hard"), ("-", "/dev/stdout"):
        result = cli("run", TURNSTILE, "--online", "--against", TURNSTILE, "--junit", junit, "--log", log)
        assert (result.code, "the same file" in result.err) == (2, True)
    assert "both use standard output" in cli("gen", TURNSTILE, "--json", "-o", "-").err


def test_closed_streams(tmp_path):
    assert fcce_in(tmp_path, 'gen "$1" -o suite.json <&- >&- 2>&-').returncode == 0
    assert json.loads((tmp_path / "suite.json").read_text())["sequences"]
    assert fcce_in(tmp_path, 'requirements "$1" --json >&-').returncode == 0


@pytest.mark.parametrize("encoding", ["ascii", "cp1252"])
def test_narrow_streams(tmp_path, encoding):
    (tmp_path / "m.dot").write_text('digraph { __start0 -> a; a -> a [label="同/é"] }', "utf-8")
    imported = fcce_in(tmp_path, "import m.dot", PYTHONIOENCODING=encoding)
    assert "同" in imported.stdout.decode("utf-8")
    drawn = fcce_in(tmp_path, 'draw "$1" --kind machine', PYTHONIOENCODING=encoding)
    assert (drawn.returncode, b"locked \\u2192 open" in drawn.stdout) == (0, True)


def test_file_names_that_are_no_text(cli, tmp_path):
    spec, log = (tmp_path / os.fsdecode(b"\xff\x1b" + suffix) for suffix in (b".stl", b".txt"))
    spec.write_text(TURNSTILE.read_text())
    log.write_text("?p.coin(1)")
    for arguments in (
        ["check", spec],
        ["report", spec, log, "-o", f"{log}.html"],
        ["gen", spec, "--extend", log, "-o", f"{log}.json"],
        ["score", spec, log, log, f"{log}.json"],
        ["gen", spec, "-o", f"{log}.py"],
    ):
        result = cli(*arguments)
        assert (result.code, "\x1b" in result.out + result.err) == (0, False), result


def test_control_characters_are_escaped(cli, tmp_path):
    (spec := tmp_path / "s.stl").write_text(
        "specification s systemactivity; var x: 0..1; initialize begin x := 0; write(chr(27), chr(155)) end;"
        "trans provided x { \x1b[2J\x07 } = 0 begin x := x { \x1b } + 1 end; end."
    )
    (log := tmp_path / "log.txt").write_text(
        '{"point": "\\u001b[2J", "interaction": "\\u009b", "\\u001b": 1}'
    )
    for arguments in (
        ["simulate", spec],
        ["draw", spec, "--kind", "machine"],
        ["requirements", spec, "-c", "bro"],
        ["mutate", spec, "--list"],
        ["score", TURNSTILE, log],
        ["check", spec, "--\x1b"],
    ):
        result = cli(*arguments)
        assert not set(result.out + result.err) & set("\x1b\x07\x9b"), arguments
    assert "\\x1b\\x9b" in cli("simulate", spec).out


def test_junit_has_only_the_attributes_of_its_schema(cli, tmp_path):
    """They are those of junit-10.xsd, which Jenkins validates against."""
    edited = TURNSTILE.with_name("turnstile_edited.stl")
    cli("run", TURNSTILE, "--online", "--against", edited, "--junit", tmp_path / "junit.xml")
    counts = {"name", "tests", "failures", "errors", "time"}
    found = {each.tag: set(each.attrib) for each in ElementTree.parse(tmp_path / "junit.xml").iter()}
    assert found == {
        "testsuites": counts,
        "testsuite": counts | {"skipped"},
        "testcase": {"name", "classname", "time"},
        "failure": {"message"},
    }
