"""Files that a release wrote, kept as they were in tests/released, still open whole."""

import json
import os
import shutil
import subprocess
import sys

import pytest

import fcce
from tests.support import ROOT

FILES = ROOT / "tests" / "released" / "version-1"
SPEC = FILES / "turnstile.stl"
SUITES = ["suite", "refusals", "complete", "mutation", "traces"]


@pytest.mark.parametrize("name", [*SUITES, "updated", "failing"])
def test_a_suite_is_read_whole(name):
    def within(part, whole):
        if isinstance(part, dict):
            return all(
                within(value, whole[key]) for key, value in part.items() if key not in ("ending", "printed")
            )
        if isinstance(part, list):
            return len(part) == len(whole) and all(map(within, part, whole, strict=True))
        return part == whole

    path = FILES / f"{name}.json"
    assert within(json.loads(path.read_text()), fcce.read_suite(path).model_dump(mode="json"))


@pytest.mark.parametrize("name", SUITES)
def test_a_suite_scores_what_it_claimed_and_runs(cli, name):
    path = FILES / f"{name}.json"
    claims = {each.name: each.covered for each in fcce.read_suite(path).criteria if each.name != "mutation"}
    scored = cli("score", SPEC, path, "--json").json
    assert scored["impossible"] == 0
    assert claims.items() <= {each["name"]: each["covered"] for each in scored["criteria"]}.items()
    assert cli("run", SPEC, path, "--against", SPEC).code == 0


def test_a_suite_that_ends_in_failing_steps_still_kills(cli):
    assert cli("mutate", FILES / "failing.stl", FILES / "failing.json", "--json").json["killed"] > 0


@pytest.mark.parametrize("name", ["log.txt", "log.jsonl"])
def test_a_log_is_scored(cli, name):
    result = cli("score", SPEC, FILES / name, "--json").json
    assert (result["impossible"], result["criteria"][0]["coverage"]) == (0, 100)


def test_a_journal_is_kept_and_added_to(cli, tmp_path):
    shutil.copy(FILES / "journal.jsonl", journal := tmp_path / "journal.jsonl")
    arguments = (
        "mutate",
        SPEC,
        FILES / "suite.json",
        "--strategy",
        "change-to,drop-output,drop-guard",
        "--json",
    )
    assert cli(*arguments, "--journal", journal).json == cli(*arguments).json
    assert journal.read_text().startswith((FILES / "journal.jsonl").read_text())


def test_a_pytest_module_runs(tmp_path):
    module = shutil.copy(FILES / "generated.py", tmp_path / "test_generated.py")
    environment = os.environ | {"FCCE_COMMAND": f"perl {ROOT / 'examples' / 'turnstile.pl'}"}
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", module]
    done = subprocess.run(command, env=environment, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert "1 passed" in done.stdout, done.stdout
