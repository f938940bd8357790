from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fcce
from fcce.formats.identifiers import original_labels
from fcce.formats.mealy_dot import MAX_CHARACTERS, MAX_NESTING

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
        (PLAIN.replace("-> b", "-> {a b}"), "not subgraphs"),
        (PLAIN.replace("digraph", "graph"), "undirected"),
        (PLAIN.replace("b ->", "b\xa0->"), "invisible character U.00A0"),
        (PLAIN * 2, "2 graphs"),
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
