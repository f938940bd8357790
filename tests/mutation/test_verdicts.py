"""Verdicts against a plain run of each mutant's text, and on cases that were worked out by hand."""

from collections import Counter
from contextlib import suppress
from pathlib import Path

import pytest

import fcce
from estelle.graph.hashing import mixed
from fcce.mutation.campaign import Campaign
from fcce.mutation.trial import Task
from fcce_generators.mutation.comparison import Contest, compare
from fcce_generators.observable.inclusion import contender
from fcce_generators.observable.prediction import Prediction, predict
from fcce_generators.options import MutationOptions
from tests.mutation.plain import DEADLOCK, FAILURE, Plain, TooLarge, includes
from tests.observable.random_machines import random_machine
from tests.support import CASES, SPECS, from_text

SHOP = Path(__file__).with_name("shop.stl")
NAMES = ["open_points", "interaction", "synchronous_inputs", "initial_alternatives", "delay"]
PATHS = [*(CASES / f"{name}.stl" for name in NAMES), SHOP.with_name("failing.stl")]


def outcomes(specification, suite=None, every=1, **options):
    """In this process, which saves starting workers."""
    campaign = Campaign(specification, MutationOptions(**options))
    tests = campaign.tests(suite) if suite else []
    trial = campaign.trial([[test] for test in tests])
    return [(mutant, trial(Task(mutant))) for mutant in campaign.mutants[::every]]


def plain_verdicts(original, mutant, walks):
    """Those that a plain search leaves possible. Only `run` can tell apart those of an open one."""
    if original.is_open:
        return {"equivalent"} if includes(original, mutant) else {"killed", "live", "extending"}
    if not all(mutant.can_show(original.expected(walk)) for walk in walks):
        return {"killed"}
    if not includes(mutant, original, [DEADLOCK, FAILURE]):
        return {"live"}
    return {"equivalent" if includes(original, mutant) else "extending"}


def agreement(specification, every=1):
    specification = specification.with_settings(timeouts="any")  # The plain search knows no times.
    suite, original = fcce.generate(specification, "all-declared-transitions"), Plain(specification)
    source, seen = specification.model.source, Counter()
    for mutant, outcome in outcomes(specification, suite, every, budget=5000):
        with suppress(TooLarge):
            plain = Plain(from_text(mutant.text(source)), original)
            assert outcome.verdict in plain_verdicts(original, plain, suite.walks), mutant.diff(source)
            seen[outcome.verdict] += 1
    return seen


@pytest.mark.parametrize("path", PATHS, ids=lambda path: path.stem)
def test_verdicts_agree_with_a_plain_run(path):
    assert agreement(fcce.load(path)).total() >= 9


@pytest.mark.parametrize("seed", range(3))
def test_verdicts_agree_with_a_plain_run_on_random_machines(seed):
    assert agreement(from_text(random_machine(seed)), every=3).total() >= 5


def test_every_verdict_occurs_and_agrees():
    assert set(agreement(fcce.load(SHOP), every=2)) == {"killed", "live", "equivalent", "extending"}


@pytest.mark.parametrize("seed", range(4))
def test_the_kernel_spares_no_mutant_that_the_rules_of_a_run_would_kill(seed):
    specification = from_text(random_machine(seed))
    campaign = Campaign(specification, MutationOptions())
    trial = campaign.trial([fcce.generate(specification, max_length=5).walks])
    original = contender.Contender(specification.program(), trial.tester, None, 5000)
    for mutant in campaign.mutants[::4]:
        program = from_text(mutant.text(specification.model.source)).program()
        other = contender.Contender(program, trial.tester, None, 5000)
        for probe in trial.probes:
            kills = predict(probe.actions, original.judge, other.played) is Prediction.FAILS
            assert kills == (other.fails(probe, original) is Prediction.FAILS), mutant.id


def machine(transitions):
    return f"""specification m; default individual queue;
    channel c(user, me); by user: a(n: integer); b; by me: x; y;
    module h systemactivity; ip p: c(me); end;
    body z for h; var v: integer; state s, t; initialize to s begin v := 0 end; trans {transitions} end;
    modvar i: h; initialize begin init i with z end; end."""


def compared(one, other, budget=2000, weak=False, **settings):
    programs = [from_text(text, **settings).program() for text in (one, other)]
    tester = contender.tester_for(
        programs[:1], MutationOptions(weak=weak, budget=budget), None, judges_times=False
    )
    return compare(Contest.of(*(contender.Contender(each, tester, None, budget) for each in programs)))


ANSWER = "from s when p.b begin output p.x end;"


