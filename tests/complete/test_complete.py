from random import Random

import pytest

import fcce
from fcce_generators.complete.machine import Mealy
from fcce_generators.complete.method import complete_words
from tests.complete.machines import are_equivalent, impostor, random_machine, single_faults, survivors
from tests.support import CASES, ROOT, SPECS, from_text


@pytest.mark.parametrize("seed", range(12))
def test_every_single_fault_is_caught(seed):
    random = Random(seed)
    machine = random_machine(random, random.randint(3, 16), random.randint(1, 4), random.randint(2, 3))
    assert are_equivalent(machine, machine.minimal())
    words = complete_words(machine := machine.minimal())
    assert not list(survivors(machine, words, single_faults(machine)))


@pytest.mark.parametrize(
    ("states", "inputs", "extra"),
    [(1, 2, 2), (2, 2, 1), (2, 2, 2), (3, 1, 3), (3, 2, 1), (3, 2, 2), (3, 3, 1), (5, 2, 0), (4, 3, 0)],
)
def test_no_implementation_within_the_bound_passes_unless_it_is_right(states, inputs, extra):
    for seed in range(15):
        machine = random_machine(Random(seed), states, inputs, 2).minimal()
        assert not impostor(machine, complete_words(machine, extra), len(machine.states) + extra)


def test_one_state_past_the_bound_can_pass():
    machine = Mealy([[1, 0], [2, 0], [0, 1]], [[0, 0], [0, 1], [1, 0]])
    assert impostor(machine, complete_words(machine), 4)


def words_of(suite):
    steps = (sequence.steps for sequence in suite)
    return [[int(m.interaction[1:]) for step in each for m in step.inputs] for each in steps]


@pytest.mark.parametrize("seed", range(4))
def test_a_partial_machine_with_twin_states(seed):
    random = Random(seed)
    machine, edges = random_machine(random, 4, 3, 3), []
    for state in machine.states:
        for symbol in machine.inputs:
            if state and random.random() < 0.3:
                machine.targets[state][symbol], machine.outputs[state][symbol] = state, 0
                continue
            target, label = (
                machine.targets[state][symbol],
                f"i{symbol}/{machine.outputs[state][symbol] or ''}",
            )
            edges += [f'{twin}{state} -> {random.choice("ab")}{target} [label="{label}"]' for twin in "ab"]
    dot = fcce.Source("twins.dot", f"digraph {{ __start0 -> a0; {'; '.join(edges)} }}")
    suite = fcce.generate_complete(fcce.load(fcce.import_mealy(dot).source))
    states = len(machine.minimal().states)
    assert suite.header.complete.states == states
    assert not impostor(machine, words_of(suite), states)
    assert not fcce.score(suite.specification, suite).impossible


def with_transitions(text, **options):
    return from_text(
        f"""specification s; default individual queue;
        channel c(user, provider); by user: i0; i1; {options.pop("more", "")} by provider: x; y;
        module m systemactivity; ip p: c(provider); end;
        body b for m; var n: 0..2; state idle, one, two;
          initialize to idle begin n := 0 end;
          trans {text} end;
        modvar v: m; initialize begin init v with b end; end.""",
        **options,
    )


COUNTER = """from idle to one when p.i0 begin end; from idle to two when p.i0 begin output p.x end;
    from one to two begin output p.x end;
    from two to idle begin n := (n + 1) mod 3; if n = 0 then output p.y end;"""


