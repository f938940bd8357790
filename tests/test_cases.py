"""Each specification's first comment gives commands and their right results, so a new test is a new file."""

import re
import shlex

import pytest

from tests.support import CASES, EXAMPLES, MODELS

LARGEST_GRAPH = 2_000_000


def claims():
    for path in [*sorted(CASES.glob("*.stl")), *EXAMPLES, *sorted(MODELS.glob("*.stl"))]:
        for command, flags, results in re.findall(r"fcce (explore|gen)(.*?): (\w+=.*)", path.read_text()):
            expected = {key: int(value) for key, value in re.findall(r"(\w+)=(\d+)", results)}
            if expected.get("configurations", 0) <= LARGEST_GRAPH:
                name = f"{path.parent.name}/{path.name} {command}{flags}"
                yield pytest.param(command, path, shlex.split(flags), expected, id=name)


@pytest.mark.parametrize(("command", "path", "flags", "expected"), list(claims()))
def test_claim_holds(cli, command, path, flags, expected):
    result = cli(command, path, *flags, "--json").json
    assert not result["partial"]
    counts = result["criteria"][0] if command == "gen" else result
    counts = {key: len(value) if isinstance(value, list) else value for key, value in counts.items()}
    assert {key: counts[key] for key in expected} == expected
