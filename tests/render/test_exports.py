import csv
import io
import json
import re

import networkx
import pytest

import fcce
from tests.render.samples import ABP, MARKUP, PAPER, needs_dot, with_markup
from tests.support import CASES, from_text


def read_aut(text):
    header, *lines = text.splitlines()
    first, edge_count, count = map(int, re.fullmatch(r"des \((\d+),(\d+),(\d+)\)", header).groups())
    graph = networkx.MultiDiGraph()
    graph.add_nodes_from(range(count))
    for line in lines:
        source, step, target = re.fullmatch(r'\((\d+),"([^"]+)",(\d+)\)', line).groups()
        graph.add_edge(int(source), int(target), step=step)
    assert (len(graph), len(lines)) == (count, edge_count)
    assert len(networkx.descendants(graph, first)) == count - 1
    return graph


def test_aut_is_the_whole_graph(cli):
    graph = read_aut(cli("tree", ABP, "--format", "aut").out)
    assert (len(graph), graph.number_of_edges()) == (16488, 90720)


def test_aut_and_networkx_agree():
    graph = fcce.graph(fcce.load(ABP, components=("ab[1]",)))
    exported = graph.to_networkx()
    assert (len(exported), exported.number_of_edges()) == (240, 744)
    assert sorted(read_aut("".join(graph.aut_pieces())).edges(data="step")) == sorted(
        (*ends, step if "?" in step or "!" in step else "tau") for *ends, step in exported.edges(data="step")
    )
    assert exported.nodes[0]["contents"]["ab[1]"] == "estab"


def test_aut_joins_several_initial_configurations():
    graph = fcce.graph(fcce.load(CASES / "initial_alternatives.stl"))
    assert len(graph.initial) > 1
    assert list(read_aut("".join(graph.aut_pieces()))[graph.configuration_count]) == graph.initial


def test_aut_of_a_view_and_of_quotation_marks():
    viewed = fcce.graph(fcce.load(PAPER), view=["phase"])
    assert len(read_aut("".join(viewed.aut_pieces()))) == len(viewed.to_networkx()) == 2
    assert len(read_aut("".join(fcce.graph(from_text(with_markup(MARKUP[1]))).aut_pieces()))) == 3


def test_a_partial_export_says_so(cli):
    result = cli("tree", ABP, "--format", "aut", "--max-configurations", 50)
    assert (result.code, "PARTIAL" in result.err) == (3, True)
    graph = fcce.graph(fcce.load(ABP, limits=fcce.Limits(configurations=50)))
    assert (graph.deadlocks, graph.frontier[-1]) == ([], 49)


def test_an_export_tells_of_the_failing_steps_that_it_lacks(cli):
    result = cli("tree", CASES / "failing_steps.stl", "--format", "aut")
    assert (result.code, "division by zero" in result.err) == (1, True)


def test_csv_has_the_steps_of_the_json(cli):
    command = ["gen", ABP, "--component", "ab[1]"]
    rows = list(csv.DictReader(io.StringIO(cli(*command, "--format", "csv").out)))
    steps = [
        (each["id"], step) for each in cli(*command, "--json").json["sequences"] for step in each["steps"]
    ]
    assert [(row["sequence"], row["fired"], row["target"], bool(row["inputs"])) for row in rows] == [
        (name, step["fired"][0], f"c{step['target']}", bool(step["inputs"])) for name, step in steps
    ]


@pytest.mark.parametrize("words", MARKUP)
def test_markup_stays_text_in_csv_and_mermaid(tmp_path, words):
    suite = fcce.generate(from_text(with_markup(words)))
    suite.save(tmp_path / "suite.csv")
    cells = [cell for row in csv.reader(io.StringIO((tmp_path / "suite.csv").read_text())) for cell in row]
    assert f"o.say('{words}')" in cells
    assert all(cell[0].isalnum() for cell in cells if cell)
    suite.save(tmp_path / "suite.mmd")
    line = next(line for line in (tmp_path / "suite.mmd").read_text().splitlines() if "o.say" in line)
    assert not set(re.sub(r"#\d+;", "", line)) & set('<>&;#%$"\\')
    assert re.sub(r"#(\d+);", lambda code: chr(int(code[1])), line) == f"  p1-)p0: o.say('{words}')"


def test_mermaid_stands_instances_beside_their_peers(cli):
    text = cli("gen", ABP, "-c", "all-declared-transitions", "--format", "mermaid").out
    assert re.findall(r"participant \w+ as (.*)", text) == ["user[1]", "ab[1]", "network", "ab[2]", "user[2]"]
    assert "p0-)p1: u.sendrequest" in text


@pytest.mark.parametrize(
    ("name", "arguments", "opening"),
    [
        ("s.CSV", [], "sequence,"),
        ("s.mmd", [], "sequenceDiagram"),
        ("s.txt", [], "t1: 53 steps"),
        ("s", [], "{"),
        ("s.txt", ["--format", "json"], "{"),
    ],
)
def test_the_suffix_chooses_a_suites_format(cli, tmp_path, name, arguments, opening):
    result = cli("gen", PAPER, "-o", tmp_path / name, "--json", *arguments)
    assert (tmp_path / name).read_text().startswith(opening)
    assert json.loads(result.out)["cost"] == 54


@needs_dot
def test_notebooks_show_graphs_analyses_and_suites():
    specification = from_text(with_markup(MARKUP[0]))
    assert "<svg" in fcce.graph(specification)._repr_mimebundle_()["image/svg+xml"]
    for result, told in (
        (fcce.explore(specification), "deadlock in c2"),
        (fcce.generate(specification), "100.0%"),
    ):
        html = result._repr_html_()
        assert (told in html, "&lt;img" in html, "<img" in html) == (True, True, False)
    assert len(fcce.generate(fcce.load(ABP))._repr_html_()) < 100_000
