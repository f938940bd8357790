import re
from itertools import product
from random import Random

import pytest

import fcce
from fcce_generators.criteria.constraints import constraints
from tests.criteria.helpers import STRUCTURAL, assert_claims_hold, feasible, machine, rescored, statuses

RELATIONS = ["<", "<=", "=", "<>", ">=", ">"]


def constraints_of(text, relational, variables="a, b, c, d, e, f"):
    specification = machine(f"var {variables}: integer; trans provided {text} begin end;")
    return constraints(specification.model.transitions[0].guard, relational=relational)


@pytest.mark.parametrize(
    ("text", "bor", "bro"),
    [
        ("(a = b) and (c <> d)", 3, 5),
        ("(a >= 10) and (b <= 20) and (c <= 10)", 4, 5),
        ("(a < b) and ((c > d) or (e = f))", 4, 6),
    ],
)
def test_known_sizes(text, bor, bro):
    assert (len(constraints_of(text, False)), len(constraints_of(text, True))) == (bor, bro)


@pytest.mark.parametrize("text", ["(a >= 1) and (a <= 5)", "(a < 1) or (5 < a)", "(a <= 5) and (a <> -2)"])
def test_choices_avoid_contradictions(text):
    """The rules force one on each of these, as one pair must serve both operands."""

    def shown(a):
        sides = re.findall(r"\((\S+) \S+ (\S+)\)", text.replace("(a", f"({a}").replace("a)", f"{a})"))
        return "".join("=><"[(int(x) > int(y)) - (int(x) < int(y))] for x, y in sides)

    assert len(set(constraints_of(text, True)) - set(map(shown, range(-5, 9)))) == 1


def random_tree(random, count):
    """A leaf is a relation, and an inner node is `and` or `or`. Each may be negated."""
    if count == 1:
        return random.random() < 0.3, random.choice(RELATIONS)
    left = random.randint(1, count - 1)
    sides = random_tree(random, left), random_tree(random, count - left)
    return random.random() < 0.3, random.choice(["and", "or"]), *sides


def spell(tree, names):
    negated, operator, *sides = tree
    left, right = (spell(side, names) for side in sides) if sides else (next(names), next(names))
    return f"({'not ' * negated}({left} {operator} {right}))"


def truth(tree, relations):
    negated, operator, *sides = tree
    values = [truth(side, relations) for side in sides]
    return negated != ({"and": all, "or": any}[operator](values) if sides else next(relations) in operator)


def variants(tree, relational):
    """Every way to get any number of its operators wrong."""
    _, operator, *sides = tree
    operators = ["and", "or"] if sides else RELATIONS if relational else [operator]
    return product([False, True], operators, *(list(variants(side, relational)) for side in sides))


def leaves(tree):
    return [leaf for side in tree[2:] for leaf in leaves(side)] or [tree[1]]


@pytest.mark.parametrize("relational", [False, True])
@pytest.mark.parametrize("seed", range(20))
def test_constraints_expose_every_wrong_operator(seed, relational):
    random = Random(seed)
    tree = random_tree(random, 1 + seed % (3 if relational else 4))
    wanted = constraints_of(spell(tree, iter("abcdefgi")), relational, "a, b, c, d, e, f, g, i")

    def some_relation(symbol, operator):
        return random.choice([r for r in "<=>" if r == symbol or "ft"[r in operator] == symbol])

    tests = {
        "".join(map(some_relation, symbols, leaves(tree), strict=True)): value
        for symbols, value in wanted.items()
    }
    assert all(truth(tree, iter(test)) == value for test, value in tests.items())
    every_input = list(product("<=>", repeat=len(leaves(tree))))
    for variant in variants(tree, relational):
        if all(truth(variant, iter(test)) == value for test, value in tests.items()):
            assert all(truth(variant, iter(each)) == truth(tree, iter(each)) for each in every_input)


