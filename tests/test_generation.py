"""Suites are replayed step by step, apart from the graph and the generator that made them."""

import json

import pytest

import fcce
from fcce.formats.suite import SuiteFile
from fcce.records import step_record
from fcce_generators.observable.replay import Replay
from tests.support import CASES, SPECS, from_text

PAPER = SPECS / "paper_abp.stl"
PAPER_COUNTS = {
    "all-configurations": 16,
    "all-transitions": 37,
    "all-loop-free-paths": 39,
    "all-simple-paths": 46,
    "all-paths-with-one-loop": 292,
    "all-paths-k-c0": 17_652,
    "all-paths-k-configurations": 124_603,
}
COUNTER = """
specification counter systemactivity;
var n: integer;
state low, high;
initialize to low begin n := 0 end;
trans
  name count: begin n := n + 1 end;
  from low to high provided n = 70000 name rise: begin end;
%s
end.
"""


def replayed(specification, sequences):
    """The configurations and edges that the sequences visit, by their contents."""
    replay = Replay(specification.space())
    configurations, edges = set(), set()
    for sequence in sequences:
        here = sequence.start
        configurations.add(here)
        for step in sequence.steps:
            wanted = step.model_copy(update={"target": None})
            (arc,) = [
                a
                for a in replay.arcs(here)
                if a.target >= 0 and step_record(a.step, replay.interface) == wanted
            ]
            edges.add((here, arc.number, arc.target))
            here = arc.target
            configurations.add(here)
    return configurations, edges


@pytest.mark.parametrize(("criterion", "count"), PAPER_COUNTS.items())
def test_the_papers_counts_are_met(criterion, count):
    (result,) = fcce.generate(fcce.load(PAPER), criterion, limit=200_000).header.criteria
    assert (result.requirements, result.covered) == (count, count)


@pytest.mark.parametrize(("criterion", "cost"), [("all-transitions", 54), ("all-configurations", 19)])
def test_the_papers_suites_cost_the_least_possible(cli, tmp_path, criterion, cost):
    assert cli("gen", PAPER, "--criterion", criterion, "-o", tmp_path / "suite.json").code == 0
    suite = SuiteFile.model_validate_json((tmp_path / "suite.json").read_text())
    assert suite.optimal
    assert suite.cost == cost == sum(1 + len(sequence.steps) for sequence in suite.sequences)
    configurations, edges = replayed(fcce.load(PAPER), suite.sequences)
    assert len(configurations) == 16
    assert criterion == "all-configurations" or len(edges) == 37


@pytest.mark.parametrize(
    "name",
    [
        "any_forone",
        "attach_detach",
        "dynamic_instances",
        "initial_alternatives",
        "open_points",
        "pointers",
        "activities",
    ],
)
@pytest.mark.parametrize("max_length", [None, 6])
def test_a_tour_takes_every_edge(name, max_length):
    specification = fcce.load(CASES / f"{name}.stl", inputs="any")
    suite = fcce.generate(specification, ["all-transitions", "all-configurations"], max_length=max_length)
    configurations, edges = replayed(specification, suite)
    assert [len(edges), len(configurations)] == [criterion.covered for criterion in suite.header.criteria]
    if max_length is None:
        analysis = fcce.explore(specification)
        assert (len(edges), len(configurations)) == (analysis.edges, analysis.configurations)
    else:
        assert max(len(sequence.steps) for sequence in suite) <= max_length


def test_what_is_too_far_for_the_length_is_listed_with_the_reason():
    (result,) = fcce.generate(fcce.load(PAPER), max_length=3).header.criteria
    assert 0 < result.missed == len(result.uncovered) == 37 - result.covered
    assert {each.reason for each in result.uncovered} == {"it takes more than 3 steps"}


def test_only_what_is_proved_is_infeasible():
    (proved,) = fcce.generate(fcce.load(CASES / "priority.stl"), "all-declared-transitions").header.criteria
    assert [(each.id, each.status) for each in proved.uncovered] == [
        ("transition:chooser_body.outranked", "infeasible"),
        ("transition:chooser_body.unranked", "infeasible"),
    ]
    (bounded,) = fcce.generate(
        fcce.load(CASES / "queue_bound.stl"), "all-declared-transitions"
    ).header.criteria
    assert {(each.status, each.reason) for each in bounded.uncovered} == {
        ("unknown", "not reached with queues of 2")
    }


def test_a_textual_criterion_needs_only_part_of_an_infinite_graph():
    suite = fcce.generate(from_text(COUNTER % ""), ["all-declared-transitions", "all-states"])
    assert [criterion.covered for criterion in suite.header.criteria] == [2, 2]
    assert (suite.step_count, suite.header.partial) == (70_001, False)
    assert len(suite.walks[0].space.nodes) < 1_000_000


