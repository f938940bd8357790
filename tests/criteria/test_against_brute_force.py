"""What `gen` covers within a length is what walking every sequence of that length meets."""

import re

import pytest

import fcce
from fcce.coverage import coverage_model
from fcce_generators.covering import generation
from tests.criteria.helpers import STRUCTURAL, follow_in_parts
from tests.criteria.toy_machines import Toy
from tests.support import from_text

LENGTH = 5
CRITERIA = [name for name in STRUCTURAL if name not in ("all-states", "all-declared-transitions")]


def key(requirement):
    kind, *_, last = requirement.id.split(":")
    has_outcome = re.fullmatch(r"true|false|((t|f|lt|eq|gt)-?)+", last)
    return kind, requirement.lines, last if has_outcome else ""


@pytest.mark.parametrize("seed", range(12))
def test_covered_requirements_are_those_that_short_sequences_meet(seed, monkeypatch):
    toy, granularity = Toy(seed), ["variable", "cell"][seed % 2]
    if seed % 4 < 2:
        follow_in_parts(monkeypatch)
    limited = from_text(toy.text, limits=fcce.Limits(configurations=1500))
    model = coverage_model(limited, CRITERIA, fcce.Options(max_length=LENGTH, granularity=granularity))
    assert not model.graph.is_partial or model.graph.depth(model.graph.expanded) > LENGTH
    listed, covered = set(), set()
    for subject, flags in zip(model.subjects, generation.generate(model).covered, strict=True):
        for number, is_covered in enumerate(flags):
            requirement = subject.requirements.describe(number)
            if "toy.initialize" not in requirement.id:
                listed.add(key(requirement))
                covered |= {key(requirement)} if is_covered else set()
    seen = toy.seen_within(LENGTH, granularity == "cell")
    # Of all that a predicate's operands can show, only the constraints are asked for.
    assert covered == {each for each in seen if each in listed or each[0] not in ("bor", "bro")}
