"""`conforms`, and that it agrees with `run --against`."""

import os
from random import Random

import pytest

import fcce
from fcce.runner.runner import Runner, connection_to
from fcce.specification import has_gates
from fcce_generators.observable.actions import Wait, actions_of
from fcce_generators.observable.replay import Replay
from tests.observable.random_machines import random_machine
from tests.runner.systems import machine
from tests.support import FAULTS, ROOT, SPECS, from_text

ARQ, SERVICE = (ROOT / "tests" / "properties" / name for name in ("arq.stl", "service.stl"))
DIFFERENCES = {
    0: "",
    1: "?u.put(0) !v.get(0) !v.get(0)",
    2: "?u.put(0) !v.get(0) !u.done ?u.put(0) !u.done",
    3: "?u.put(0) !v.get(0) silence",
}


@pytest.mark.parametrize("fault", DIFFERENCES)
def test_the_stop_and_wait_protocol_against_its_service(cli, fault):
    result = cli("conforms", ARQ, SERVICE, "--const", f"Fault={fault}", "--json")
    assert (result.code, result.json["verdict"]) == ((1, "fails") if fault else (0, "holds"))
    assert " ".join(result.json["difference"]) == DIFFERENCES[fault]


@pytest.mark.parametrize("fault", DIFFERENCES)
def test_a_run_fails_just_the_faulty_protocols(fault):
    service, protocol = fcce.load(SERVICE), fcce.load(ARQ, constants={"Fault": fault}, timeouts="any")
    if fault:
        assert is_caught(service, protocol, fcce.conforms(protocol, service).walk)
    else:
        for text in (protocol, fcce.load(ARQ)):
            assert not fcce.run(service, adapter=fcce.Player(text), duration=0.3).failed


def test_points_are_matched_by_name_or_by_map(cli, tmp_path):
    (renamed := tmp_path / "s.stl").write_text(
        SERVICE.read_text().replace(" v:", " w:").replace(" v.", " w.")
    )
    assert "the implementation's v or the service's w" in cli("conforms", ARQ, renamed).err
    assert cli("conforms", ARQ, renamed, "--map", "v=w").code == 0
    assert "!w.get(0) !w.get(0)" in cli("conforms", ARQ, renamed, "--map", "r.v=w", "--const", "Fault=1").out
    assert "no constant" in cli("conforms", ARQ, SERVICE, "--const", "Other=1").err


@pytest.mark.parametrize("name", ["faulty_handshake", "daemon_game", "transport"])
def test_a_specification_conforms_to_itself(name):
    assert fcce.conforms(*[fcce.load(SPECS / f"{name}.stl")] * 2).verdict == "holds"


def test_an_input_after_a_silence_shows_a_timer_that_the_service_lacks():
    result = fcce.conforms(fcce.load(FAULTS / "settle_delayed.stl"), fcce.load(FAULTS / "settle.stl"))
    assert result.difference == ["?p.go", "?p.ask", "!p.busy"]


def test_the_times_of_a_service_count():
    def timer(delay, **settings):
        return machine(
            f"from s0 to s1 when p.a begin end; from s1 to s0 {delay} begin output p.x end;", **settings
        )

    verdicts = [
        fcce.conforms(timer(each), timer("delay(10)")).verdict for each in ("delay(10)", "delay(30)", "")
    ]
    assert verdicts == ["holds", "fails", "fails"]
    assert fcce.conforms(timer("delay(11)"), timer("delay(10)")).verdict == "unknown"
    assert fcce.conforms(timer("delay(10, *)"), timer("delay(10)")).reason.startswith("silence for ever")
    assert fcce.conforms(timer("delay(30)"), timer("delay(10)", timeouts="any")).verdict == "holds"


def test_wide_values_and_failures():
    def echo(limit):
        return machine(f"when p.put provided n > {limit} begin output p.got(n) end;")

    assert fcce.conforms(echo(70), echo(70)).verdict == "holds"
    assert fcce.conforms(echo(69), echo(70)).difference == ["?p.put(70)", "!p.got(70)"]
    assert "fails at line" in fcce.conforms(machine("when p.a begin assert(false) end;"), echo(0)).reason


@pytest.mark.parametrize("seed", [*range(int(os.environ.get("FCCE_SEEDS", "4"))), 77])
def test_what_it_accepts_never_fails_and_its_differences_can_be_made_to(seed):
    """Seed 77 needs an input to race with the step after a timer's."""
    service = from_text(random_machine(seed), timeouts="any")
    mutants, suite = (
        fcce.mutants(service),
        fcce.generate(service, ["all-transitions", "all-transition-pairs"]),
    )
    for mutant in Random(seed).sample(mutants, min(8, len(mutants))):
        text = from_text(mutant.text(service.model.source), timeouts="any")
        if not has_gates(text.space()):
            continue
        result = fcce.conforms(text, service)
        if result.verdict == "holds" and len(suite):
            ran = fcce.run(
                service, suite, adapter=fcce.Player(text), criteria=None, timeout=100, shrink_time=0
            )
            assert not ran.failed + ran.errors, mutant.diff(service.model.source)
        elif result.verdict == "fails" and result.example:
            assert is_caught(service, text, result.walk), mutant.diff(service.model.source)


def is_caught(service, text, walk):
    """Whether some run of the trail's inputs and waits ends in anything but a pass."""
    options, actions = fcce.RunOptions(), actions_of(Replay(walk.space), walk.moves(), blocks=False)
    bench = Runner(service, connection_to(fcce.Player(text), None, options), options).bench

    def script(session):
        for action in actions:
            if isinstance(action, Wait):
                session.wait(action.delay)
                continue
            if not action.is_racing:
                session.settle()
            session.send(action)
        if walk.failure:
            session.wait(10)

    return any(bench.session(script).verdict != "passed" for _ in range(10_000))
