"""Texts whose timers differ, against real runs on a virtual clock. FCCE_SEEDS sets how many are tried."""

import os
from collections import Counter
from dataclasses import replace
from random import Random

import pytest

import fcce
from fcce.formats.traces import TraceFile
from fcce.mutation.campaign import Campaign
from fcce.mutation.trial import Task
from fcce.specification import has_gates
from fcce_generators.mutation.strategies import Strategy
from fcce_generators.mutation.timing import Timing
from fcce_generators.observable.inclusion import search
from fcce_generators.observable.inclusion.contender import Contender
from fcce_generators.observable.inclusion.simulation import simulates
from fcce_generators.options import MutationOptions
from tests.runner.systems import machine
from tests.support import SPECS, from_text

WAYS = None, "all-states"
"""Of running a test: only by its plan, and going on once that is left."""
DELAYS = ["delay(4)", "delay(4)", "delay(8)", "delay(4, 8)", "delay(12)"]


def timer(waits):
    return machine(f"from s0 to s1 when p.a begin end; {waits}")


def answer(delay, source="s1"):
    return f"from {source} to s0 {delay} begin output p.x end;"


@pytest.mark.parametrize(
    ("waits", "service", "verdict"),
    [
        ("from s1 to s2 delay(5) begin end;" + answer("delay(5)", "s2"), "delay(10)", "holds"),
        (answer("delay(12, 15)"), "delay(10, 20)", "holds"),
        (answer("delay(12, 40)"), "delay(10, 20)", "no output comes within"),
        (answer("delay(2, 15)"), "delay(10, 20)", "!p.x can come at a time"),
        (
            answer("delay(10)") + "from s1 to s2 when p.b begin end;" + answer("delay(10)", "s2"),
            "delay(10)",
            "no output comes within",
        ),
        (answer("delay(3000017)"), "delay(1000003)", "no output comes within"),
        (answer("delay(1000002)"), "delay(1000003)", "the timers differ"),
    ],
)
def test_other_timers_conform_if_they_keep_the_times(waits, service, verdict):
    result = fcce.conforms(timer(waits), timer(answer(service)))
    assert verdict in f"{result.verdict} {result.reason}"


def finishes(specification, ids=None, every=1):
    campaign = Campaign(specification.for_tests(), MutationOptions())
    trial = campaign.trial([])
    for mutant in campaign.named(ids) if ids else campaign.mutants[::every]:
        yield mutant, trial(Task(mutant)), campaign


def is_killed_by(finish, mutant, campaign):
    tests = campaign.tests([TraceFile.of([finish.killing])])
    return campaign.trial([tests])(Task(mutant, searches=False)).verdict == "killed"


def test_a_sender_that_never_sends_again_is_like_one_whose_frames_are_all_lost():
    [(mutant, finish, _)] = finishes(fcce.load(SPECS / "sliding_window.stl"), ["ORRN:80.7"])
    assert "sent < held" in mutant.diff(fcce.load(SPECS / "sliding_window.stl").model.source)
    assert finish.verdict == "equivalent"


def test_a_test_goes_on_past_an_offence_that_the_mutant_can_avoid():
    """Cccr:79.2 never repeats a DT, which shows only by a time, and only where the medium loses one."""
    for mutant, finish, campaign in finishes(fcce.load(SPECS / "inres.stl"), ["change-to:108", "Cccr:79.2"]):
        assert finish.verdict == "live" and is_killed_by(finish, mutant, campaign), mutant.id


def test_a_test_waits_where_the_offence_needs_a_hidden_timer():
    [(mutant, finish, campaign)] = finishes(fcce.load(SPECS / "abracadabra.stl"), ["Vsrr:94.5"])
    assert finish.verdict == "live" and is_killed_by(finish, mutant, campaign)


def test_a_fault_that_a_lost_message_would_excuse_shows_once_the_timers_have_run_out():
    """It never flips its bit, and swallows the second DT. So may the original, if an AK was lost."""
    specification = fcce.load(SPECS / "inres.stl")
    [(mutant, finish, campaign)] = finishes(specification, ["SSDL:74.2"])
    assert finish.verdict == "live" and is_killed_by(finish, mutant, campaign)
    for text, fails in (
        (mutant.text(specification.model.source), True),
        (specification.model.source.text, False),
    ):
        player, tests = fcce.Player(from_text(text)), [TraceFile.of([finish.killing])]
        result = fcce.run(
            specification,
            tests,
            adapter=player,
            criteria="all-states",
            retries=40 if fails else 8,
            shrink_time=0,
        )
        assert bool(result.failed) == fails


