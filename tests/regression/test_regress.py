import re
from itertools import combinations
from random import Random

import pytest

import fcce
from fcce_generators.covering.set_cover import minimised, prioritised
from fcce_generators.mutation.mutants import Mutant
from fcce_generators.mutation.strategies import effective_tests
from fcce_generators.regression.metrics import Metrics
from tests.regression.edits import checked
from tests.support import EXAMPLES, ROOT, from_text

OLD, NEW = ROOT / "examples" / "turnstile.stl", ROOT / "examples" / "turnstile_edited.stl"
TEXT = OLD.read_text()


def coins(*runs):
    """A digit is a coin, and p a push. The log has what the old turnstile answers."""
    logs = []
    for run in runs:
        paid, lines = 0, []
        for given in run:
            lines.append("?p.push" if given == "p" else f"?p.coin({given})")
            if given == "p":
                lines.append("!p.turned" if paid >= 3 else "!p.alarm")
                paid *= paid < 3
            elif paid >= 3:
                lines.append(f"!p.refund({given})")
            else:
                paid += int(given)
                lines += ["!p.unlocked"] * (paid >= 3) + ["!p.refund(1)"] * (paid > 3)
        logs.append("\n".join(lines))
    return fcce.Source("runs.log", "\n\n".join(logs))


def places(result, ids):
    return "".join(str(result.tests.index(name)) for name in ids)


def regress(*replacements, runs=("p", "1", "21", "22p", "212"), old=TEXT, **options):
    new = old
    for before, after in replacements:
        assert before in new
        new = new.replace(before, after)
    return fcce.regress(from_text(old), from_text(new), coins(*runs), **options)


@pytest.mark.parametrize(
    ("edit", "obsolete", "selected", "revealing"),
    [
        (("refund(paid + value - fare)", "refund(2)"), "", "3", "3"),
        (("output p.alarm", "output p.alarm; paid := 0"), "", "0", ""),
        (("begin paid := 0 end", "begin paid := 1 end"), "", "01234", "234"),
        (("fare = 3", "fare = 2"), "", "01234", "234"),
        (("const fare = 3;", "const fare = 3; unused = 4;"), "", "", ""),
        (("when p.push to locked", "when p.push to open"), "", "3", ""),
        (("when p.push to locked name pass: begin output p.turned end;", ""), "", "3", "3"),
        (
            ("    from open\n", "    from open to locked begin output p.alarm end; from open\n"),
            "",
            "234",
            "234",
        ),
        (("alarm", "siren"), "0", "", ""),
        (("worth = 1..2", "worth = 1..1"), "234", "1", ""),
        (("name force", "name shove"), "", "", ""),
    ],
)
def test_what_an_edit_selects(edit, obsolete, selected, revealing):
    result = regress(edit)
    found = [places(result, ids) for ids in (result.obsolete, result.selected, result.revealing)]
    assert found == [obsolete, selected, revealing]


def test_a_routine_counts_where_it_runs_and_where_a_guard_may_call_it():
    old = TEXT.replace("state locked", "function due: integer; begin due := fare end; state locked")
    in_a_block = regress(("due := fare", "due := 2"), old=old.replace("value - fare", "value - due"))
    in_a_guard = regress(("due := fare", "due := 2"), old=old.replace("value < fare", "value < due"))
    assert (places(in_a_block, in_a_block.selected), places(in_a_guard, in_a_guard.selected)) == ("3", "1234")


@pytest.mark.parametrize(
    ("hollow", "filled", "selected"),
    [
        ("name force: begin end", "name force: begin output p.alarm end", "0"),
        ("to locked begin end;", "to locked begin paid := 0 end;", "01"),
        ("procedure ring; begin end;", "procedure ring; begin paid := 0 end;", "1"),
    ],
)
def test_a_statement_added_to_an_empty_block(hollow, filled, selected):
    old = TEXT.replace("output p.alarm ", "").replace("begin paid := 0 end", "begin end")
    old = old.replace(
        "  trans\n",
        "procedure ring; begin end; trans from locked when p.coin name sound: begin ring end; trans",
    )
    runs = fcce.Source("runs.traces", "force\nsound")
    result = fcce.regress(from_text(old), from_text(old.replace(hollow, filled)), runs, examine=False)
    assert places(result, result.traversing) == selected


def test_unnamed_transitions_are_matched_by_content():
    old = re.sub(r"name \w+:", "", TEXT)
    first, last = re.findall(r" +when p.(?:coin +begin|push to).*\n", old)
    assert not regress((first + last, last + first), old=old).changes
    added = regress(("  trans\n", "  trans from open when p.push begin end; trans\n"), old=old)
    assert ([each.kind for each in added.changes], places(added, added.selected)) == (["added"], "3")


@pytest.mark.parametrize(
    "path", [each for each in EXAMPLES if each.stem != "tcp"], ids=lambda path: path.stem
)
def test_layout_case_and_comments_select_nothing(path):
    old = fcce.load(path, limits=fcce.Limits(configurations=2000))
    bare = re.sub(r"\{[^}]*\}", " ", path.read_text())
    new = from_text(" ".join(bare.upper().split()).replace(";", " (* same *) ;\n\t"))
    result = fcce.regress(old, new, fcce.simulate(old, 3, 12), budget=2000)
    assert (result.changes, result.selected, result.obsolete, result.added) == ([], [], {}, [])


