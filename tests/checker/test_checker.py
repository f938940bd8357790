import re
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from estelle.checker.specification import check
from estelle.model.types import BOOLEAN, INTEGER
from estelle.support import text_limits
from estelle.support.diagnostics import InputError, Source, SourceError
from estelle.syntax.parser import parse

ROOT = Path(__file__).parents[2]
SAMPLES = sorted(
    path for folder in ("tests/cases", "benchmarks/models", "specs") for path in (ROOT / folder).glob("*.stl")
)
PRELUDE = (
    "specification s systemactivity; default individual queue; var n: 0..3; b: boolean; "
    "channel c(u, v); by u: ask(k: integer); by v: tell; ip p: c(u); q: c(v); "
    "module m activity; ip e: c(u); end; modvar w: m;\n"
)


def load(text, *given, **options):
    return check(parse(Source("t.stl", text)), *given, **options)


def loaded(text, *given, **options):
    return load(f"{PRELUDE}{text}\nend.", *given, **options)


@pytest.mark.parametrize("path", SAMPLES, ids=lambda path: path.name)
def test_every_sample_loads(path):
    text = path.read_text(encoding="utf-8")
    specification = load(text, dict.fromkeys(re.findall(r"(\w+) = any integer", text), "2"))
    assert f"specification {specification.name}".lower() in text.lower()