def test_hidden_steps_and_several_outputs(tmp_path, cli):
    specification = with_transitions(COUNTER)
    suite = fcce.generate_complete(specification, extra_states=1)
    assert (
        suite.header.complete.claim == "complete for implementations of at most 4 states, on all inputs (2)"
    )
    assert not impostor(Mealy([[1, 0], [2, 1], [0, 2]], [[1, 0], [1, 0], [2, 0]]), words_of(suite), 4)
    spec, saved = tmp_path / "counter.stl", tmp_path / "suite.json"
    spec.write_text(specification.model.source.text)
    assert "at most 3 states" in cli("gen", spec, "--complete", "-o", saved).out
    assert cli("score", spec, saved).code == 0


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("when p.i0 begin output p.x end; when p.i0 begin output p.y end;", r"after \?p.i0, .* !p.x or !p.y"),
        (
            "from idle to one when p.i0 begin end; from idle to two when p.i0 begin end;"
            "from one when p.i1 begin output p.x end;",
            r"after \?p.i0 \?p.i1, the behaviour is not deterministic",
        ),
        ("from idle to one delay(1) begin output p.x end;", "at the start, .* nothing or !p.x .*delayed"),
        ("from idle to one when p.i1 begin end; from one begin output p.x end;", "never comes to rest"),
        ("when p.i0 begin n := n + 1 end; when p.i1 begin n := n - 1 end;", "no input has a response"),
    ],
)
def test_it_says_why_it_does_not_apply(text, reason):
    with pytest.raises(fcce.InputError, match=reason):
        fcce.generate_complete(with_transitions(text))


def test_the_claim_names_what_it_leaves_out():
    failing = fcce.generate_complete(with_transitions("when p.i1 name up: begin n := n + 1 end;"))
    assert (
        "only on the 1 input that it gives; left out: ?p.i1, as it can lead to v.up"
        in failing.header.complete.claim
    )
    assert failing.errors
    text = "when p.i2 provided v = 70 + n begin n := 1 - n; output p.x end;"
    sampled = fcce.generate_complete(with_transitions(text, more="i2(v: integer);")).header.complete
    assert "not sampled" in sampled.claim
    assert {"p.i2(70)", "p.i2(71)"} <= set(sampled.inputs)
    assert sampled.states == 2


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        ([CASES / "priority.stl", "--complete"], 2, "no open point"),
        ([SPECS / "abp.stl", "--extra-states", "1"], 2, "needs --complete"),
        ([SPECS / "abp.stl", "--complete", "-c", "all-states"], 2, "stands alone"),
        ([SPECS / "abp.stl", "--complete", "--max-length", "3"], 2, "cannot be complete"),
        ([CASES / "open_points.stl", "--complete", "--extra-states", "20"], 3, "raise --limit"),
    ],
)
def test_refusals_of_the_command(cli, arguments, code, message):
    result = cli("gen", *arguments)
    assert (result.code, message in result.err) == (code, True)


class Puppet:
    """An adapter that plays a machine of the inputs and outputs of examples/login.dot."""

    INPUTS, OUTPUTS = ("USER ann", "PASS secret", "NOOP"), (None, "331", "503", "230", "200")

    def __init__(self, machine):
        self.machine = machine

    def reset(self):
        self.state, self.said = 0, []

    def send(self, message):
        symbol = self.INPUTS.index(message["interaction"])
        output = self.OUTPUTS[self.machine.outputs[self.state][symbol]]
        self.said += [{"point": "port", "interaction": output}] * bool(output)
        self.state = self.machine.targets[self.state][symbol]

    def receive(self, timeout):
        return self.said.pop(0) if self.said else None


def test_the_runner_fails_every_wrong_target():
    specification = fcce.load(fcce.import_mealy(ROOT / "examples" / "login.dot", silence="TIMEOUT").source)
    right, suite = (
        Mealy([[1, 0, 0], [1, 2, 0], [1, 2, 2]], [[1, 2, 0], [1, 3, 0], [1, 2, 4]]),
        fcce.generate_complete(specification),
    )
    wrong = [mutant for _, mutant in single_faults(right) if mutant.outputs == right.outputs]
    runs = (fcce.run(specification, suite, adapter=Puppet(each), criteria=None) for each in [right, *wrong])
    failed = [bool(run.record.failed) for run in runs]
    assert failed == [False] + [True] * 18
