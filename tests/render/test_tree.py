import re
from xml.etree import ElementTree

import networkx
import pytest

import fcce
from tests.render.samples import ABP, ENDLESS, MARKUP, PAPER, needs_dot, with_markup
from tests.support import CASES, SPECS, from_text


def texts(svg):
    return [element.text for element in ElementTree.fromstring(svg).iterfind(".//{*}text")]


def edges(tree):
    steps = ((node["number"], step) for node in tree.data()["nodes"] for step in node["steps"])
    return [(source, step["target"], step["step"]) for source, step in steps if step["target"] is not None]


def test_the_papers_tree_has_each_configuration_once_and_links_for_the_other_edges(cli):
    result = cli("tree", PAPER)
    assert result.code == 0
    assert sorted(map(int, re.findall(r"(?:^|→ )c(\d+)", result.out))) == list(range(16))
    assert result.out.count("↑") == 37 - 15
    assert "16 configurations and 37 edges: the whole graph" in result.out


@pytest.mark.parametrize("root", [None, 7, 3000, 16487])
def test_a_tree_has_the_numbers_and_edges_of_the_whole_graph(root):
    specification = fcce.load(ABP)
    whole, tree = fcce.graph(specification), fcce.tree(specification, root=root)
    inner = [number for number in tree.nodes if number not in tree.frontier]
    assert edges(tree) == [edge[:3] for number in inner for edge in whole.edges(number)]
    assert all(contents == whole.configuration(number) for number, contents in tree.contents.items())
    assert 200 <= 1 + len(tree.branches) <= 220
    assert "whole graph" not in str(tree)


def test_depth_keeps_just_the_configurations_that_near():
    specification = fcce.load(PAPER)
    distances = networkx.single_source_shortest_path_length(fcce.graph(specification).to_networkx(), 6, 2)
    tree = fcce.tree(specification, root=6, depth=2)
    assert {number: node.depth for number, node in tree.nodes.items()} == distances
    assert set(tree.frontier) == {number for number, distance in distances.items() if distance == 2}


def test_an_endless_graph_is_explored_only_a_little():
    tree = fcce.tree(from_text(ENDLESS))
    assert tree.frontier
    assert not tree.stopped
    assert tree.graph.configuration_count < 4 * len(tree.nodes)


def test_one_configuration_with_very_many_steps_is_cut_short_and_marked():
    text = "specification s systemactivity; var n: integer; trans any k: 1..5000 do begin n := k end; end."
    tree = fcce.tree(from_text(text), depth=1)
    assert len(tree.branches) < 250
    assert 0 in tree.frontier


def test_a_long_chain_does_not_run_off_the_page():
    text = ENDLESS.replace("trans name right: begin b := b + 1 end;", "")
    lines = list(fcce.tree(from_text(text), nodes=3000).lines())
    assert max(map(len, lines)) < 160
    assert sum("left" in line for line in lines) == 2999


def test_a_limit_that_keeps_something_from_the_tree_makes_it_partial(cli):
    result = cli("tree", ABP, "--max-configurations", 10, "--json")
    assert (result.code, result.json["partial"]) == (3, True)
    assert cli("tree", ABP, "--max-configurations", 10, "--depth", 1).code == 0
    assert cli("tree", ABP, "--max-configurations", 10, "--from", "c500").code == 3


def test_deadlocks_failures_cuts_and_environment_steps_are_marked(cli):
    assert "c3 [deadlock]" in cli("tree", SPECS / "faulty_handshake.stl", "--depth", 2).out
    failing = cli("tree", CASES / "failing_steps.stl")
    assert (failing.code, "divide → FAILS at line 23: division by zero" in failing.out) == (1, True)
    assert "user[1].sendit → cut" in cli("tree", ABP).out
    nodes = cli("tree", ABP, "--component", "ab[1]", "--json").json["nodes"]
    steps = [step for node in nodes for step in node["steps"]]
    assert {(step["step"].startswith("ab[1]"), step["environment"]) for step in steps} == {
        (True, False),
        (False, True),
    }


def test_a_view_has_a_node_and_an_edge_for_each_of_its_requirements():
    specification, view = fcce.load(ABP, components=("ab[1]",)), ("control",)
    tree = fcce.tree(specification, view=view, nodes=0)
    listed = fcce.requirements(specification, ["all-configurations", "all-transitions"], view=view)
    assert [len(tree.nodes), len(edges(tree))] == [criterion.requirements for criterion in listed.criteria]
    assert "send_seq" not in str(tree)


@needs_dot
@pytest.mark.parametrize(
    ("suffix", "opening"),
    [
        ("svg", b"<?xml"),
        ("PNG", b"\x89PNG"),
        ("pdf", b"%PDF"),
        ("dot", b"digraph"),
        ("txt", b"c0"),
        ("aut", b"des"),
    ],
)
def test_the_suffix_chooses_the_format(cli, tmp_path, suffix, opening):
    assert cli("tree", PAPER, "-o", tmp_path / f"é 1.{suffix}").code == 0
    assert (tmp_path / f"é 1.{suffix}").read_bytes().startswith(opening)


@needs_dot
@pytest.mark.parametrize(("folded", "links"), [(False, 22), (True, 0)])
def test_a_picture_shows_every_step(folded, links):
    shown = texts(fcce.tree(fcce.load(PAPER), folded=folded).render())
    names = [transition.name for transition in fcce.load(PAPER).model.transitions]
    assert sum(text in names for text in shown) == 37
    assert sum(text.startswith("↑c") for text in shown) == links


@needs_dot
@pytest.mark.parametrize("words", MARKUP)
def test_markup_stays_text_in_pictures(words):
    specification = from_text(with_markup(words))
    for drawing in (
        fcce.tree(specification),
        fcce.tree(specification, folded=True),
        fcce.draw(specification, "machine"),
    ):
        assert words in "".join(texts(drawing.render()))


@needs_dot
def test_control_characters_do_not_break_a_picture():
    assert "a\ufffdb" in "".join(texts(fcce.draw(from_text(with_markup("a\x01b")), "machine").render()))


def test_without_dot_only_pictures_fail(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    old = tmp_path / "old.svg"
    old.write_text("kept")
    for command in ("tree", "draw"):
        result = cli(command, PAPER, "-o", old)
        assert (result.code, "install graphviz" in result.err, old.read_text()) == (2, True, "kept")
        assert cli(command, PAPER, "-o", tmp_path / "new.dot").code == 0
    assert list(fcce.graph(fcce.load(PAPER))._repr_mimebundle_()) == ["text/plain"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--from", "c16"], "there is no c16"),
        (["--from", "send"], "such as c7"),
        (["-o", "tree.jpeg"], ".svg, .png"),
        (["--format", "aut", "--depth", 2], "whole graph"),
        (["--format", "dot", "--json"], "name a file"),
        (["--view", "phaze"], "did you mean phase"),
    ],
)
def test_wrong_requests_are_told(cli, arguments, cause):
    result = cli("tree", PAPER, *arguments)
    assert (result.code, cause in result.err) == (2, True)