@pytest.mark.parametrize(
    "text",
    [
        "TRANS TRANS WHEN q.ask(j) PROVIDED j = k BEGIN END; trans",
        "var a: array (.1..2.) of @integer; trans begin a(.1.)@ := -1 * -n end;",
        "stateset z = [x, y]; initialize to x begin init w with mb() end; state x, y; "
        "body mb for m; external;",
        "const one = two - 1; two = 2 * ord(true); type t = (two - 1) * 1..two;",
        "channel d(x, y); by x: i; by y: i(k: char); by x, y: j; module h activity; export z: char end;",
        "trans begin case n of 0: ; 1, 2: ; otherwise n := 0; n := 1 end; case b of true: else end end;",
        "trans begin all i: 1..2; j: m do disconnect j; detach w.e; connect w.e to q end;",
        "var t: packed array [1..4] of char; trans provided t < 'ab' begin t := 'a'; "
        "writeln(t, 1.5:4:1) end;",
        "type r = record case t: boolean of true: (x: char); false: (); end; var z: ^r; "
        "trans begin new(z, true) end;",
        "procedure f; primitive; function g(x: real): real; external; trans begin f; b := g(1) > 0 end;",
        "channel d(x, y); by x: i(); j(k: (red, blue);); procedure f(k: char;); begin end; "
        "module h activity(); export z: (on, off); end; trans provided on <> off when p.tell() begin end;",
        "state x, y; initialize to x begin end; trans from [x, y] any i: 1..2, j: char do begin end;",
        "type r = record case t: char of 'a'..'z', '_': (x: char) end;",
        "procedure f; begin init w with mb end; body mb for m; end;",
        pytest.param("trans begin " + "if b then n := 1 else " * 350 + "end;", id="else if"),
        pytest.param("trans provided b" + " or b" * 350 + " begin end;", id="or"),
    ],
)
def test_accepted(text):
    assert loaded(text).warnings == []


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("trans begin n := bb + 1 end;", "did you mean b?"),
        ("var x: nothing; trans begin x := x + 1; with x do y := 1 end;", "`nothing` is not declared"),
        ("trans begin n := 4 end;", "4 is outside 0..3"),
        ("trans begin n := b end;", "expected a value of type 0..3, found boolean"),
        ("var n: char;", "declared twice"),
        ("const a = z; z = a;", "in terms of itself"),
        ("const a = any integer;", "--const a=..."),
        ("const a = 1 div 0;", "divisor"),
        ("const a = '€';", "at most chr(255)"),
        ("trans begin output p.tell end;", "cannot output `tell`"),
        ("trans when p.ask provided k = 1 begin end;", "cannot receive `ask`"),
        ("trans begin output p.ask end;", "takes 1 argument, not 0"),
        ("trans begin connect p to w.e end;", "opposite roles"),
        ("trans begin attach p to w.e end;", "is an internal point"),
        ("module h activity; end; body hb for h; end; trans begin init w with hb end;", "not for `m`"),
        ("module h process; end;", "must be an activity"),
        ("module h systemprocess; end;", "cannot be inside"),
        ("module h activity; export z: ^char; end;", "holds a pointer"),
        ("body mb for m; trans begin n := 1 end; end;", "of the outer body"),
        (
            "procedure f; begin n := 1 end; procedure g; begin f end; body mb for m; trans begin g end; end;",
            "outer body",
        ),
        ("trans begin for n := 0 to 1 do n := 2 end;", "variable of a `for`"),
        ("trans begin case n of 1: ; 1: end end;", "used twice"),
        ("trans begin case n of 0..2: ; 2..3: end end;", "used twice"),
        ("trans begin case n of 2..1: end end;", "is empty"),
        ("trans begin case n of 0..maxint: end end;", "4,096 labels"),
        ("body mb for m; modvar x: m; initialize begin init x with mb end; end;", "not complete"),
        (
            "procedure f(var x: m); begin init x with mb end; "
            "body mb for m; modvar x: m; trans begin f(x) end; end;",
            "outer body",
        ),
        ("procedure f(x: m); primitive;", "cannot take a module variable"),
        ("trans provided exist i: 1..2 suchthat (i > 1) and (i < n) begin end;", "in parentheses"),
        ("trans begin forone i: 1..2 suchthat b do n := i; otherwise n := 0 end;", "ends the `forone`"),
        ("trans priority 1 priority 2 begin end;", "already has a `priority`"),
        ("var x: array [1..4] of char; y: array [1..2] of real; trans begin pack(x, 1, y) end;", "one type"),
        ("var x: array [1..4] of char; trans begin unpack(x, n, 1) end;", "two arrays"),
        ("var x, y: array [1..4] of char; trans begin unpack(x, y, b) end;", "found boolean"),
        ("var x: array [1..4] of char; trans begin pack(x, 1, 'ab') end;", "not a variable"),
        ("var x: array [1..4] of char; trans begin pack(x, 1) end;", "pack(a, i, z)"),
        pytest.param(
            f"trans begin all {', '.join(f'v{i}' for i in range(999))}: 0..0 do end;", "400 levels", id="all"
        ),
        ("procedure f; forward;", "never comes"),
        ("procedure f; label 1; begin 1: n := 1; goto 1 end;", "only to the end"),
        ("procedure send; begin end; trans begin sned end;", "did you mean send?"),
        ("state x;", "no `initialize`"),
        ("state x; initialize begin end;", "needs a `to`"),
        ("trans priority -1 begin end;", "not negative"),
        (
            "trans provided b priority 1 begin end; priority 2 provided b begin end;",
            "already has a `provided`",
        ),
        ("trans provided k = 1 when q.ask begin end; provided otherwise begin end;", "not bound here"),
        ("var a: array [1..2000000000] of char;", "2,000,000,000 cells"),
        ("var a: set of integer;", "65,536 members"),
        ("trans any i, j: 1..2000 do begin end;", "1,000,000 combinations"),
        pytest.param("const a = " + "9" * 9999 + ";", "100 digits", id="digits"),
        pytest.param("trans provided b" + " or b" * 9999 + " begin end;", "400 levels", id="or"),
    ],
)
def test_one_fault_gives_one_error(text, message):
    with pytest.raises(SourceError) as caught:
        loaded(text)
    [error] = caught.value.diagnostics
    assert error.span.line == 2
    assert message in f"{error.message} {error.hint}"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{$a} {$b}", "directives"),
        (
            "procedure g(var x: boolean); begin x := true end; function f: char; begin g(b); f := 'a' end;",
            "side effect",
        ),
        ("trans when q.ask begin k := 1 end;", "interaction that was received"),
        ("trans name t: begin end; name T: begin end;", "called `T#2`"),
        ("trans begin n := random(3); n := random(2) end;", "taken to be a primitive"),
    ],
)
def test_warnings(text, message):
    [warning] = loaded(text).warnings
    assert warning.span.line == 2
    assert message in warning.message


