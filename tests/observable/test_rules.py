"""Each rule of what a tester sees, on the smallest case where it matters."""

import pytest

import fcce
from tests.runner.systems import machine, only_test, output
from tests.support import FAULTS


def suite_for(cli, tmp_path, name, *flags):
    cli("gen", FAULTS / f"{name}.stl", *flags, "-o", path := tmp_path / "suite.json")
    return path


def test_silence_is_observed_before_an_input(cli, tmp_path):
    spec, suite = FAULTS / "settle.stl", suite_for(cli, tmp_path, "settle")
    (result,) = cli("mutate", spec, suite, "--strategy", "add-delay", "--json").json["results"]
    ran = cli("run", spec, suite, "--against", FAULTS / "settle_delayed.stl")
    assert (result["verdict"], ran.code) in {("killed", 1), ("live", 1)}


def test_a_test_includes_the_outputs_of_its_last_input(cli, tmp_path):
    old, new = FAULTS / "tail_old.stl", FAULTS / "tail_new.stl"
    suite = suite_for(cli, tmp_path, "tail_old", "-c", "all-states")
    result = cli("regress", old, new, suite, "--json").json
    assert (result["selected"], result["revealing"]) == (["t1"], ["t1"])
    assert cli("run", old, suite, "--against", new).code == 1


def test_an_undefined_output_tells_no_states_apart(cli, tmp_path):
    spec, suite = FAULTS / "undefined_output.stl", suite_for(cli, tmp_path, "undefined_output", "--complete")
    assert cli("run", spec, suite, "--against", FAULTS / "undefined_output_wrong.stl").code == 1
    assert cli("run", spec, suite, "--against", spec).code == 0


def test_states_that_only_an_undefined_output_tells_apart_are_not_claimed():
    spec = machine(
        "when p.a begin n := 1 end; when p.b begin output p.got(n) end;", declarations="var n: 0..1;"
    )
    claim = fcce.generate_complete(spec).header.complete
    assert list(claim.left_out) == ["p.b"]


def test_defining_an_undefined_output_is_no_fault():
    spec = machine("when p.a begin output p.got(n) end;", declarations="var n: 0..1;")
    results = fcce.mutate(spec, fcce.generate(spec), strategy="change-arguments").to_json()["results"]
    assert {each["verdict"] for each in results} == {"equivalent"}


CYCLE = "from s0 to s1 when p.a name go: begin end; from s1 to s2 begin end; from s2 to s1 begin end;"
EXIT = "from s2 to s0 begin output p.x end;"


def test_a_cycle_that_cannot_be_left_is_silence():
    spec = machine(CYCLE)
    assert only_test(spec, "go", adapter=fcce.Player(spec)).verdict == "passed"
    assert fcce.generate_complete(spec).header.complete.states == 1
    assert fcce.regress(spec, machine(CYCLE + EXIT), fcce.Source("t", "go")).revealing == ["t1"]


def test_no_test_fails_for_silence_on_a_cycle_that_can_be_left():
    spec, silent = machine(CYCLE + EXIT), machine(CYCLE)
    assert only_test(spec, "go", adapter=fcce.Player(silent)).verdict == "inconclusive"
    assert only_test(spec, "go", adapter=fcce.Player(spec)).verdict == "passed"
    assert fcce.regress(spec, silent, fcce.Source("t", "go")).revealing == []


def test_leaving_out_a_choice_fails_no_test():
    spec = machine("when p.a begin output p.x end; when p.a begin output p.y end;")
    results = fcce.mutate(spec, fcce.generate(spec), strategy="delete-transition").to_json()["results"]
    assert [(each["verdict"], "leave out choices" in each["reason"]) for each in results] == [
        ("equivalent", True)
    ] * 2


def test_an_edit_that_adds_a_choice_is_not_called_unobservable():
    choice = "when p.a name one: begin output p.x end;"
    old, new = machine(choice), machine(choice + "when p.a name two: begin output p.y end;")
    result = fcce.regress(old, new, fcce.generate(old))
    assert ([each.status for each in result.changes], result.selected) == (["widening"], ["t1"])


class Answers:
    """Gives the outputs that the words spell, each a point and an interaction, after any input."""

    def __init__(self, words, **attributes):
        self.words = words.split()
        vars(self).update(attributes)

    def reset(self):
        self.left = []

    def send(self, message):
        self.left = [output(word[1], word[0]) for word in self.words]

    def receive(self, timeout):
        return self.left.pop(0) if self.left else None


ONE_STEP = "when p.a name go: begin output p.x; output p.y; output q.z end;"
THREE_STEPS = """from s0 to s1 when p.a name go: begin output p.x end;
    from s1 to s2 name second: begin output p.y end; from s2 to s0 name third: begin output q.z end;"""


@pytest.mark.parametrize(("text", "steps"), [(ONE_STEP, "go"), (THREE_STEPS, "go second third")])
@pytest.mark.parametrize(
    ("heard", "unordered", "ordered"),
    [
        ("px py qz", "passed", "passed"),
        ("qz px py", "passed", "failed"),
        ("px qz py", "passed", "failed"),
        ("py px qz", "failed", "failed"),
        ("qx px py", "failed", "failed"),
        ("qz px", "failed", "failed"),
        ("qz qz px py", "failed", "failed"),
    ],
)
def test_outputs_keep_their_order_between_points_only_if_the_adapter_can_tell(
    text, steps, heard, unordered, ordered
):
    adapters = Answers(heard), Answers(heard, keeps_order=True)
    assert [only_test(machine(text), steps, adapter=each).verdict for each in adapters] == [
        unordered,
        ordered,
    ]


def test_a_wrong_output_is_blamed_though_it_could_have_overtaken_others():
    assert only_test(machine(THREE_STEPS), "go second third", adapter=Answers("qx px py")).observed == "!q.x"


def test_the_log_of_outputs_that_crossed_is_legal(tmp_path):
    spec, steps = machine(THREE_STEPS), fcce.Source("t", "go second third")
    fcce.run(spec, steps, adapter=Answers("qz px py")).save_log(log := tmp_path / "log.txt")
    assert [each.verdict for each in fcce.score(spec, log).sequences] == ["legal"]
