"""What mutants share with the original and with each other changes no result: each is also done by itself."""

from dataclasses import replace
from pathlib import Path

import pytest

import fcce
from estelle.support.watch import Watch
from fcce.mutation.campaign import Campaign
from fcce.mutation.trial import Task
from fcce.mutation.workbench import Workbench
from fcce_generators.mutation.likeness import Precedents
from fcce_generators.mutation.mutants import changed, is_well_typed
from fcce_generators.mutation.operators import OPERATORS
from fcce_generators.mutation.sites import Edit, Sites
from fcce_generators.observable.inclusion.contender import Contender
from fcce_generators.observable.inclusion.priming import Priming
from fcce_generators.options import MutationOptions
from tests.support import CASES, SPECS, from_text

SHOP = Path(__file__).with_name("shop.stl")
SHADOWS = """specification shadows systemactivity;
channel c(a, b); by a: one(x: boolean); two(y: boolean); three(x: boolean); by b: out(x: boolean);
ip p: c(b);
var x: boolean; i: 0..2;
function flipped: boolean; begin flipped := not x end;
procedure idle; begin x := flipped end;
procedure count; var j: 0..2; begin j := 0 end;
module m activity; end;
body inner for m; trans begin count end; end;
initialize begin x := true end;
trans provided x when p.two begin output p.out(flipped) end;
  when p.three begin for i := 0 to 1 do count end;
end."""
TOGGLE = """specification toggle;
type bit = 0..1;
channel c(a, b); by a: go; by b: out(x: bit);
module m systemactivity; ip p: c(b); end;
body b for m; var lit, fixed: bit;
  initialize begin lit := 0; fixed := 0 end;
  trans when p.go begin output p.out(lit); if lit = fixed then lit := 1 else lit := fixed end;
end;
modvar it: m;
initialize begin init it with b end;
end."""


def is_accepted(specification, change):
    try:
        return bool(specification.check(fcce.Source("", changed(specification.model.source.text, change))))
    except fcce.InputError:
        return False


def judged_alike(specification, every=1):
    """Gives how many changes are not well typed."""
    sites, text = Sites(specification.model, specification.model.bodies), specification.revisable()
    changes = [change for operator in OPERATORS.values() for change in operator.changes(sites)][::every]
    answers = [is_well_typed(text, change) for change in changes]
    assert answers == [is_accepted(specification, change) for change in changes]
    return answers.count(False)


def same_graphs(specification, every=1, most=300):
    """Gives how many mutants began with the original's trees."""
    campaign = Campaign(specification, MutationOptions())
    specification, tester, primed = campaign.specification, campaign.trial([]).tester, 0
    lender = specification.program()
    workbench = Workbench(specification, lender, tester, Watch(), most)
    for mutant in campaign.mutants[::every]:
        model = specification.check(fcce.Source("", mutant.text(specification.model.source)))
        with workbench.holding(mutant, Watch()) as revised:
            for transition, namesake in zip(
                model.all_transitions, revised.model.all_transitions, strict=True
            ):
                transition.name = namesake.name
            ours = Contender(
                revised.program(), tester, None, most, priming=Priming(workbench.primers)
            ).bounded
            plain = Contender(
                replace(specification, model=model, lender=lender).program(), tester, None, most
            )
            assert ours.equals(plain.bounded), mutant.id
            assert (ours.size, ours.is_cut) == (plain.bounded.size, plain.bounded.is_cut), mutant.id
            primed += bool(ours.space.primer)
    return primed


def test_a_change_is_well_typed_just_if_the_whole_text_is():
    assert judged_alike(fcce.load(CASES / "outer_bodies.stl"), 2) + judged_alike(from_text(SHADOWS)) > 0


@pytest.mark.parametrize(
    ("old", "new", "is_sound"),
    [
        ("j := 0", "j := 1", True),
        ("j := 0", "i := 0", False),  # The variable of a `for` around a call, which another body borrows too.
        ("j := 0", "if x then j := 0", False),
        ("do count", "do idle", True),
        ("begin count end", "begin idle end", False),
        ("flipped := not x", "flipped := not", False),
    ],
)
def test_a_change_is_judged_by_what_it_does_to_the_rest(old, new, is_sound):
    start, specification = SHADOWS.index(old), from_text(SHADOWS)
    change = (Edit(start, start + len(old), new),)
    assert is_well_typed(specification.revisable(), change) == is_accepted(specification, change) == is_sound


def test_only_what_may_act_differently_is_new_and_all_is_put_back():
    text = from_text(SHADOWS).revisable()

    def new(old, replacement):
        before, start = text.model.all_transitions, SHADOWS.index(old)
        source = fcce.Source("", SHADOWS.replace(old, replacement))
        with text.revised(source, start, start + len(old)) as model:
            places = [place for place, each in enumerate(model.all_transitions) if each not in before]
        assert text.model.all_transitions == before
        return places

    assert new("do count", "do idle") == [2]
    assert new("not x", "x") == [1]
    assert new("j := 0", "j := 1") == [2, 3]
    assert new("provided x", "provided not x") == [1, 2]
    assert new("p.two", "p.one") == [1, 2]  # Now `x` is a parameter, and so again for the heir.


def test_twins_keep_their_own_names():
    specification = from_text(TOGGLE.replace("  trans when", "  trans begin end; begin end; begin end; when"))
    text, names = specification.revisable(), [each.name for each in specification.model.transitions]
    for mutant in fcce.mutants(specification, "delete-transition,SSDL"):
        with mutant.model(text) as model:
            assert model is text.model
            assert len({each.name for each in model.transitions}) == len(model.transitions)
        assert [each.name for each in text.model.transitions] == names


@pytest.mark.parametrize(
    ("path", "every"),
    [(SPECS / "abp.stl", 19), (CASES / "dynamic_instances.stl", 4), (CASES / "any_forone.stl", 4), (SHOP, 7)],
)
def test_a_mutant_has_the_graph_of_its_own_text(path, every):
    assert same_graphs(fcce.load(path).for_tests(), every) > 3


@pytest.mark.parametrize(
    ("source", "verdicts"),
    [
        (fcce.Source("toggle", TOGGLE), {"live", "equivalent"}),
        (CASES / "initial_alternatives.stl", {"equivalent"}),  # Some of its mutants fail, in different words.
    ],
)
def test_mutants_that_act_alike_share_a_search(source, verdicts, monkeypatch):
    campaign, found, find = Campaign(fcce.load(source), MutationOptions()), [], Precedents.find

    def finishes():
        return list(map(campaign.trial([]), map(Task, campaign.mutants)))

    monkeypatch.setattr(Precedents, "find", lambda *given: found.append(find(*given)) or found[-1])
    shared = finishes()
    assert {each.verdict for each in found if each} >= verdicts
    monkeypatch.setattr(Precedents, "find", lambda *_: None)
    assert shared == finishes()
