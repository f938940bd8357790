"""What holds of every structural criterion."""

from dataclasses import replace

import numpy as np
import pytest

import fcce
from estelle.runtime.facts import Observed
from fcce.coverage import coverage_model
from fcce_generators.covering import generation
from fcce_generators.covering.model import Subject
from fcce_generators.criteria import CRITERIA
from tests.criteria.helpers import STRUCTURAL, assert_claims_hold, follow_in_parts
from tests.random_specs import random_spec
from tests.support import CASES, EXAMPLES, SPECS, from_text

GRANULARITIES = ["variable", "field", "element", "cell"]
FEW = fcce.Limits(configurations=1000)


@pytest.mark.parametrize("seed", range(10))
def test_observing_changes_no_graph_and_suites_score_what_they_claim(seed, monkeypatch):
    if seed % 2:
        follow_in_parts(monkeypatch)
    text, settings = random_spec(seed)
    specification = replace(from_text(text), settings=settings, limits=fcce.Limits(configurations=200))
    options = {"granularity": GRANULARITIES[seed % 4], "unspecified": "ignore" if seed % 3 else "block"}
    suite = fcce.generate(specification, STRUCTURAL, **options)
    plain = coverage_model(specification, "all-states", fcce.Options()).graph
    observed = coverage_model(specification, STRUCTURAL, fcce.Options(**options)).graph
    assert all(map(np.array_equal, plain.digraph, observed.digraph, strict=True))
    assert not any(each.missed for each in suite.header.criteria)
    assert_claims_hold(specification, suite, **options)


def met_ids(model, subject, sequences):
    met = generation.met_by(model.graph, subject.problem, sequences)
    return {subject.requirements.describe(number).id for number in np.flatnonzero(met)}


def suite_for(model, subject):
    model.subjects = [subject]
    return generation.generate(model).sequences


QUICK_EXAMPLES = [each for each in EXAMPLES if each.stem not in ("tcp", "abracadabra")]


@pytest.mark.parametrize("path", QUICK_EXAMPLES, ids=lambda path: path.stem)
@pytest.mark.parametrize(("stronger", "weaker"), [("bor", "all-branches"), ("all-uses", "all-defs")])
def test_inclusions(path, stronger, weaker, brief_proofs):
    strong, _ = fcce.compare(fcce.load(path), [stronger, weaker]).contenders
    missed = [each.id for each in strong.covers[weaker].uncovered if each.status == "missed"]
    assert [name for name in missed if ".case-" not in name] == []


@pytest.mark.parametrize("path", QUICK_EXAMPLES, ids=lambda path: path.stem)
def test_an_association_met_at_a_finer_granularity_is_met_at_a_coarser_one(path, brief_proofs):
    names = ["all-action-condition", "all-action-action", "all-message-condition", "all-message-action"]
    model = coverage_model(fcce.load(path, limits=FEW), names, fcce.Options())
    for criterion in map(CRITERIA.get, names):
        subjects = {
            each: Subject(criterion, criterion.requirements(model.graph, fcce.Options(granularity=each)))
            for each in GRANULARITIES
        }
        for finer in GRANULARITIES[1:]:
            sequences = suite_for(model, subjects[finer])
            for coarser in GRANULARITIES[: 3 if finer == "cell" else 1]:
                assert met_ids(model, subjects[finer], sequences) <= met_ids(
                    model, subjects[coarser], sequences
                )


def test_asking_for_no_fact_translates_none():
    model = coverage_model(
        fcce.load(SPECS / "abp.stl", limits=FEW), ["all-transitions", "all-states"], fcce.Options()
    )
    space = model.graph.space
    assert space.program.observed is Observed.NOTHING
    assert not any(firing.facts for step in space.steps for firing in step)
    assert not any(start.journal.observer for start, _ in space.starts)


def test_ids_survive_unrelated_edits():
    text = (CASES / "interaction.stl").read_text()
    edited = text.replace("begin n := 1 - n", "begin { flip }\n\n N:=1-N").replace(
        "var e: bit", "var z, e: bit"
    )
    before, after = (
        {each.id for each in fcce.requirements(from_text(t), STRUCTURAL)} for t in (text, edited)
    )
    assert before == after


def test_per_instance_tells_the_stations_apart():
    listed = fcce.requirements(fcce.load(SPECS / "abp.stl"), "all-statements", per_instance=True)
    sending = {each.id.partition(".")[0]: each.status for each in listed if ".send.output" in each.id}
    assert sending == {"statement:ab[1]": "feasible", "statement:ab[2]": "unknown"}


def test_compare(cli):
    path, chosen = CASES / "interaction.stl", ["-c", "all-states,all-action-condition"]
    states, conditions = cli("compare", path, *chosen, "--json").json["criteria"]
    assert [conditions[key] for key in ("requirements", "infeasible", "sequences", "steps")] == [8, 4, 1, 5]
    assert (states["steps"], states["covers"]["all-action-condition"]["coverage"]) == (1, 25)
    assert conditions["covers"]["all-states"]["coverage"] == 100
    assert "1 all-states 100 25" in " ".join(cli("compare", path, *chosen).out.split())
    few = ["--strategy", "SSDL"]
    assert len(cli("compare", path, *few, "--json").json["criteria"]) == len(STRUCTURAL) + 2


def test_interaction_graphs(cli):
    path = CASES / "interaction.stl"
    assert cli("draw", path, "--kind", "triggers").out.splitlines() == [
        "sender_body.s1 triggers receiver_body.r1 by dt",
        "receiver_body.r1 triggers sender_body.s2 by ack",
    ]
    arrows = cli("draw", path, "--kind", "interactions", "--json").json["interactions"]
    assert {(each["relation"], each["to"]) for each in arrows if each["from"] == "sender_body.s2"} == {
        ("feeds", "sender_body.s1"),
        ("feeds", "sender_body.s2"),
        ("enables", "sender_body.s2"),
    }
    assert "dashed" in cli("draw", path, "--kind", "enables", "--format", "dot").out
