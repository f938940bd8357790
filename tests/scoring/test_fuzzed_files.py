"""Whatever a file of sequences holds, it is scored or refused, and never meets a fault of ours."""

import json
from functools import cache

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import fcce
from estelle.support.diagnostics import InputError
from fcce.coverage import coverage_model
from fcce.formats import reading
from fcce.traces.scoring import Scoring
from fcce_generators.options import Options
from tests.support import from_text

TEXT = """
specification store; default individual queue;
type colour = (red, green);
  item = record n: 0..1; c: colour; r: real; s: set of 0..3; a: array [1..2] of boolean; k: char end;
channel wire(user, shop); by user: put(i: item); ask(n: integer); by shop: got(n: integer);
module m systemactivity; ip u: wire(shop) end;
body b for m;
  trans when u.put provided i.r > 0.5 name keep: begin output u.got(i.n) end;
  trans when u.ask any j: 0..1 do name tell: begin output u.got(j) end;
end;
modvar x: m; initialize begin init x with b end; end.
"""
ITEM = {"n": 1, "c": "red", "r": 1.5, "s": [0, 2], "a": [True, False], "k": "a"}
PUT = {"point": "u", "interaction": "put", "parameters": {"i": ITEM}}
GOT = {"point": "u", "interaction": "got", "parameters": {"n": 1}}
STEPS = [
    {"fired": ["x.keep"], "inputs": [PUT], "outputs": [GOT], "target": 0},
    {"fired": ["x.tell"], "choices": [{"transition": "x.tell", "name": "j", "value": 1}], "target": 0},
]
SAMPLES = {
    "names": "one : keep ?u.put ( ( 1 , red , 1.5 , [ 0 , 2 ] , [ true , false ] , 'a' ) ) , tell ( j = 1 )",
    "log": "?u.put ( ( 1 , red , 1.5 , [ 0 , 2 ] , [ true , false ] , 'a' ) ) \n !u.got ( 1 ) \n ?u.ask",
}
ODD_JSON = [
    *("null", "true", "-1", "0", "7", "1.5", "1e999", "NaN", "9" * 30, "9" * 400, "9" * 5000),
    *('""', '"x"', '"\\ud800"', '"\\u0000"', "[]", "[[]]", "[null]", "{}", '{"1": 1}', '{"²": 1}'),
    *("[" * depth + "]" * depth for depth in (300, 900, 50_000)),
]
ODD_WORDS = [
    *ODD_JSON,
    *"()[]{}?!#+,:='\"\n\0²",
    "chr(99999)",
    "chr(55296)",
    "...",
    "(" * 5000,
    "a." * 5000,
    "",
]
QUICK = settings(derandomize=True, deadline=None, max_examples=150)


@cache
def scoring():
    specification = from_text(TEXT)
    return Scoring(specification, coverage_model(specification, "all-transitions", Options()))


def outcome(text):
    try:
        result = scoring().score([fcce.read_traces(fcce.Source("file", text))])
    except InputError as error:
        assert "file" in str(error)
        return "refused"
    json.dumps(result.to_json())
    "".join(each.complaint or "" for each in result.sequences).encode()
    return {each.verdict for each in result.sequences}


def with_a_hole(data):
    """Copies in which one value is "@"."""
    yield "@"
    for key in data if isinstance(data, dict) else range(len(data)) if isinstance(data, list) else ():
        for value in with_a_hole(data[key]):
            copy = data.copy()
            copy[key] = value
            yield copy


SEQUENCE = {"id": "t1", "start": 0, "outcome": 0, "steps": STEPS}
SUITE = {"version": 1, "digest": from_text(TEXT).digest, "settings": {"k": 2}, "sequences": [SEQUENCE]}
HOLED = [json.dumps(each) for data in (SUITE, PUT, GOT) for each in with_a_hole(data)]


def test_the_samples_are_legal_as_they_stand():
    for text in (*SAMPLES.values(), json.dumps(SUITE), json.dumps(PUT)):
        assert outcome(text) == {"legal"}


@QUICK
@given(st.sampled_from(HOLED), st.sampled_from(ODD_JSON))
@example('{"sequences": [{"id": "@", "steps": [{"fired": ["lost"]}]}]}', '"\\ud800"')
@example('{"point": "u", "interaction": "ask", "parameters": {"n": "@"}}', "[" * 300 + "]" * 300)
@example('?u.ask("@")', "chr(55296)")
def test_json_with_any_value_in_any_place(text, value):
    outcome(text.replace('"@"', value))


@QUICK
@given(st.sampled_from(list(SAMPLES.values())), st.data())
def test_names_and_logs_with_other_words(text, data):
    words = text.split(" ")
    changes = st.tuples(st.integers(0, len(words) - 1), st.sampled_from(ODD_WORDS) | st.text(max_size=3))
    for place, word in data.draw(st.lists(changes, min_size=1, max_size=2)):
        words[place] = word
    outcome(" ".join(words))


def test_a_file_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "MAX_BYTES", 10)
    (tmp_path / "long").write_text("tell, tell, tell")
    with pytest.raises(InputError, match="more than 10 bytes"):
        fcce.read_traces(tmp_path / "long")
