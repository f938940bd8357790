"""Settings in fcce.toml, and files that lie beside a user's own."""

import os
import subprocess
import sys

import pytest

from tests.support import FAULTS, ROOT

TURNSTILE = ROOT / "examples" / "turnstile.stl"


@pytest.fixture
def project(tmp_path):
    def make(settings):
        (tmp_path / "fcce.toml").write_bytes(b"\xef\xbb\xbf" + settings.replace("\n", "\r\n").encode())
        for source in (TURNSTILE, FAULTS / "comb.stl"):
            (tmp_path / source.name).write_text(source.read_text())
        return tmp_path / "turnstile.stl"

    return make


SETTINGS = """criterion = ["all-states"]
Queue_Bound = 3
strategy = "SSDL"
max-memory = "8G"
[gen]
criterion = "all-branches"
["turnstile.stl".const]
fare = 2
["comb.stl"]
const.N = 3
"""


def test_the_file_stands_for_flags_and_the_result_says_so(cli, project):
    spec = project(SETTINGS)
    suite = cli("gen", spec, "--json").json
    flags = ["-c", "all-branches", "--queue-bound", 3, "--const", "fare=2"]
    told = f"settings from {spec.with_name('fcce.toml')}: criterion, queue-bound, strategy, max-memory, const"
    assert suite == cli("gen", TURNSTILE, *flags, "--json").json | {"caveats": [told]}
    assert cli("explore", spec.with_name("comb.stl"), "--json").json["configurations"] == 8
    assert cli("gen", spec, "--no-settings").out == cli("gen", TURNSTILE).out


@pytest.mark.parametrize(
    "command", ["check", "explore", "draw", "tree", "requirements", "simulate", "gen --complete"]
)
@pytest.mark.parametrize("json", [[], ["--json"]])
def test_every_result_says_so_once(cli, project, command, json):
    code, out, err = cli(*command.split(), project(SETTINGS), *json)
    assert (code, (out if json else out + err).count("settings from")) == (0, 1)


def test_flags_win(cli, project):
    suite = cli(
        "gen", project(SETTINGS), "--const", "FARE=3", "-c", "all-states", "--queue-bound", 2, "--json"
    ).json
    assert (suite["settings"]["constants"], suite["settings"]["queue_bound"]) == ({"FARE": "3"}, 2)
    assert (suite["criteria"][0]["name"], suite["caveats"][0].endswith(": strategy, max-memory")) == (
        "all-states",
        True,
    )


@pytest.mark.parametrize(
    ("settings", "told"),
    [
        ('\nprimitives = "p.py"', "fcce.toml:2:1: error: `primitives` cannot stand in this file"),
        ('[run]\nadapter = "a.py:A"', "fcce.toml:2:1: error: `adapter` cannot"),
        ('[run]\ncommand = "program"', "`command` cannot"),
        ('cluster = "tcp://127.0.0.1:1"', "`cluster` cannot"),
        ('output = "x"', "there is no setting `output`"),
        ("queue-bond = 1", "did you mean queue-bound?"),
        ("queue-bound = 0", "fcce.toml:1:1: error: queue-bound: it must be a whole number from 1"),
        ("queue-bound = [1, 2]", "takes one value"),
        ("closed = 7", "is not a valid boolean"),
        ("queue-bound 1", "is not TOML: Expected '=' after a key in a key/value pair (at line 1"),
    ],
)
def test_what_is_refused(cli, project, settings, told):
    result = cli("explore", project(settings))
    assert (result.code, told in result.err) == (2, True), result.err


def test_a_project_with_a_generators_py_of_its_own(cli, tmp_path):
    (tmp_path / "generators.py").write_text("MINE = 1")
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib" / "beside.py").write_text("def double(n): return 2 * n")
    (tmp_path / "lib" / "p.py").write_text(
        "def twice(n):\n    from beside import double\n    return double(n)"
    )
    (tmp_path / "s.stl").write_text(
        "specification s; var x: integer; function twice(n: integer): integer; primitive;"
        "initialize begin x := twice(2) end; end."
    )
    (tmp_path / "main.py").write_text(
        "import generators, fcce\n"
        "spec = fcce.load('s.stl', primitives='lib/p.py')\n"
        "print(generators.MINE, fcce.graph(spec).configuration(0), fcce.generate(spec, "
        "'all-configurations').summary)"
    )
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    done = subprocess.run(
        [sys.executable, "main.py"], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert done.stdout.startswith("1 {'x': '4'} 1 sequence"), done.stderr
