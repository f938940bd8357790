import json
from random import Random

import pytest

import fcce
from fcce_generators.criteria import CRITERIA
from tests.support import CASES, EXAMPLES, SPECS, from_text

PAPER, TRACES = SPECS / "paper_abp.stl", CASES / "paper_abp.traces"
ABP = SPECS / "abp.stl"
GRAPH = ["all-configurations", "all-transitions"]
NAMES = """any_forone attach_detach common_queue dynamic_instances initial_alternatives interaction
open_points pointers queue_bound synchronous_failure synchronous_inputs variant_records write_order"""
SMALL = [CASES / f"{name}.stl" for name in NAMES.split()]


def counts(result):
    return [(criterion["covered"], criterion["requirements"]) for criterion in result.json["criteria"]]


def typed(text):
    return fcce.Source("typed", text)


def test_the_papers_sequences_score_as_in_the_paper(cli):
    result = cli("score", PAPER, TRACES, "-c", ",".join(GRAPH), "--json")
    assert (result.code, counts(result)) == (0, [(16, 16), (15, 37)])
    missed = result.json["criteria"][1]["uncovered"]
    assert len(missed) == 22
    source = PAPER.read_text().split("\n")
    assert all(f"name {each['id'].split(':')[1]}:" in source[each["lines"][0]] for each in missed)


def test_an_impossible_step_is_told_with_what_was_possible(cli, tmp_path):
    (tmp_path / "bad").write_text("sendit\nsendit, send, goodack, retrans\n")
    result = cli("score", PAPER, tmp_path / "bad")
    assert result.code == 1
    told = "bad:2: t2 is impossible: step 3, goodack, cannot fire in c4; possible there: reqit, req1, retrans"
    assert told in result.out
    assert counts(cli("score", PAPER, tmp_path / "bad", "--json")) == [(1, 37)]


def test_a_failing_step_is_impossible_and_says_where_it_fails():
    (sequence,) = fcce.score(fcce.load(CASES / "failing_steps.stl"), typed("pass_on divide")).impossible
    assert "it fails at line" in sequence.refusal.message


@pytest.mark.parametrize(("mark", "code"), [("40.5", 0), ("40.6", 1), ("0", 0), ("101", 2), ("nan", 2)])
def test_fail_under(cli, mark, code):
    assert cli("score", PAPER, TRACES, "--fail-under", mark).code == code


def test_files_are_scored_apart_and_together(cli, tmp_path):
    (tmp_path / "a").write_text("sendit send")
    (tmp_path / "b").write_text("sendit reqit\nreqit req1 tossack")
    result = cli("score", PAPER, tmp_path / "a", tmp_path / "b", "--json").json
    assert [file["criteria"][0]["covered"] for file in result["files"]] == [2, 3]
    assert result["criteria"][0]["covered"] == 5
    rows = cli("score", PAPER, tmp_path / "a", tmp_path / "b").out.split("\n")
    assert ["together", "3", "7", "5", "(13.5%)"] in [row.split() for row in rows]


def check_claims(specification, criterion, **options):
    try:
        suite = fcce.generate(specification, criterion, **options)
    except fcce.Stopped:
        assert "paths" in criterion
        return
    result = fcce.score(specification, typed("".join(suite.json_pieces())), criterion, **options)
    assert not result.impossible
    assert all(each.id.startswith("race") for each in result.sequences if each.outside)
    claimed, scored = (
        record.model_dump(exclude={"uncovered"}) for record in (suite.header.criteria[0], result.criteria[0])
    )
    assert scored == claimed


def options_for(criterion):
    return {"limit": 3000, "max_length": 4} if criterion == "all-paths" else {"limit": 3000}


@pytest.mark.parametrize(
    "path",
    [*SMALL, *(each for each in EXAMPLES if each.stem not in ("tcp", "transport", "abracadabra"))],
    ids=lambda path: path.stem,
)
def test_a_generated_suite_scores_what_it_claims(path, brief_proofs):
    # The first configurations of a large example stand for it here; benchmarks/claims.py takes it whole.
    specification = fcce.load(path, limits=fcce.Limits(configurations=100))
    for criterion in CRITERIA:
        check_claims(specification, criterion, **options_for(criterion))