def test_every_revealing_test_meets_a_change_on_random_edits():
    results = list(filter(None, map(checked, [*range(20), *range(22, 28), *range(30, 36)])))
    assert sum(bool(each.revealing) for each in results) >= 5
    assert sum(0 < len(each.selected) < len(each.tests) for each in results) >= 5


def test_each_change_is_revealed_or_gets_a_sequence_or_a_reason():
    old, new = fcce.load(OLD), fcce.load(NEW)
    result = fcce.regress(old, new, coins("p", "212"))
    assert {each.subject: each.status for each in result.changes if each.subject != "channel panel"} == {
        "transition unlock": "unobservable",
        "transition force": "new sequence",
        "transition give_back": "revealed",
        "transition close": "new sequence",
    }
    assert len(fcce.score(old, result.added).impossible) == len(result.added) == 2
    assert not fcce.score(new, result.updated).impossible
    assert list(result.updated)[1].steps[-1].outputs[0].parameters == {"value": 1}


def test_a_change_that_fails_or_only_narrows():
    [failing] = regress(("output p.turned", "output p.turned; paid := paid - 1"), runs=["1"]).changes
    assert failing.status == "failing"
    choice = "from open when p.push begin end;"
    [narrowing] = regress(
        (choice, ""), old=TEXT.replace("from open", f"{choice} from open"), runs=["1"]
    ).changes
    assert narrowing.status == "narrowing"


def test_the_worked_metrics():
    metrics = Metrics.of(range(1000), set(range(494)), set(range(360, 589)))
    assert [round(each, 3) for each in metrics] == [77.100, 58.515, 27.126, 81.225]
    assert Metrics.of([1], set(), set()) == (100, None, None, 100)


def test_selective_mutation_keeps_more_than_minimising():
    kills = {"a": [0, 2], "b": [1, 2], "c": [2]}
    assert effective_tests([Mutant(name, (), 0, ()) for name in kills], kills) == [0, 1, 2]
    assert minimised([{"a"}, {"b"}, {"a", "b", "c"}], [1, 1, 1]) == ([2], 1)


@pytest.mark.parametrize("seed", range(10))
def test_minimising_and_prioritising_against_brute_force(seed):
    random = Random(seed)
    coverage = [set(random.sample(range(14), random.randint(0, 5))) for _ in range(10)]
    costs, everything = [random.randint(1, 9) for _ in coverage], set().union(*coverage)

    def covered(tests):
        return set().union(*(coverage[test] for test in tests))

    covers = (
        some for size in range(11) for some in combinations(range(10), size) if covered(some) == everything
    )
    least = min((len(some), sum(costs[test] for test in some)) for some in covers)
    kept, bound = minimised(coverage, costs)
    assert (covered(kept), bound, sum(costs[test] for test in kept), len(kept)) == (everything, *least, bound)
    hasty = minimised(coverage, costs, effort=0)
    assert covered(hasty.tests) == everything
    assert hasty.lower_bound <= bound
    order = prioritised(coverage, costs)
    assert sorted(order) == list(range(10))
    for done in range(10):
        gains = [len(covered(order[:done]) ^ covered([*order[:done], test])) for test in order[done:]]
        assert gains[0] == max(gains)


def test_reductions():
    edit, runs = ("begin paid := 0 end", "begin paid := 0; paid := 0 end"), ("1", "p", "1p", "1p2p", "1p")
    fewest = regress(edit, runs=runs, criteria="all-declared-transitions", minimise=True)
    assert (places(fewest, fewest.selected), fewest.notes) == (
        "3",
        ["minimising kept 1 of 5, the fewest possible"],
    )
    ordered = regress(edit, runs=runs, criteria="all-declared-transitions", prioritise=True)
    assert places(ordered, ordered.selected) == "32401"
    mutants = {"criteria": "mutation", "strategy": "SSDL", "jobs": 1, "selective_mutation": True}
    effective, least = (regress(edit, runs=runs, minimise=choice, **mutants) for choice in (False, True))
    assert (places(effective, effective.selected), places(least, least.selected)) == ("013", "3")


def test_command(cli, tmp_path):
    suite, selected, updated = (tmp_path / f"{name}.json" for name in ("suite", "selected", "updated"))
    cli("gen", OLD, "--max-length", 3, "-o", suite)
    result = cli("regress", OLD, NEW, suite, "-o", selected, "--updated", updated, "--json")
    assert result.code == 0
    assert set() < set(result.json["revealing"]) < set(result.json["selected"])
    assert cli("regress", OLD, NEW, selected, "--json").json["tests"] == result.json["selected"]
    assert (cli("score", NEW, selected).code, cli("score", NEW, updated).code) == (1, 0)
    assert "recall 100.0%" in cli("regress", OLD, NEW, suite).out
    assert "cannot be followed" in cli("regress", NEW, OLD, suite).err
    for misuse in (
        ["-c", "all-states"],
        ["--strategy", "wong"],
        ["-o", suite],
        ["-o", updated, "--updated", updated],
    ):
        assert cli("regress", OLD, NEW, suite, *misuse).code == 2


def test_only_the_first_of_the_prioritised_are_kept():
    edit, runs = ("begin paid := 0 end", "begin paid := 0; paid := 0 end"), ("1", "p", "1p", "1p2p")
    every, two = (regress(edit, runs=runs, prioritise=True, first=first) for first in (None, 2))
    assert (two.selected, len(every.selected)) == (every.selected[:2], 4)
    assert "the first 2 of 4 cover" in two.notes[0]
