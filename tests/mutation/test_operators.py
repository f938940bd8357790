from pathlib import Path

import pytest

import fcce
from estelle.checker.revising import Revisable
from fcce_generators.covering.set_cover import cheap_cover
from fcce_generators.mutation.operators import OPERATORS
from fcce_generators.mutation.strategies import Strategy, effective_tests
from tests.support import CASES, SPECS, from_text

SHOP = Path(__file__).with_name("shop.stl")


def texts(specification, operator):
    source = specification.model.source
    return [" ".join(mutant.text(source).split()) for mutant in fcce.mutants(specification, operator)]


def test_every_operator_makes_distinct_mutants_that_pass_check(cli, tmp_path):
    used = set()
    for path in (SHOP, CASES / "attach_detach.stl", SPECS / "faulty_handshake.stl"):
        specification = fcce.load(path)
        source, mutants = specification.model.source, fcce.mutants(specification)
        assert len({mutant.text(source) for mutant in mutants} - {source.text}) == len(mutants)
        assert len({mutant.id for mutant in mutants}) == len(mutants)
        for mutant in mutants:
            (tmp_path / "mutant.stl").write_text(mutant.text(source))
            assert cli("check", tmp_path / "mutant.stl").code == 0, mutant.id
            used.update(mutant.operators)
    assert used == set(OPERATORS)


def block(statements):
    return from_text(
        f"specification s systemactivity; var a, b: integer; p, q: boolean; trans begin {statements} end;end."
    )


@pytest.mark.parametrize(
    ("operator", "before", "after"),
    [
        ("OAAN", "a := a-b*2", ["a := a-(b + 2)", "a := a-b div 2", "a := a * (b*2)"]),
        ("OLLN", "p := p or q and p", ["p := p and (q and p)", "p := p or (q or p)"]),
        ("OLBN", "p := (a < b) and q", ["p := (a < b) <> q"]),
        ("OLNG", "if p or q then", ["if not (p or q) then", "if not p or q then", "if p or not q then"]),
        ("CRCR", "a := 2 * b", ["a := 2 * (-1)", "a := 2 * 0"]),
        ("Vsrr", "a := b", ["b := b", "a := a"]),
        ("SWDD", "while p do a := 1", ["repeat a := 1 until not (p)"]),
        (
            "SMVB",
            "if p then begin a := 1; b := 2 end; a := 3",
            ["a := 1; end; b := 2 ; a := 3", "b := 2 ; a := 3 end end"],
        ),
    ],
)
def test_the_texts_of_operators(operator, before, after):
    made = texts(block(before), operator)
    for wanted in after:
        assert any(wanted in text for text in made), made


@pytest.mark.parametrize(
    "loop",
    [
        "for b := 1 to 5 do a := a + 1",
        "while a < 5 do a := a + 1",
        "repeat a := a + 1 until a = 5",
        "all i: 1..5 do a := a + 1",
    ],
)
def test_a_stopped_loop_has_two_turns(loop):
    (text,) = texts(
        from_text(f"specification s; var a, b: integer; initialize begin a := 0; {loop} end; end."), "SMTC"
    )
    assert from_text(text).space().configuration(0).describe()["a"] == "2"


@pytest.mark.parametrize("loop", ["all i: 1..2 do a := a + 1", "for b := false to true do a := a + 1"])
def test_a_loop_of_two_turns_is_not_stopped(loop):
    text = f"specification s; var a: integer; b: boolean; initialize begin a := 0; {loop} end; end."
    assert not texts(from_text(text), "SMTC")


NESTED = """specification s systemactivity; var a: 0..3; state x, y; initialize to x begin a := 0 end;
trans
  from x provided a = 0 name one: begin end;
         provided a = 1 to y name two: begin end;
  priority 1 name three: begin end;
  provided a = 2 name four: begin end;
  name five: begin end;
  delay(1) name six: begin end;
end."""


@pytest.mark.parametrize(
    "source", [fcce.Source("nested", NESTED), CASES / "nested_clauses.stl", SPECS / "abp.stl"]
)
def test_a_change_of_one_transition_leaves_the_clauses_of_others(source):
    def clauses(model):
        return {
            (t.name, *((kind, span.phrase) for kind, span in t.clauses.items())) for t in model.transitions
        }

    specification = fcce.load(source)
    mutants, text = fcce.mutants(specification, "delete-transition,add-delay"), specification.revisable()
    assert sum(m.operators == ("delete-transition",) for m in mutants) == len(specification.model.transitions)
    for mutant in mutants:
        with mutant.model(text) as model:
            assert len(clauses(specification.model) - clauses(model)) == 1, mutant.id


def test_a_component_has_only_its_own_mutants():
    lines = {mutant.line for mutant in fcce.mutants(fcce.load(CASES / "interaction.stl", components=("r",)))}
    assert 38 in lines
    assert not lines & {*range(24, 33), *range(41, 48)}


def test_a_random_sample_is_drawn_before_mutants_are_checked(monkeypatch):
    shop, checked, check = fcce.load(SHOP), [], Revisable.revised
    mutants = fcce.mutants(shop)
    monkeypatch.setattr(Revisable, "revised", lambda *given: checked.append(1) or check(*given))
    tenth = fcce.mutants(shop, "random:10", 1)
    assert 0 < len(checked) < len(mutants) / 2
    assert tenth == [mutant for mutant in mutants if mutant in tenth]
    assert {mutant.operators[0] for mutant in tenth} == {mutant.operators[0] for mutant in mutants}
    assert len(mutants) / 10 <= len(tenth) < len(mutants) / 10 + len(OPERATORS)
    assert tenth == fcce.mutants(shop, "Random: 10%", 1) != fcce.mutants(shop, "random:10", 2)
    assert fcce.mutants(shop, "random:100") == mutants


def test_strategies():
    mutants = fcce.mutants(fcce.load(SHOP))
    counts = {name: sum(name in mutant.operators for mutant in mutants) for name in OPERATORS}
    kept = Strategy.named("selective:5").operators_kept(mutants, {})
    dropped = {name for name, count in counts.items() if count} - set(kept)
    assert len(dropped) == 5
    assert min(counts[name] for name in dropped) >= max(counts[name] for name in kept)
    assert [len(Strategy.named(name).operators) for name in ("essential", "wong", "orrn; constant")] == [
        9,
        10,
        4,
    ]


def test_restricted_keeps_the_operator_whose_tests_kill_most():
    mutants = fcce.mutants(block("a := b + 1"), "OAAN,Vsrr,VTWD")
    kills = {mutant.id: [1] if "VTWD" in mutant.operators else [0, 1] for mutant in mutants}
    assert Strategy.named("restricted").operators_kept(mutants, kills) == ["OAAN", "VTWD"]
    assert effective_tests(mutants, kills) == [0, 1]


def test_a_cover_has_no_needless_sequence():
    assert cheap_cover([{"a"}, {"b"}, {"a", "b", "c"}], [1, 1, 50]) == [2]
