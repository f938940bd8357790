import tomllib
from pkgutil import resolve_name

import pytest
from pygments.token import Comment, Error, Keyword, Name, Number, String, Whitespace

from estelle.support.diagnostics import Source
from estelle.syntax.tokens import scan
from fcce.render.highlighting import EstelleLexer
from tests.support import CASES, EXAMPLES, ROOT


def test_the_entry_point_names_the_lexer():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert resolve_name(project["entry-points"]["pygments.lexers"]["estelle"]) is EstelleLexer


@pytest.mark.parametrize("path", [*EXAMPLES, CASES / "pascal_routines.stl"], ids=lambda path: path.stem)
def test_it_finds_the_words_and_literals_that_the_parser_does(path):
    text = path.read_text()
    tokens = list(EstelleLexer().get_tokens_unprocessed(text))
    assert "".join(words for _, _, words in tokens) == text
    assert Error not in {kind for _, kind, _ in tokens}
    found = [(at, at + len(w)) for at, _, w in tokens if w[0].isalnum() or w[0] in "'_"]
    scanned = scan(Source(path.name, text))[0][:-1]
    assert found == [(t.start, t.end) for t in scanned if text[t.start].isalnum() or text[t.start] in "'_"]


def test_kinds():
    tokens = EstelleLexer().get_tokens("WHEN whence (* { *) 'it''s {' 1..2e3 name go:")
    assert [kind for kind, words in tokens if kind is not Whitespace and words not in ".:"] == [
        Keyword,
        Name,
        Comment.Multiline,
        String.Single,
        Number.Integer,
        Number.Float,
        Keyword,
        Name.Function,
    ]
