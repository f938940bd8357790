import os
import re
import shlex
import subprocess
import sys
from xml.etree import ElementTree

import pytest

import fcce
from tests.runner.systems import EXAMPLES, Scripted, machine, output, typed
from tests.support import SPECS

HTTP, TURNSTILE = EXAMPLES / "http_server.stl", EXAMPLES / "turnstile.stl"
H11 = f"{EXAMPLES / 'h11_adapter.py'}:"
PERL = shlex.join(["perl", str(EXAMPLES / "turnstile.pl")])


@pytest.fixture
def suite(cli, tmp_path):
    def generate(spec, *flags, name="suite.json"):
        assert cli("gen", spec, *flags, "-o", tmp_path / name).code == 0
        return tmp_path / name

    return generate


@pytest.mark.parametrize("log", ["run.log", "run.jsonl"])
def test_h11_passes_and_its_log_scores_the_same(cli, suite, tmp_path, log):
    result = cli("run", HTTP, suite(HTTP), "--adapter", H11 + "Server", "--log", tmp_path / log, "--json")
    assert (result.code, result.json["failed"], result.json["inconclusive"]) == (0, 0, 0)
    (ran,), (scored,) = result.json["criteria"], cli("score", HTTP, tmp_path / log, "--json").json["criteria"]
    assert ran["requirements"] == ran["covered"] == scored["covered"] > 100


@pytest.mark.parametrize("is_online", [False, True])
def test_the_planted_fault_is_caught_in_three_inputs(cli, suite, tmp_path, is_online):
    source, report = "--online" if is_online else suite(HTTP), tmp_path / "junit.xml"
    result = cli("run", HTTP, source, "--adapter", H11 + "ForgetfulServer", "--junit", report, "--json")
    failed = [test for test in result.json["tests"] if test["verdict"] == "failed"]
    assert result.code == 1
    assert {(*test["expected"], test["observed"]) for test in failed} == {("!app.handle(get)", "silence")}
    assert min(sum(line[0] == "?" for line in test["sequence"]) for test in failed) == 3
    root = ElementTree.parse(report).getroot()
    assert len(root.findall("testsuite/testcase/failure")) == int(root.get("failures")) == len(failed)


def test_the_perl_turnstile(cli, suite):
    assert cli("run", TURNSTILE, suite(TURNSTILE), "--command", PERL).code == 0
    result = cli("run", TURNSTILE, suite(TURNSTILE), "--command", f"{PERL} 4")
    assert result.code == 1
    # Whether it shows as staying locked or as keeping the change depends on the order of the tour.
    assert re.search(r"expected: !p\.(unlocked|refund\(1\))\nobserved: silence", result.out)


def test_a_component_and_its_settings_come_from_the_suite(cli, suite):
    abp = SPECS / "abp.stl"
    result = cli("run", abp, suite(abp, "--component", "ab[1]"), "--against", abp, "--json")
    assert (result.code, result.json["failed"], result.json["errors"]) == (0, 0, 0)
    assert result.json["criteria"][0]["declined"]


def test_adapters_see_the_labels_of_an_imported_machine(cli, tmp_path):
    dot = 'digraph {{ __start0 -> a; a -> a [label="SYN(1)/{}"]; a -> a [label="ACK+1/SYN(1)"] }}'
    for name, label in (("one", "ACK+1"), ("other", "ACK-1")):
        (tmp_path / f"{name}.dot").write_text(dot.format(label))
        assert cli("import", tmp_path / f"{name}.dot", "-o", tmp_path / f"{name}.stl").code == 0

    class Peer(Scripted):
        def send(self, message):
            answer = {"SYN(1)": "ACK+1", "ACK+1": "SYN(1)"}[message["interaction"]]
            self.outputs.append(output(answer, message["point"]))

    record = fcce.run(fcce.load(tmp_path / "one.stl"), adapter=Peer).record
    assert (record.passed, record.criteria[0].covered) == (1, 2)
    codes = [
        cli("run", tmp_path / "one.stl", "--online", "--against", tmp_path / f"{name}.stl").code
        for name in ("one", "other")
    ]
    assert codes == [0, 1]


def test_what_an_implementation_prints_stays_text(cli, tmp_path):
    (tmp_path / "loud.py").write_text(
        "class Loud:\n def reset(self):\n  print('hi')\n  raise ValueError('<&\\x1b\\0\\ud800')"
    )
    flags = ["--adapter", f"{tmp_path / 'loud.py'}:Loud", "--junit", tmp_path / "j.xml"]
    assert cli("run", TURNSTILE, "--online", *flags, "--json").json["errors"] == 1
    assert "<&\\x1b\\x00\\ud800" in ElementTree.parse(tmp_path / "j.xml").find(".//error").text
    assert "loud.py:4" in cli("run", TURNSTILE, "--online", *flags).out


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ([SPECS / "abp.stl", "--online", "--command", "cat"], "--component"),
        ([TURNSTILE, "--command", "cat"], "--online"),
        ([TURNSTILE, "--online"], "--adapter"),
        ([TURNSTILE, "--online", "--command", "./no-such-program"], "not a program"),
        ([TURNSTILE, "--online", "--command", "'cat"], "quotation"),
        ([TURNSTILE, "--online", "--adapter", H11 + "Servr"], "did you mean Server"),
        ([TURNSTILE, "--online", "--adapter", "nothing.py"], "FILE.py:CLASS"),
        ([TURNSTILE, "--online", "--command", "cat", "--timeout", "nan"], "--timeout"),
        ([TURNSTILE, "--online", "--command", "cat", "--no-coverage"], "criterion"),
        ([TURNSTILE, "--online", "--command", "cat", "--log", "same", "--junit", "same"], "different files"),
    ],
)
def test_bad_usage(cli, arguments, complaint):
    result = cli("run", *arguments)
    assert result.code == 2
    assert complaint in result.err


def test_a_stale_suite_is_refused_before_anything_is_sent():
    suite, adapter = fcce.generate(machine("when p.a name ax: begin output p.x end;")), Scripted("y")
    changed = machine("when p.a name ax: begin output p.y end;")
    with pytest.raises(fcce.InputError, match=r"t1 cannot be followed .*: step 1, it\.ax"):
        fcce.run(changed, suite, adapter=adapter)
    with pytest.raises(fcce.InputError, match="is a log"):
        fcce.run(changed, typed("?p.a"), adapter=adapter)
    assert not adapter.sent


def test_the_pytest_module(suite, tmp_path):
    spec = tmp_path / "turnstile.stl"
    spec.write_text(TURNSTILE.read_text() + "{ ''' \"\"\" \\N é }", encoding="utf-8")
    module = suite(spec, "--max-length", "4", name="test_turnstile.py")
    count = module.read_text(encoding="utf-8").count("\ndef test_")
    options = {"command": PERL}
    fixture = f"import pytest\n@pytest.fixture(scope='module')\ndef fcce_options(): return {options}"
    (tmp_path / "conftest.py").write_text(fixture)

    def run_pytest(**variables):
        command = [sys.executable, "-m", "pytest", "-q", module.name]
        return subprocess.run(
            command, cwd=tmp_path, env=os.environ | variables, capture_output=True, text=True
        )

    assert count > 1
    assert f"{count} passed" in run_pytest().stdout
    result = run_pytest(FCCE_COMMAND=f"{PERL} 4")
    assert result.returncode == 1
    assert "expected: !p.unlocked" in result.stdout
