"""Names in texts that are being typed."""

import re
from random import Random

import pytest

import fcce
from estelle.syntax.tokens import NAME, scan
from fcce.editing.outline import outline
from fcce.editing.project import Project
from tests.support import EXAMPLES, ROOT, SPECS

TURNSTILE = (ROOT / "examples" / "turnstile.stl").read_text()
REQUIRED = {
    "integer",
    "boolean",
    "char",
    "true",
    "false",
    "maxint",
    "succ",
    "pred",
    "ord",
    "abs",
    "odd",
    "chr",
}
REQUIRED |= {
    "seconds",
    "milliseconds",
    "new",
    "dispose",
    "write",
    "writeln",
    "assert",
    "length",
    "alive",
    "_",
}
AWKWARD = """specification s; default individual queue;
const n = 2; type r = record x, y: 0..n end;
channel c(a, b); by a: m(x: r; k: boolean); by b: m;
module h systemactivity(w: integer); ip p: c(b); export e: integer; end;
body d for h; var x: r; state i, j; stateset both = [i, j];
  function f(q: integer): integer; forward;
  function f(q: integer): integer; const n = 3; begin f := q + n + w end;
  initialize to i begin with x do y := n; e := f(x.y) end;
  trans from both when p.m(x, k) provided k name t: begin e := x.x; output p.m end;
    when p.m(u, v) label 1; name t2: begin e := u.y; goto 1; 1: end;
end;
modvar v: h; initialize begin init v with d(1); v.e := 0 end; end."""


def project_of(text, *properties):
    return Project(fcce.Source("s.stl", text), [fcce.Source("s.properties", each) for each in properties])


def meaning(project):
    """For each name in turn, the position of its declaration among the names."""
    names = sorted(project._homes, key=lambda span: (span.source.name, span.start))
    return [names.index(project.declaration(name)) for name in names]


@pytest.mark.parametrize("spec", [*EXAMPLES, None], ids=lambda spec: spec and spec.stem)
def test_renaming_every_name_apart_leaves_a_text_without_errors(spec):
    """Each declaration gets a name of its own, so a use that went with the wrong one, or with none, shows."""
    properties = [path.read_text() for path in SPECS.glob(f"{spec and spec.stem}.properties")]
    if spec and spec.stem == "inres":  # One name in its properties stands for the points of two modules.
        properties = []
    before = project_of(spec.read_text() if spec else AWKWARD, *properties)
    texts, numbers = {source: source.text for source in before.sources}, {}
    for name in sorted(before._homes, key=lambda span: -span.start):
        number = numbers.setdefault(before.declaration(name), len(numbers) + 1)
        text = texts[name.source]
        texts[name.source] = (
            f"{text[: name.start]}{'' if name.text.isdigit() else 'n'}{number}{text[name.end :]}"
        )
    after = project_of(*texts.values())
    assert [str(each) for each in after.diagnostics if each.severity == "error"] == []
    assert meaning(after) == meaning(before)
    text = after.specification.text
    _, *words = (text[start:end].lower() for kind, start, end in scan(after.specification)[0] if kind == NAME)
    assert {word for word in words if not re.fullmatch(r"n\d+", word)} <= REQUIRED


@pytest.mark.parametrize(
    ("old", "new"), [("paid", "fare"), ("paid", "value"), ("paid", "begin"), ("locked", "open")]
)
def test_a_new_name_may_not_change_the_meaning(old, new):
    project = project_of(TURNSTILE)
    with pytest.raises(fcce.InputError):
        project.renaming(project.name_at(project.specification, TURNSTILE.index(f" {old}", 400) + 1), new)


@pytest.mark.parametrize(
    ("old", "typed", "names"),
    [
        ("output p.alarm", "output p.|", {"unlocked", "refund", "turned", "alarm"}),
        ("when p.push name force: begin output p.alarm end;", "when p.|", {"coin", "push"}),
        ("from open", "from |", {"locked", "open"}),
        ("to open", "to o|", {"locked", "open"}),
        ("panel(machine)", "panel(|)", {"rider", "machine"}),
        ("with gate_body", "with |", {"gate_body"}),
    ],
)
def test_completion_offers_what_can_stand_there(old, typed, names):
    text = TURNSTILE.replace(old, typed)
    project = project_of(text.replace("|", ""))
    assert set(project.completions(project.specification, text.index("|"))[0]) == names


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        ("always (g.|", "paid"),
        ("always g = |", "locked"),
        ("eventually fires g.|", "unlock"),
        ("eventually !p.|", "alarm"),
    ],
)
def test_completion_in_properties(typed, name):
    project = project_of(TURNSTILE, text := f"require r: {typed[:-1]}")
    names = project.completions(project.properties[0], len(text))[0]
    assert (name in names, "rider" in names) == (True, False)


def test_a_text_that_is_cut_short_or_has_a_gap_keeps_its_other_names():
    random, first = Random(1), TURNSTILE.index("begin paid := 0")
    for _ in range(150):
        start = random.randrange(first + 20, len(TURNSTILE))
        rest = TURNSTILE[start + random.choice([1, 5, 30, 10_000]) :]
        project = project_of(TURNSTILE[:start] + random.choice(["", " begin ", " ( ", "'", "$"]) + rest)
        assert project.declaration(project.name_at(project.specification, first + 7)).line == 17
        assert "panel" in [
            each.name.text for each in outline(project.trees[project.specification])[0].children
        ]
