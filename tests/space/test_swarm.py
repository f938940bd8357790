"""Swarms find what lies too deep for a whole search, and claim nothing else."""

import pytest

import fcce
from tests.support import MODELS, ROOT, SPECS

DEEP = ROOT / "examples" / "deep.stl"
SMALL = fcce.Limits(100_000, jobs=1)


def test_a_deep_failure_is_found_and_shortened(cli):
    flags = ["--max-configurations", 300_000, "--json"]
    assert cli("explore", DEEP, *flags).json["errors"] == []
    one, two = (cli("explore", DEEP, *flags, "--swarm", 6, "--jobs", jobs) for jobs in (1, 2))
    assert (one.code, one.json) == (3, two.json)
    assert [step["fired"] for step in one.json["errors"][0]["trail"]["steps"]] == ["send"] * 200
    assert (one.json["dead"], one.json["stopped"].startswith("a swarm is never complete")) == ([], True)


def test_a_deadlock_among_many_instances():
    specification = fcce.load(MODELS / "philosophers.stl", constants={"N": 12}, limits=SMALL)
    (deadlock,) = (each for each in fcce.explore(specification, swarm=6).findings if each.kind == "deadlock")
    assert len(deadlock.trail.steps) == 3 * 12


def test_properties_fail_or_stay_unknown():
    lines = "require low: always (sent < 150)\nrequire true_: always (sent < 999)\n"
    lines += "require live: eventually (sent = 7)"
    specification = fcce.load(DEEP, limits=SMALL)
    result = fcce.verify(specification, fcce.Source("p", lines), swarm=6)
    assert (result.verdicts, result.partial) == ({"low": "fails", "true_": "unknown", "live": "fails"}, True)
    assert (len(result.properties[0].trail.steps), result.properties[2].cycle is None) == (150, False)
    assert not fcce.score(specification, result.examples, "all-declared-transitions").impossible


@pytest.mark.parametrize("name", ["faulty_handshake", "lease"])
def test_it_finds_only_what_the_whole_search_does(name):
    specification = fcce.load(
        SPECS / f"{name}.stl", properties=SPECS / f"{name}.properties", timeouts="exact", limits=SMALL
    )
    whole, swarmed = fcce.verify(specification), fcce.verify(specification, swarm=2)
    shown = {each.name: each.verdict if each.trail else "unknown" for each in whole.properties}
    assert (swarmed.verdicts, swarmed.partial) == (shown, True)