def random_timers(seed):
    random, transitions = Random(seed), []
    for state in range(3):
        clauses = [f"when p.{name}" for name in "ab" if not state or random.random() < 0.5]
        for clause in clauses + random.sample(DELAYS, random.randint(1, 2) if state else 0):
            block = random.choice(["", "", "output p.x", "output p.y"])
            transitions.append(f"from s{state} to s{random.randrange(3)} {clause} begin {block} end;")
    return machine("\n".join(transitions))


def can_fail(specification, text, tests=None, players=3, criteria=None):
    options = {
        "criteria": "all-transition-pairs" if tests is None else criteria,
        "shrink_time": 0,
        "retries": 8,
    }
    runs = (
        fcce.run(specification, tests, adapter=fcce.Player(text, seed), **options) for seed in range(players)
    )
    return any(each.failed + each.errors for each in runs)


@pytest.mark.parametrize("seed", sorted({8, 66, *range(int(os.environ.get("FCCE_SEEDS", "0")))}))
def test_no_run_fails_what_keeps_the_times_and_some_run_fails_what_is_live(seed, monkeypatch):
    """In seed 8 a timer's output could pass for a late answer. In 66 a timer must not overtake an input."""
    monkeypatch.setattr(Timing, "is_same", False)
    specification = random_timers(seed)
    for mutant, finish, _ in finishes(specification, every=7):
        source = specification.model.source
        text = from_text(mutant.text(source))
        if not has_gates(text.space()):
            continue
        if finish.verdict == "equivalent":
            assert not can_fail(specification, text), mutant.diff(source)
        elif finish.verdict == "live":
            tests = [TraceFile.of([finish.killing])]
            assert any(can_fail(specification, text, tests, 30, each) for each in WAYS), mutant.diff(source)


@pytest.mark.parametrize("name", ["inres", "sliding_window"])
def test_a_simulation_proves_only_what_an_antichain_does_and_most_of_that(name, monkeypatch):
    monkeypatch.setattr(search, "_BREADTH_FIRST", 0)
    campaign, outcomes, plays = (
        Campaign(fcce.load(SPECS / f"{name}.stl").for_tests(), MutationOptions()),
        Counter(),
        [],
    )
    monkeypatch.setattr(search, "simulates", lambda *arguments: plays.append(simulates(*arguments)))
    specification, tester = campaign.specification, campaign.trial([]).tester
    original = Contender(specification.program(), tester, None, 20_000)
    for mutant in campaign.kept_by(Strategy.named("random:1"), {}):
        model = specification.check(fcce.Source("", mutant.text(specification.model.source)))
        other = Contender(replace(specification, model=model).program(), tester, None, 20_000)
        for lead, follower in ((other, original), (original, other)):
            effort = replace(original.full, races=False)
            found = next(search.gaps(lead.bounded, follower.bounded, effort, is_specified=lead is original))
            if plays and found is not search.Answer.UNDECIDED:
                outcomes[plays.pop(), found is search.Answer.SHOWN] += 1
            plays.clear()
    assert outcomes[True, False] == 0 < outcomes[False, False]
    assert outcomes[True, True] > 2 * outcomes[False, True]


def test_a_fault_that_the_medium_could_have_caused_is_decided_by_a_simulation():
    """It ignores every AK, as if all were lost. The original's sets are too many for an antichain."""
    [(mutant, finish, campaign)] = finishes(fcce.load(SPECS / "abracadabra.stl"), ["Ccsr:93.5"])
    assert "(dr = ak)" in mutant.diff(campaign.specification.model.source)
    assert finish.verdict == "extending" and "without races" in finish.reason


def test_taking_the_smallest_sets_first_changes_no_verdict(monkeypatch):
    specification = fcce.load(SPECS / "faulty_handshake.stl")
    usual = [finish.verdict for _, finish, _ in finishes(specification, every=13)]
    monkeypatch.setattr(search, "_BREADTH_FIRST", 0)
    assert [finish.verdict for _, finish, _ in finishes(specification, every=13)] == usual
    assert {"live", "extending"} <= set(usual)


@pytest.mark.parametrize(
    ("name", "mutant"),
    [("transport", "delete-transition:75"), ("abp", "drop-guard:81"), ("abp", "drop-guard:95")],
)
def test_a_mutant_is_decided_though_many_hidden_paths_lead_to_its_offence(name, mutant):
    assert fcce.mutate(fcce.load(SPECS / f"{name}.stl"), only=[mutant], jobs=1).tally.extending == 1


def test_a_mutant_with_a_far_larger_graph_gets_the_whole_budget():
    [(_, finish, _)] = finishes(fcce.load(SPECS / "sliding_window.stl"), ["Ccsr:78.3"])
    assert finish.verdict == "equivalent"
