import pytest

import fcce
from tests.render.samples import ABP, needs_dot
from tests.support import CASES, EXAMPLES, SPECS, from_text


def test_the_architecture_has_each_instance_and_link(cli):
    drawn = cli("draw", ABP, "--json").json
    assert [each["name"] for each in drawn["instances"][1:]] == [
        "user[1]",
        "user[2]",
        "ab[1]",
        "ab[2]",
        "network",
    ]
    assert sorted(link["points"] for link in drawn["links"]) == [
        ["ab[1].n", "network.n[1]"],
        ["ab[2].n", "network.n[2]"],
        ["user[1].u", "ab[1].u"],
        ["user[2].u", "ab[2].u"],
    ]


def test_attachments_open_points_and_changing_structure_are_told(cli):
    text = cli("draw", SPECS / "transport.stl").out
    assert "attach host[calling_side].u to host[calling_side].entity.u" in text
    assert "open host[calling_side].u" in text
    assert "transitions change it" in cli("draw", CASES / "dynamic_instances.stl").out


def test_a_machine_has_its_transitions_with_inherited_clauses(cli):
    lines = cli("draw", ABP, "--body", "Protocol_Body").out.splitlines()
    assert (lines[0], len(lines)) == ("protocol_body, which starts in estab", 10)
    assert (
        "  goodack: ackwait → estab; when n.dataresponse; provided (p.id = ack) and (p.seq = send_seq)"
        in lines
    )
    assert "  retrans: ackwait → ackwait; delay(timeout); output n.datarequest" in lines


@needs_dot
@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.stem)
def test_every_example_is_drawn_with_all_its_names(path):
    specification = fcce.load(path)
    architecture, machines = fcce.draw(specification), fcce.draw(specification, "machine").render().decode()
    picture = architecture.render().decode()
    assert all(f">{instance.name}<" in picture for instance in architecture.instances[1:])
    assert all(f">{transition.name}<" in machines for transition in specification.model.transitions)


def test_wrong_requests_are_told(cli):
    assert "did you mean user_body" in cli("draw", ABP, "--body", "user_bod").err
    assert "creates no instance" in cli("draw", ABP, "--component", "ab[3]").err
    broken = from_text("specification s; var n: 0..1; initialize begin n := 1; n := n + 1 end; end.")
    with pytest.raises(fcce.InputError, match=r"test\.stl:1"):
        fcce.draw(broken)
