"""Specifications that the tests of drawings and reports share."""

import shutil

import pytest

from tests.support import SPECS

PAPER, ABP = SPECS / "paper_abp.stl", SPECS / "abp.stl"
needs_dot = pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz is not installed")

ENDLESS = """specification endless systemactivity;
var a, b: integer;
initialize begin a := 0; b := 0 end;
trans name left: begin a := a + 1 end;
trans name right: begin b := b + 1 end;
end."""

MARKUP = [
    "</script><img/src=x/onerror=window.hit=1>",
    '"];x[label="y',
    "&lt;&amp;&#60;&",
    r"\N\G\n\\\l",
    "<b>]]><!--",
    "=1+1;@a,#35;%%$$x$$",
]


def with_markup(words):
    """The words are in a comment, a guard, a variable, a queue and an output."""
    return f"""specification marked; default individual queue;
{{ {words} }}
type words = packed array [1..{len(words)}] of char;
channel wire(near, far); by near: say(what: words);
module m systemactivity; ip p: wire(near); q: wire(far); o: wire(near); end;
body b for m;
  var kept: words;
  state idle, done;
  initialize to idle begin end;
  trans from idle to done provided '{words}' <> '{"x" * len(words)}'
    name tell: begin kept := '{words}'; output p.say(kept); output o.say(kept) end;
  trans when q.say name hear: begin end;
end;
modvar it: m;
initialize begin init it with b; connect it.p to it.q end;
end."""
