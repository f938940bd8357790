import json
import shutil
import subprocess
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fcce
from fcce.formats.dot import MAX_CHARACTERS, MAX_NESTING, read_dot
from fcce.formats.identifiers import original_labels
from fcce.formats.mealy_dot import read_mealy

QUICK = settings(max_examples=120, derandomize=True, deadline=None, database=None)
PLAIN = 'digraph { b -> a [label="go/on"]; a -> b [label="go/off"]; __start0 -> a; }'


def imported(text, **options):
    return fcce.import_mealy(fcce.Source("model.dot", text), **options)


def exchanges(text, **options):
    """The tour of the imported machine, in the labels that an adapter sees."""
    source = imported(text, **options).source
    labels = original_labels(source.text)
    return [
        tuple(labels.get(m.interaction.lower(), m.interaction) for m in step.inputs + step.outputs)
        for sequence in fcce.generate(fcce.load(source))
        for step in sequence.steps
    ]


@pytest.mark.parametrize(
    "text",
    [
        PLAIN,
        'DiGraph "x y" { rankdir=LR; node [shape=circle] 2->1[label=" go /  on"] 1->2[label="go/off"] i->1 }',
        'digraph { "a":n -> b:s [label="go/" + "off"]; "b" -> a ["label"="go/on"]; "" -> a [label=""] }',
        '# 1\ndigraph { /* { */ subgraph cluster { edge [label="go/on"]; b -> a } // {\n'
        'a -> b [label="go/off"]; a -> b [label="go/off"]; legend; __start0 -> a }',
        "digraph { b -> a [label=<<table><tr><td>go</td>\n<td>/</td><td>&#111;n</td></tr></table>>];"
        "a -> b [label=<go<br />off>]; __start0 -> a [label=<go<br />on>] }",
        'digraph { a [label=same]; b [label=same]; {b -> a [label="go/on"]} a -> b [label="go/off"] s -> a }',
    ],
)
def test_spellings_of_one_machine(text):
    assert exchanges(text) == [("go", "off"), ("go", "on")]


@pytest.mark.parametrize("label", [r'"a/x\nb/x"', "<a | b<br/>x>", "<a/x<BR/>b/x>"])
def test_one_edge_for_several_inputs(label):
    assert sorted(exchanges(f"digraph {{ __start0 -> s; s -> s [label={label}] }}")) == [
        ("a", "x"),
        ("b", "x"),
    ]


def test_silence_and_start():
    assert exchanges(PLAIN, silence="off", start="b") == [("go", "on"), ("go",)]
    assert exchanges(PLAIN.replace("off", "")) == [("go",), ("go", "on")]


AWKWARD = [
    "end",
    "End",
    "end_1",
    "a",
    "A",
    "a b",
    "a_b",
    "1",
    "m1",
    "é",
    "同",
    "}",
    "{$",
    "*)",
    "port",
    "true",
]
LABELS = st.one_of(st.sampled_from(AWKWARD), st.text(min_size=1, max_size=5)).filter(
    lambda text: text == text.strip() and not set(text) & set("/\n")
)


@settings(QUICK, max_examples=40)
@given(st.lists(st.tuples(LABELS, LABELS, LABELS), min_size=1, max_size=8, unique_by=lambda edge: edge[0]))
def test_any_labels_come_back(ring):
    def quote(text):
        return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'

    edges = [
        f"{quote(state)} -> {quote(following[0])} [label={quote(f'{given}/{answer}')}]"
        for (state, given, answer), following in zip(ring, ring[1:] + ring[:1], strict=True)
    ]
    text = f"digraph {{ {'; '.join(edges)}; __start0 -> {quote(ring[0][0])} }}"
    assert exchanges(text) == [edge[1:] for edge in ring]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "1:1: error: this cannot be read as DOT"),
        (PLAIN.replace("; a ->", ";\n a => "), "model.dot:2:"),
        (PLAIN + "\nrubbish", "model.dot:2:1"),
        (
            PLAIN.replace('; a -> b [label="go/off', ';\n\n a -> b [label="go'),
            "3:2: error: this edge has no label",
        ),
        (PLAIN.replace("go/on", "/on"), "no input"),
        (PLAIN.replace("__start0 -> a;", ""), "marks no start state"),
        (PLAIN.replace("}", "__start1 -> b }"), "second start state"),
        (PLAIN.replace("digraph", "graph"), "undirected"),
        (PLAIN.replace("b ->", "b\xa0->"), "invisible character U.00A0"),
        (PLAIN * 2, "a second graph"),
        ("digraph {}", "no edge"),
        pytest.param("digraph " + "{" * 1000, f"limit of {MAX_NESTING}", id="deep"),
        pytest.param(PLAIN + " " * MAX_CHARACTERS, "longer than the limit", id="long"),
    ],
)
def test_refusals(text, message):
    with pytest.raises(fcce.InputError, match=message):
        imported(text)