@pytest.mark.parametrize(
    ("settings", "options"),
    [
        ({"components": ("ab[1]",)}, {}),
        ({"queue_bound": 1, "timeouts": "idle"}, {"view": ("control",)}),
        ({"queue_bound": 1, "reductions": ("dead-values", "stubborn")}, {}),
        ({"queue_bound": 1}, {"per_instance": True, "max_length": 9}),
    ],
)
def test_claims_hold_under_other_settings(settings, options):
    for criterion in [*GRAPH, "all-states", "all-declared-transitions"]:
        check_claims(fcce.load(ABP, **settings), criterion, **options)


def edited(suite, change):
    data = json.loads("".join(suite.json_pieces()))
    change(data)
    return typed(json.dumps(data))


def test_a_suites_own_claims_count_for_nothing():
    specification = fcce.load(PAPER)
    suite = fcce.generate(specification)

    def shorten(data):
        data["sequences"] = [{"id": "t1", "start": 9, "steps": [{"fired": ["sendit"], "target": 7}]}]

    result = fcce.score(specification, edited(suite, shorten), GRAPH)
    assert [flags.nonzero()[0].tolist() for flags in result.covered()] == [[0, 1], [0]]


def test_a_wrong_output_in_a_suite_is_impossible():
    specification = fcce.load(ABP, components=("ab[1]",))
    text = "".join(fcce.generate(specification, "all-declared-transitions").json_pieces())
    wrong = text.replace(
        '"datarequest","parameters":{"p":{"id":"data"', '"datarequest","parameters":{"p":{"id":"ack"'
    )
    assert not fcce.score(specification, typed(text)).impossible
    assert fcce.score(specification, typed(wrong)).impossible


def test_numbers_pick_among_paths_only_for_the_same_text_and_settings():
    path = CASES / "initial_alternatives.stl"
    suite = fcce.generate(fcce.load(path), GRAPH)
    assert fcce.score(fcce.load(path), suite, GRAPH).criteria[0].covered == 7
    for other in (from_text(path.read_text() + " "), fcce.load(path, queue_bound=3)):
        result = fcce.score(other, suite, GRAPH)
        assert not result.impossible
        assert result.criteria[0].covered == 3  # Only two ticks in a row tell where the run began.


def test_a_number_that_leads_nowhere_does_not_make_a_legal_trace_impossible():
    specification = fcce.load(CASES / "write_order.stl")
    suite = fcce.generate(specification)

    def swap(data):
        firsts = sorted({sequence["steps"][0]["target"] for sequence in data["sequences"]})
        for sequence in data["sequences"]:
            sequence["steps"][0]["target"] = sum(firsts) - sequence["steps"][0]["target"]

    result = fcce.score(specification, edited(suite, swap))
    assert (result.impossible, result.criteria[0].covered) == ([], 15)


def test_recorded_settings_and_criteria_are_the_defaults(cli, tmp_path):
    first, second = tmp_path / "first.json", tmp_path / "second.json"
    cli("gen", ABP, "--queue-bound", 1, "--timeouts", "idle", "-c", "all-configurations", "-o", first)
    assert counts(cli("score", ABP, first, "--json")) == [(172, 172)]
    assert counts(cli("score", ABP, first, "--timeouts", "any", "--json")) == [(172, 1512)]
    cli("simulate", ABP, "--queue-bound", 3, "-o", second)
    assert "differ in queue bound" in cli("score", ABP, first, second).err


def test_a_trace_may_leave_the_bounded_graph_and_come_back():
    specification = fcce.load(ABP, queue_bound=1)
    result = fcce.score(specification, typed("sendit sendit send loss1"), "all-transitions")
    assert (result.impossible, result.outside, result.criteria[0].covered) == ([], 2, 2)


