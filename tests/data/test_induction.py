"""Proofs for all kept values, against a search that lists them. FCCE_SEEDS sets how many mutants are tried."""

import os
from collections import Counter
from dataclasses import replace

import fcce
from fcce_generators.mutation.comparison import Contest, compare
from fcce_generators.mutation.induction import always_follows
from fcce_generators.observable.inclusion import contender
from fcce_generators.options import MutationOptions
from tests.support import SPECS, from_text

ENDPOINT = """specification endpoint; default individual queue;
type number = 0..8;
channel line(peer, me); by peer: open(n: number); data(n, m: number); close; by me: say(n: number); bye;
module end_type systemactivity; ip p: line(me); end;
body end_body for end_type;
  var own, next: number; tries: 0..1; state idle, offered, linked;
  initialize to idle begin own := 0; next := 0; tries := 0 end;
  trans from idle to offered when p.open any k: number do provided k <> n
    name offer: begin own := k; next := (n + 1) mod 9; tries := 0; output p.say(own) end;
  trans from offered to linked when p.data provided (m = own) and (n = next)
    name link: begin own := (own + 1) mod 9; output p.say(next) end;
  trans from offered delay(4) provided tries < 1 name again: begin tries := tries + 1; output p.say(own) end;
  trans from offered to idle delay(4) provided tries >= 1 name quit: begin own := 0; next := 0; output p.bye end;
  trans from linked when p.data provided n = next name take: begin next := (next + 1) mod 9; output p.say(m) end;
  trans from linked when p.data provided (n <> next) and (m > 6) name note: begin tries := 0 end;
  trans from offered, linked to idle when p.close name drop: begin next := 0; own := 0 end;
end;
modvar e: end_type; initialize begin init e with end_body end; end."""
PERCENT = int(os.environ.get("FCCE_SEEDS", "3"))


def listed_verdict(text):
    programs = [
        from_text(each, domains={"number": "0..8"}, timeouts="exact").program() for each in (ENDPOINT, text)
    ]
    tester = contender.tester_for(programs[:1], MutationOptions(), None, judges_times=True)
    return compare(
        Contest.of(*(contender.Contender(each, tester, None, 50_000) for each in programs))
    ).verdict


def test_what_is_proved_of_kept_values_holds_when_they_are_listed():
    solved, proofs = from_text(ENDPOINT, split_above=8), Counter()
    original = solved.space()
    for mutant in fcce.mutants(solved, f"random:{PERCENT}")[::3]:
        text = mutant.text(solved.model.source)
        other = replace(from_text(text, split_above=8), lender=original.program).space()
        conforms, covers = (
            always_follows(*each, blocks=False) for each in ((other, original), (original, other))
        )
        proofs[conforms, covers] += 1
        if conforms or covers:
            allowed = {"equivalent"} if conforms else {"equivalent", "extending"}
            assert listed_verdict(text) in allowed, mutant.diff(solved.model.source)
    assert proofs[True, True] and proofs[False, False]


def test_mutate_gives_verdicts_for_all_values():
    specification = from_text(ENDPOINT, split_above=8)
    changes = {"begin own := 1; next := 0; tries": "equivalent", "(n <> next) and (m >= 6)": "equivalent"}
    changes["when p.data provided true name note"] = "extending"
    mutants = fcce.mutants(specification, "Cccr,ORRN,drop-guard")
    expected = {
        m.id: verdict
        for m in mutants
        for new, verdict in changes.items()
        if new in " ".join(m.text(specification.model.source).split())
    }
    result = fcce.mutate(specification, only=list(expected), jobs=1)
    assert len(expected) == 3 and {m.id: outcome.verdict for m, outcome in result.mutants} == expected


def test_a_failure_at_one_sequence_number_in_billions_spoils_the_proof():
    tcp = fcce.load(SPECS / "tcp.stl")
    original, old = tcp.space(), "be_heard_late: begin snd_una := snd_nxt"
    for new, is_proved in (("snd_una", True), ("succ(snd_nxt)", False)):
        other = from_text(tcp.model.source.text.replace(old, old.replace("snd_nxt", new)))
        assert (
            always_follows(replace(other, lender=original.program).space(), original, blocks=False)
            == is_proved
        )