PIECES = [
    *[
        "a",
        "b",
        "1",
        "->",
        "--",
        "{",
        "}",
        "[",
        "]",
        ";",
        "=",
        ",",
        ":",
        '"',
        "<",
        ">",
        "\\",
        "\n",
        "/*",
        "+",
    ],
    *["subgraph", "node", "edge", "graph", "label", "name", "src", "obj_dict", "__start0", '""', "<a/b>"],
    *["a -> b", '[label="i/o"]', "[label]", "[label=<<br/>>]", "[name=x]", "[obj_dict=x]", "{a}", "a:b"],
]


@QUICK
@given(
    st.lists(st.one_of(st.sampled_from(PIECES), st.text(max_size=3)), max_size=8), st.integers(0, len(PLAIN))
)
def test_any_text_is_refused_or_gives_a_sound_specification(pieces, place):
    for position in (place, len(PLAIN) - 1):
        result = None
        with suppress(fcce.InputError):
            result = imported(f"{PLAIN[:position]} {' '.join(pieces)} {PLAIN[position:]}")
        if result:
            assert len(fcce.load(result.source).model.transitions) == result.transitions


def test_command(cli, tmp_path):
    model, spec = tmp_path / "1 end.dot", tmp_path / "out.stl"
    model.write_bytes(b"\xef\xbb\xbf" + PLAIN.replace(";", ";\r\n").encode())
    assert "2 states, 2 transitions, 1 input, 2 outputs" in cli("import", model, "-o", spec).out
    assert cli("import", model).out == spec.read_text() == cli("import", model, "--json").json["text"]
    assert cli("explore", spec, "--json").json["edges"] == 2
    assert "did you mean off?" in cli("import", model, "--silence", "OFF").err
    assert cli("import", model, "-o", model).code == 2


def machine_of(text, **options):
    return read_mealy(fcce.Source("model.dot", text), **options)


GRAMMAR = [
    'digraph { -1 -> -.5 [color=red; label="a/b";] [style=bold] }',
    'digraph { a, b -> c, d -> e [label="a/b"] }',
    'digraph { a -> {b; c -> d} -> subgraph s { e f } [label="a/b"]; g -> subgraph s {} }',
    'digraph { edge [label=x]; a -> b; { a -> c; edge [label=y]; a -> d } a -> e; a -> f [label=""] }',
    "strict digraph { a -> b [label=x]; a -> b [label=y]; a -> b; b -> a }",
    "digraph { a -> b [key=k label=x]; a -> b [key=k label=y]; a -> b [label=z] }",
    'DIGRAPH 1 { x=y; GRAPH [a=b]; "a\\"b" + "c":p:n -> <d<b>e</b>> # no\n "node" -> é [label="x\\\ny"] }',
]


@pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz is not installed")
@pytest.mark.parametrize("text", GRAMMAR)
def test_edges_are_those_that_graphviz_reads(text):
    theirs = json.loads(
        subprocess.run(["dot", "-Tdot_json"], input=text.encode(), capture_output=True).stdout
    )
    names = [each["name"] for each in theirs["objects"]]
    edges = [(names[each["tail"]], names[each["head"]], each.get("label", "")) for each in theirs["edges"]]
    ours = read_dot(fcce.Source("model.dot", text)).edges
    assert sorted((each.tail, each.head, each.label.written) for each in ours) == sorted(edges)


def test_entities_in_any_label():
    edges = machine_of('digraph { __start0 -> a -> a [label="a&lt;b&#33;/c&copy=1"] }').edges
    assert edges == [("a", "a<b!", "c&copy=1", "a")]


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        (PLAIN.replace("}", 'a -> b [label="go/off"] }'), "it repeats one on line 1"),
        ("strict " + PLAIN.replace("}", 'a -> b [label="stop/off"] }'), "in a strict graph"),
        (PLAIN.replace("}", "c -> b }"), "it has no label, and the start is a"),
        (PLAIN.replace("-> a;", '-> a [label="x/y"];'), "only marks the start"),
        (PLAIN.replace("go/on", "go/on/again"), "split at the first"),
    ],
)
def test_what_is_left_out_is_told(text, warning):
    (told,) = imported(text, start="a").warnings
    assert warning in told.message


def test_slashes_that_would_merge_inputs_are_refused():
    text = 'digraph { __start0 -> a; a -> a [label="text/html/200"]; a -> a [label="text/xml/404"] }'
    with pytest.raises(fcce.InputError, match="ambiguous"):
        imported(text)
    assert list(imported(text, split="last").inputs) == ["text/html", "text/xml"]
    assert list(imported(text, split="first").inputs) == ["text"]


@pytest.mark.parametrize("form", ["{}|{}", "{} / {}", "{{{}|{}}}", "{}\\n{}"])
def test_a_moore_machine(form):
    nodes = f'a [label="{form.format("A", "on")}"]; b [label="{form.format("B", "off")}"]'
    text = f"digraph {{ {nodes}; __start0 -> a; a -> b -> a [label=go] }}"
    assert exchanges(text) == [("go", "off"), ("go", "on")]
    assert "Moore" in imported(text).warnings[0].message


def test_a_model_of_over_half_a_million_characters():
    edges = "".join(
        f'{n} -> {(n + 1) % 9000} [label="next/value{n % 7}" tooltip="{"x" * 30}"]\n' for n in range(9000)
    )
    assert imported(f"digraph {{ __start0 -> 0; {edges} }}").transitions == 9000