def test_a_skipped_operand_is_observed():
    text = "trans any p, q: boolean do name t: begin if p and q then end;"
    assert feasible(machine(text), "bor") == {"t.p-and-q:t-t", "t.p-and-q:f-t", "t.p-and-q:t-f"}
    never = statuses(machine(text.replace("and q", "and (p and q)")), "bor")
    assert never["t.p-and-p-and-q:f-t-t"] == "infeasible"


def test_looking_at_a_skipped_operand_neither_fails_nor_changes_anything():
    specification = machine("""var p: ^bit; calls: 0..3;
        function counted: boolean; begin calls := calls + 1; counted := true end;
        initialize begin p := nil; calls := 0 end;
        trans name t: begin if (p <> nil) and (p^ = 0) then; if (p <> nil) and counted then end;""")
    suite = fcce.generate(specification, "bor")
    assert (len(suite.walks[0].space.nodes), suite.errors) == (1, [])
    assert feasible(specification, "bor") == {"t.p-nil-and-p-0:f-t", "t.p-nil-and-counted:f-t"}


def test_a_hidden_guard_is_evaluated_without_firing():
    specification = machine("""var n: bit; initialize begin n := 0 end;
        trans priority 0 name flip: begin n := 1 - n end;
        trans provided n = 1 name hidden: begin end;""")
    suite = fcce.generate(specification, "bor")
    assert [[step.fired for step in each.steps] for each in suite] == [[["it.flip"]]]
    assert suite.header.criteria[0].covered == 2


def test_a_statement_that_only_a_false_guard_runs_is_feasible():
    text = "function no: boolean; begin no := false end; trans provided no name t: begin end;"
    assert statuses(machine(text), "all-statements")["no.no-false"] == "feasible"


PICKY = "trans when u.put provided v = 1 name take: begin output u.got(v) end;"


@pytest.mark.parametrize(("unspecified", "lengths"), [("ignore", [3]), ("block", [1, 2])])
def test_a_false_guard_on_an_input_takes_a_refusal_step(unspecified, lengths):
    specification = machine(PICKY)
    suite = fcce.generate(specification, ["bro", "all-transitions"], unspecified=unspecified)
    assert sorted(len(each.steps) for each in suite) == lengths
    refusals = [step for each in suite for step in each.steps if not step.fired]
    assert sorted(step.inputs[0].parameters["v"] > 1 for step in refusals) == [False, True]
    assert all((step.outputs, step.target) == ([], 0) for step in refusals)
    assert [each.coverage for each in suite.header.criteria] == [100, 100]
    assert_claims_hold(specification, suite, unspecified=unspecified)


def test_a_guard_on_an_input_is_not_covered_unless_that_is_offered():
    specification = machine(PICKY)
    suite = fcce.generate(specification, "all-transitions")
    assert fcce.score(specification, suite, "bor").criteria[0].covered == 1


def test_an_input_that_another_transition_takes_is_no_refusal():
    specification = machine(PICKY + "trans when u.put name other: begin end;")
    suite = fcce.generate(specification, "bro")
    assert all(step.fired for each in suite for step in each.steps)
    assert rescored(specification, suite).criteria[0].coverage == 100


def test_the_scorer_refuses_a_false_refusal_and_a_step_after_a_blocking_one():
    suite = fcce.generate(machine(PICKY), "bro")
    source = fcce.Source("suite.json", "".join(suite.json_pieces()))
    assert fcce.score(machine(PICKY + "trans when u.put name other: begin end;"), source, "bro").impossible
    assert fcce.score(machine(PICKY), source, "bro", unspecified="block").impossible


def test_refusal_steps_are_run_and_reported(tmp_path):
    specification = machine(PICKY)
    suite = fcce.generate(specification, "bro")
    run = fcce.run(specification, suite, adapter=fcce.Player(specification), criteria="bro")
    assert [each.coverage for each in run.record.criteria] == [100]
    suite.save(tmp_path / "suite.txt")
    assert "(refused)" in (tmp_path / "suite.txt").read_text()
    fcce.report(specification, criteria=STRUCTURAL).save(tmp_path / "report.html")
    assert "put(0)" in (tmp_path / "report.html").read_text()