def test_no_queue_discipline_means_individual_with_one_warning():
    specification = load("specification s; channel c(u, v); ip p: c(u); q: c(v) common queue; r: c(u); end.")
    assert [point.type.common_queue for point in specification.root.points] == [False, True, False]
    [warning] = specification.warnings
    assert "no queue discipline" in warning.message


def test_a_text_may_be_as_long_as_the_limit():
    text = "specification s; end.".rjust(text_limits.SOURCE_CHARACTERS)
    assert load(text).name == "s"
    with pytest.raises(SourceError, match="limit of 100,000,000 characters"):
        load(f" {text}")


def test_a_clause_replaces_an_inherited_one_of_its_kind():
    specification = loaded("trans when p.tell priority 1 begin end; priority 2 when q.ask begin end;")
    assert [each.when.interaction.name for each in specification.transitions] == ["tell", "ask"]
    [warning] = specification.warnings
    assert "replaces the `when`" in warning.message


def test_nested_clauses():
    found = {
        each.name: (
            each.sources,
            each.target,
            each.guard and each.guard.span.text,
            [rival.span.text for rival in each.rivals or []],
        )
        for each in load((ROOT / "tests/cases/nested_clauses.stl").read_text()).transitions
    }
    assert found == {
        "a": ((0,), 1, "n = 0", []),
        "b": ((0,), None, "n = 0", []),
        "c": ((0,), None, "n = 2", []),
        "d": ((0,), 1, None, ["n = 0", "n = 2"]),
        "e": ((1,), None, "n = 1", []),
        "f": ((1,), 0, None, ["n = 1"]),
        "g": (None, None, "n = 2", []),
    }


def test_an_inherited_guard_follows_the_clause_that_binds_its_names():
    for transition in loaded("trans provided k = 1 when q.ask begin end; when q.ask begin end;").transitions:
        assert transition.guard.left.variable is transition.when.parameters[0]


def test_constants_and_types_from_outside():
    text = "const Top = 1; hue = any colour; type colour = (red, blue); t = ...; r = -5..top; z = hue..blue;"
    types = loaded(text, {"TOP": "-2", "hue": "Blue"}, {"T": "0..top + 9"}).types
    assert (types["r"].high, types["z"].low, types["t"].high) == (-2, 1, 7)
    with pytest.raises(InputError, match="did you mean Top"):
        loaded(text, {"tops": "2", "hue": "red"})


def test_a_primitive_gives_what_its_context_wants():
    specification = loaded("trans provided coin begin n := pick(b) end;", supplied=["Coin", "pick"])
    assert [each.result.type for each in specification.primitives] == [BOOLEAN, INTEGER]
    assert specification.warnings == []


TOKENS = [
    re.findall(r"\w+|:=|\.\.\.?|<>|[<>]=|\S", re.sub(r"\{[^}]*\}", "", path.read_text(encoding="utf-8")))
    for path in SAMPLES
]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.randoms(use_true_random=True))
def test_a_damaged_sample_never_gives_a_traceback(random):
    tokens = list(random.choice(TOKENS))
    for _ in range(random.randint(1, 3)):
        place = random.randrange(len(tokens))
        alike = [token for token in tokens if token.isalnum() == tokens[place].isalnum()]
        tokens[place : place + 1] = random.choices(alike, k=random.choice([0, 1, 1, 1, 1, 2]))
    with suppress(InputError):
        assert load(" ".join(tokens)).root.name in tokens