def test_what_only_a_longer_queue_reaches_is_covered_by_a_trace_that_does():
    specification, criterion = fcce.load(CASES / "queue_bound.stl"), "all-declared-transitions"
    assert fcce.requirements(specification, criterion).criteria[0].unknown == 2
    (record,) = fcce.score(specification, typed("burst recycle"), criterion).criteria
    assert (record.covered, record.unknown) == (2, 1)


def test_each_sequence_has_flags_of_its_own():
    specification = fcce.load(PAPER)
    result = fcce.score(specification, list(fcce.read_traces(TRACES).sequences()))
    assert [int(result.covered([each])[0].sum()) for each in result.sequences] == [6, 6, 3, 3]


def test_extend_adds_only_what_is_missing(cli, tmp_path):
    more = tmp_path / "more.json"
    assert cli("gen", PAPER, "--extend", TRACES, "-o", more).code == 0
    assert fcce.read_suite(more).cost < fcce.generate(fcce.load(PAPER)).header.cost
    assert counts(cli("score", PAPER, TRACES, more, "--json")) == [(37, 37)]
    assert cli("gen", PAPER, "--extend", TRACES, "--extend", more, "--json").json["sequences"] == []


def test_extend_builds_on_no_impossible_trace_and_keeps_its_input(cli, tmp_path):
    (tmp_path / "bad").write_text("sendit, send, goodack")
    result = cli("gen", PAPER, "--extend", tmp_path / "bad", "--json")
    assert (result.code, result.json["cost"]) == (1, 54)
    assert "step 3" in result.err
    assert cli("gen", PAPER, "--extend", tmp_path / "bad", "-o", tmp_path / "bad").code == 2


def test_a_failed_initialisation_is_named_as_the_cause():
    text = "specification a systemactivity; var n: 0..1; initialize begin n := 0; n := n - 1 end;"
    (sequence,) = fcce.score(from_text(f"{text} trans name t: begin end; end."), typed("t")).impossible
    assert "initialisation fails at line 1" in sequence.complaint


@pytest.mark.parametrize("name", ["paper_abp", "faulty_handshake", "daemon_game"])
@pytest.mark.parametrize("view", [[], ["control"]])
def test_looking_steps_up_gives_what_replaying_does(name, view, monkeypatch, tmp_path):
    """Also for sequences that were tampered with, and for a file that is read in many pieces."""
    specification, random = fcce.load(SPECS / f"{name}.stl"), Random(1)
    lines = "".join(fcce.generate(specification, max_length=14).json_pieces()).split("\n")
    steps = [
        place
        for place, line in enumerate(lines)
        if line.startswith('   {"fired"') and line.endswith("},") and not line.endswith("]},")
    ]
    for place in random.sample(steps, 3):
        lines[place] = lines[random.choice(steps)]
    (path := tmp_path / "suite.json").write_text("\n".join(lines))
    monkeypatch.setattr("fcce.files._PIECE", 97)
    plain = fcce.Source(str(path), json.dumps(json.loads(path.read_text())))
    scores = []
    for least, traces in (0, path), (10**9, plain):
        monkeypatch.setattr("fcce.traces.scoring.LONG_SUITE", least)
        score = fcce.score(specification, traces, ["all-transitions", "all-configurations"], view=view)
        scores.append([score.to_json(), [[met.tolist() for met in each.met] for each in score.sequences]])
    assert scores[0] == scores[1]


def test_a_step_can_be_typed_as_it_is_printed():
    specification = fcce.load(SPECS / "faulty_handshake.stl")
    typed = fcce.Source("typed", "east.call ?u.dial, west.call ?u.dial\neast.call ?west.u.dial")
    assert [each.id for each in fcce.score(specification, typed).impossible] == ["t2"]


def test_a_short_point_in_a_suite_is_said_to_be_unknown():
    step = {"fired": ["east.call"], "inputs": [{"point": "u", "interaction": "dial"}]}
    suite = fcce.Source("suite.json", json.dumps({"sequences": [{"id": "t1", "steps": [step]}]}))
    [refused] = fcce.score(fcce.load(SPECS / "faulty_handshake.stl"), suite).impossible
    assert "there is no open point u" in refused.complaint
