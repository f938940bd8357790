import pytest

from estelle.support.diagnostics import Source, SourceError
from estelle.syntax import tables
from estelle.syntax.parser import parse
from estelle.syntax.tokens import UNRESERVED


def parsed(text):
    return parse(Source("t.stl", f"specification s;\n{text}\nend."))


def errors(text):
    with pytest.raises(SourceError) as caught:
        parsed(text)
    return [(each.span.line, each.message) for each in caught.value.diagnostics]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("var x: t var y: t;", "missing `;` before `var`"),
        ("{ open", "this comment is never closed"),
        ("const c = 'open;", "this string is not closed on its line"),
        ('const c = "text";', "a string is written between single quotes"),
        ("var x, set: t;", "`set` is a reserved word, and cannot be used as a name"),
        ("trans begin x = 1 end;", "expected `:=`, found `=`"),
        ("trans begin x := ; end;", "expected an expression, found `;`"),
        ("trans begin if a x := 1 end;", "missing `then` before `x`"),
        pytest.param(
            "const c = " + "(" * 100_000, "this is nested deeper than the limit of 400 levels", id="deep"
        ),
    ],
)
def test_an_error_is_told_once(text, message):
    assert errors(text) == [(2, message)]


def test_the_parse_goes_on_after_an_error():
    found = errors("trans begin a := 1 b := 2; c := 3; d := 4;\ne = 5; f := 6 end;")
    assert found == [(2, "missing `;` before `b`"), (3, "expected `:=`, found `=`")]


@pytest.mark.parametrize("word", sorted(UNRESERVED))
def test_an_unreserved_word_can_be_a_name(word):
    text = "var a: t; W: record W: t end; trans provided W.W = W name W: begin W := W; W.W := 1; W(W); W end;"
    _, variables, _, transition = parsed(text.replace("W", word)).parts
    assert variables.names[0].text == transition.name.text == word
    assert len(transition.statement.statements) == 4


def test_a_transition_with_no_clauses_keeps_its_declarations():
    _, _, transition = parsed("var a: t; trans { c } var b: t; begin end;").parts
    assert transition.span.text == "var b: t; begin end;"
    assert [each.names[0].text for each in transition.declarations] == ["b"]


def test_a_damaged_or_unwritable_cache_is_survived(tmp_path, monkeypatch):
    good = tables.tables.__wrapped__()
    monkeypatch.setattr(tables, "_build", lambda _: good)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    tables.tables.__wrapped__()
    [path] = (tmp_path / "fcce").iterdir()
    whole = path.read_bytes()
    for damaged in (b"", whole[:999], whole.replace(b": 1", b": 2")):
        path.write_bytes(damaged)
        assert tables.tables.__wrapped__() == good
        assert path.read_bytes() == whole
    monkeypatch.setenv("XDG_CACHE_HOME", str(path))
    assert tables.tables.__wrapped__() == good
