from pathlib import Path

import pytest

import fcce
from tests.support import SPECS, from_text

RELAY = Path(__file__).parent / "stored" / "relay.stl"
DECLARED = "all-declared-transitions"
TIMER = """
specification timer; default individual queue;
channel service(user, provider); by user: go; by provider: done; never;
channel wire(source, sink); by source: tick;
module machine systemactivity; ip u: service(provider); end;
body machine_body for machine;
  ip near: wire(source); far: wire(sink);
  state idle, busy;
  initialize to idle begin connect near to far end;
  trans
    from idle to busy when u.go name start: begin end;
    from busy delay(1) name fill: begin output near.tick end;
    from busy to idle delay(1) name finish: begin output u.done end;
end;
modvar m: machine;
initialize begin init m with machine_body end;
end.
"""


def score(specification, text, criterion=DECLARED, **options):
    return fcce.score(specification, fcce.Source("log", text), criterion, **options)


def fired(result):
    requirements = result.model.subjects[0].requirements
    return {requirements.describe(n).id.rpartition(".")[2] for n in result.covered()[0].nonzero()[0]}


@pytest.mark.parametrize(
    "log",
    [
        "?u.put(1)\n!u.got(1)",
        "# one run\n\n  ? U . Put ( n = 1 ) ;  # in\n! s.u.got(n: +1)\n\n",
        "?u.put(1)\n!u.got(...)",
        '{"direction": "input", "point": "u", "interaction": "put", "parameters": {"n": 1}}\n'
        '{"point": "u", "interaction": "got", "parameters": {"N": 1}}\n',
    ],
)
def test_only_hidden_steps_that_cannot_be_avoided_are_credited(log):
    assert fired(score(fcce.load(RELAY), log)) == {"load", "check", "deliver"}


def test_hidden_steps_after_the_last_interaction_are_not_credited():
    assert fired(score(fcce.load(RELAY), "?u.put(1)")) == {"load"}


def test_an_input_need_not_be_among_the_samples():
    result = score(fcce.load(RELAY), "?u.put(777)\n!u.got(777)\n?u.poll\n!u.idle((0, '#'))")
    assert (result.impossible, result.outside) == ([], 2)


@pytest.mark.parametrize(
    ("log", "told"),
    [
        (
            "?u.put(1)\n\n?u.put(5)\n!u.got(6)",
            "log:4: run2 is impossible: interaction 2, !u.got(6), cannot happen",
        ),
        ("?u.put(5)\n!u.got(6)", "possible there: !u.got(5)"),
        ("?u.put(0)", "interaction 1"),
        ("?u.pot(1)", "did you mean put?"),
        ("?v.put(1)", "there is no open point v"),
        ("!u.put(1)", "u has no output put"),
        ("?u.put(1, 2)", "2 values are too many"),
        ("?u.put()", "put needs a value for n"),
        ("?u.put(true)", "not a value of integer"),
    ],
)
def test_an_impossible_log_is_told_by_its_first_impossible_line(log, told):
    (sequence,) = score(fcce.load(RELAY), log).impossible
    assert told in sequence.complaint


def test_any_value_stands_for_an_opaque_one():
    station = fcce.load(SPECS / "abp.stl", components=("ab[1]",))
    assert fired(score(station, "?u.sendrequest(1)\n!n.datarequest(...)")) == {"send"}


def test_endless_hidden_steps_leave_a_log_legal_and_its_credit_partial():
    result = score(from_text(TIMER), "?u.go\n!u.done\n" * 50, max_hidden=500)
    assert [sequence.verdict for sequence in result.sequences] == ["legal"]
    assert "hidden steps" in result.stopped
    assert fired(result) == {"start"}


def test_endless_hidden_steps_never_make_a_log_impossible(cli, tmp_path):
    (tmp_path / "timer.stl").write_text(TIMER)
    (tmp_path / "log").write_text("?u.go\n!u.never")
    result = cli("score", tmp_path / "timer.stl", tmp_path / "log", "--max-hidden", 500, "--json")
    assert (result.code, result.json["files"][0]["sequences"][0]["verdict"]) == (3, "undecided")


def test_a_longer_search_decides_what_a_short_one_cannot():
    counting = TIMER.replace("state idle", "var n: 0..40; state idle").replace(
        "begin connect", "begin n := 0; connect"
    )
    counting = counting.replace(
        "delay(1) name fill: begin output near.tick", "provided n < 40 name fill: begin n := n + 1"
    )
    specification = from_text(counting.replace("delay(1) name finish", "provided n = 40 name finish"))
    assert score(specification, "?u.go\n!u.done", max_hidden=100).sequences[0].verdict == "undecided"
    assert fired(score(specification, "?u.go\n!u.done")) == {"start", "fill", "finish"}


def test_a_name_is_legal_if_some_value_lets_it_fire():
    specification = from_text(RELAY.read_text().replace("n * n > 0", "n * n = 49"))
    verdicts = [
        s.verdict for s in score(specification, "load\nload ?u.put(7)\nload ?u.put(6)\ncheck").sequences
    ]
    assert verdicts == ["legal", "legal", "impossible", "impossible"]


def test_values_that_were_only_sampled_earn_no_credit_that_rests_on_them():
    specification = from_text(RELAY.read_text().replace("n * n > 0", "n > 0"))
    for text in ("answer load check", "?u.poll\n!u.idle\n?u.put(...)\n!u.got"):
        result = score(specification, text, "all-transitions")
        assert (result.sequences[0].verdict, result.criteria[0].covered) == ("legal", 1)
        assert "samples" in result.stopped
    by_name = score(specification, "answer load check")
    assert (fired(by_name), by_name.stopped) == ({"answer", "load", "check"}, None)


def test_idle_timeouts_hold_in_replay_where_no_step_is_cut():
    text = TIMER.replace("delay(1) name finish", "name finish")
    assert not score(from_text(text, timeouts="idle"), "start finish").impossible
    assert score(from_text(text, timeouts="idle"), "start fill").impossible
    assert fired(score(from_text(text, timeouts="idle"), "?u.go\n!u.done")) == {"start", "finish"}