@pytest.mark.parametrize(
    ("one", "other", "verdict"),
    [
        (
            ANSWER,
            "from s to t when p.b begin output p.x end; from t when p.b begin output p.x end;",
            "equivalent",
        ),
        (ANSWER, ANSWER + "from s when p.b begin output p.y end;", "extending"),
        (ANSWER, ANSWER + "from s when p.b begin v := 1 div v end;", "extending"),
        (ANSWER, "from s when p.b begin output p.x; output p.x end;", "live"),
        (ANSWER, ANSWER + "from s when p.a begin output p.x end;", "live"),  # By a refusal step.
        ("from s to t delay(1) begin output p.x end;", "from s to t begin output p.x end;", "equivalent"),
        ("from s to t begin output p.x end;", "from s to t delay(1) begin output p.x end;", "live"),
        ("from s begin output p.x end;", "from s begin output p.x end; from s begin end;", "equivalent"),
        ("from s begin end;", "from s to t begin end;", "equivalent"),  # Both are silent.
        (
            "when p.a provided n > 70 begin output p.x end;",
            "when p.a provided n > 50 begin output p.x end;",
            "live",
        ),
        (
            "when p.a provided n < 0 begin output p.x end;",
            "when p.a provided (n < 0) or (n = 99) begin output p.x end;",
            "live",
        ),
        (ANSWER, ANSWER + "from s delay(1) begin v := v + 1 end;", "unknown"),
    ],
)
def test_search(one, other, verdict):
    assert compared(machine(one), machine(other)).verdict == verdict


def test_silence_in_place_of_a_cycle_that_can_be_left_is_not_equivalent():
    asked = "from s to t when p.b begin end;"
    retrying = asked + "from t begin v := 1 - v end; from t to s begin output p.x end;"
    found = compared(machine(retrying), machine(asked))
    assert (found.verdict, found.ending) == ("extending", "silence")


def test_endless_hidden_steps_never_give_a_wrong_verdict():
    late = (
        "from s provided v < 9999 begin v := v + 1 end; from s to t provided v = 9999 begin output p.x end;"
    )
    found = compared(machine("from s to t begin output p.x end;"), machine(late))
    assert (found.verdict, found.remarks) == ("unknown", ("there are more than 2,000 configurations",))


def test_a_bound_does_not_kill():
    def pipe(burst):
        return f"""specification m; default individual queue;
        channel c(a, b); by a: go; channel d(user, me); by me: x;
        module h systemactivity; ip p: d(me); end;
        body z for h; ip l: c(a); r: c(b); var n, m: 0..9;
          initialize begin n := 0; m := 0; connect l to r end;
          trans provided n < {burst} begin n := n + 1; output l.go end;
          trans when r.go provided n = {burst} begin m := m + 1; if m = {burst} then output p.x end;
        end; modvar i: h; initialize begin init i with z end; end."""

    assert compared(pipe(1), pipe(5), queue_bound=2).verdict == "equivalent"


def test_weak_sees_a_value_that_no_output_shows():
    one, other = machine("when p.b begin v := 1 end;"), machine("when p.b begin v := 2 end;")
    assert [compared(one, other, weak=weak).verdict for weak in (False, True)] == ["equivalent", "live"]


def test_case_and_layout_do_not_count():
    text = (SPECS / "faulty_handshake.stl").read_text()
    for weak in (False, True):
        assert compared(text, text.upper().replace(";", " ;\n"), weak=weak).verdict == "equivalent"


def test_weak_kills_all_that_strong_does():
    specification = fcce.load(CASES / "interaction.stl")
    suite = fcce.generate(specification)
    strong, weak = (
        {m.id for m, o in outcomes(specification, suite, weak=w) if o.killers} for w in (False, True)
    )
    assert strong < weak


def test_observing_an_inner_point_shows_more():
    specification = fcce.load(CASES / "interaction.stl")
    suite = fcce.generate(specification)
    seen = (outcomes(specification, suite, observe=points) for points in ((), ("s.p", "R.P")))
    plain, observed = ({mutant.id for mutant, outcome in each if outcome.killers} for each in seen)
    assert plain < observed


def test_a_refusal_that_blocks_ends_the_sequence():
    specification = from_text(
        machine("when p.a begin end; when p.b begin output p.x end;").replace("n: integer", "n: 0..1")
    )
    verdicts = [
        next(o.verdict for m, o in outcomes(specification, unspecified=way) if m.id == "delete-transition:4")
        for way in ("ignore", "block")
    ]
    assert verdicts == ["equivalent", "live"]


def test_the_keys_of_the_kernels_memo_do_not_collide():
    keys = {mixed(a, b) for a in range(-60, 60) for b in range(-1, 60)}
    assert len(keys) == 120 * 61