def test_a_search_that_stops_still_gives_a_suite_and_says_so(cli, tmp_path):
    path = tmp_path / "counter.stl"
    path.write_text(COUNTER % "provided n < 0 name never: begin end;")
    result = cli("gen", path, "-c", "all-declared-transitions", "--max-configurations", 100, "--json")
    assert (result.code, result.json["partial"]) == (3, True)
    assert "n (100)" in result.json["stopped"]
    assert {key: result.json["criteria"][0][key] for key in ("covered", "unknown")} == {
        "covered": 1,
        "unknown": 2,
    }


def test_too_many_paths_are_counted_and_nothing_is_written(cli, tmp_path):
    arguments = (PAPER, "--criterion", "all-paths-k-configurations")
    result = cli("gen", *arguments, "-o", tmp_path / "suite.json")
    assert (result.code, list(tmp_path.iterdir())) == (3, [])
    assert "more than 100,000" in result.err
    counted = cli("requirements", *arguments, "--count", "--json")
    assert (counted.code, counted.json["criteria"][0]["extent"]) == (3, "more than 100,000")
    assert "requirements" not in counted.json["criteria"][0]


def test_all_paths_needs_a_length_on_a_cycle(cli):
    assert "--max-length" in cli("gen", PAPER, "-c", "all-paths").err
    # sendit or reqit; then send or req1 after the first, and req1 after the second.
    assert (
        cli("gen", PAPER, "-c", "all-paths", "--max-length", 2, "--json").json["criteria"][0]["covered"] == 3
    )


def test_configurations_that_cannot_return_are_named(cli):
    assert "from c1" in cli("requirements", CASES / "open_points.stl", "-c", "all-paths-k-c0").out


def test_ids_survive_an_unrelated_edit_and_can_be_excluded():
    text = PAPER.read_text()
    first, rest = text.split("trans\n", 1)
    reordered = (
        first + "trans\n" + "trans\n".join(reversed(rest.removesuffix("end.\n").split("trans\n"))) + "end."
    )
    criteria = ["all-configurations", "all-transitions", "all-simple-paths"]
    ids = [[each.id for each in fcce.requirements(from_text(t), criteria)] for t in (text, reordered)]
    assert ids[0] != ids[1]
    assert set(ids[0]) == set(ids[1])
    assert len(set(ids[0])) == 16 + 37 + 46
    (result,) = fcce.generate(from_text(text), exclude=(ids[0][16],)).header.criteria
    assert (result.covered, result.excluded, result.coverage) == (36, 1, 100)
    with pytest.raises(fcce.InputError, match="no requirement has the id"):
        fcce.generate(from_text(text), exclude=("edge:nothing",))


def test_a_view_merges_configurations_and_its_paths_may_be_infeasible():
    text = """
    specification twice systemactivity;
    var n: 0..2;
    state a, b, c;
    initialize to a begin n := 0 end;
    trans
      from a to b provided n < 2 name go: begin n := n + 1 end;
      from b to a name back: begin end;
      from b to c provided n = 2 name leave: begin end;
    end.
    """
    criteria = ["all-configurations", "all-transitions", "all-loop-free-paths", "all-simple-paths"]
    seen = fcce.generate(from_text(text), criteria, view=("control",)).header.criteria
    assert [(each.requirements, each.covered) for each in seen] == [(3, 3), (3, 3), (1, 1), (2, 2)]
    (whole,) = fcce.requirements(from_text(text), "all-configurations", view=("control", "N")).criteria
    assert whole.requirements == 6
    (thrice,) = fcce.generate(from_text(text), "all-paths-k-c0", k=4, view=("control",)).header.criteria
    assert (thrice.requirements, thrice.infeasible) == (1, 1)
    (bounded,) = fcce.generate(from_text(text), "all-paths", max_length=6, view=("control",)).header.criteria
    # (go back)^n then go leave, for n = 0, 1, 2, and (go back)^3. A real run goes only twice.
    assert (bounded.requirements, bounded.covered, bounded.infeasible) == (4, 2, 2)


def test_each_step_shows_its_inputs_and_outputs(cli):
    suite = json.loads(cli("gen", CASES / "open_points.stl", "--inputs", "any", "--json").out)
    steps = [step for sequence in suite["sequences"] for step in sequence["steps"]]
    assert {
        "fired": ["a.accept"],
        "choices": [],
        "inputs": [{"point": "u", "interaction": "request", "parameters": {"size": 2, "hurry": True}}],
        "outputs": [{"point": "far", "interaction": "ask", "parameters": {}}],
        "target": 2,
    } in steps


def test_instances_share_requirements_unless_asked():
    specification = fcce.load(SPECS / "abp.stl", queue_bound=1)
    (shared,) = fcce.requirements(specification, "all-states").criteria
    (own,) = fcce.requirements(specification, "all-states", per_instance=True).criteria
    assert (shared.requirements, shared.unknown, own.requirements, own.unknown) == (4, 0, 8, 2)
