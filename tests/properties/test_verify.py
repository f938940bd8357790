"""What `verify` says, and how."""

import pytest

import fcce
from fcce_generators.covering.product import Budget
from tests.runner.systems import machine
from tests.support import EXAMPLES, MODELS, ROOT, SPECS, from_text

HERE = ROOT / "tests" / "properties"
ARQ, PROPERTIES = HERE / "arq.stl", HERE / "arq.properties"


def verified(specification, *lines):
    return fcce.verify(specification, fcce.Source("test.properties", "\n".join(lines)))


def only(specification, formula, *more):
    (result,) = verified(specification, f"require p: {formula}", *more).properties
    return result


@pytest.mark.parametrize("reductions", [(), ("stubborn", "dead-values")])
@pytest.mark.parametrize(
    ("fault", "failing"), [(0, ""), (1, ""), (2, "in_step in_order late_ack"), (3, "answered late_ack")]
)
def test_the_stop_and_wait_protocol(fault, failing, reductions):
    specification = fcce.load(ARQ, constants={"Fault": fault}, reductions=reductions)
    names = ["in_step", "answered", "in_order", "late_ack"]
    wanted = {name: "fails" if name in failing else "holds" for name in names}
    assert fcce.verify(specification, PROPERTIES).verdicts == wanted
    assert verified(specification, *PROPERTIES.read_text().splitlines()[:-1]).verdicts["answered"] == "fails"


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.stem)
def test_each_example_has_properties_and_they_hold(path):
    specification = fcce.load(path, timeouts="any" if path.stem in ("abp", "paper_abp") else "exact")
    verdicts = fcce.verify(specification, path.with_suffix(".properties")).verdicts
    failing = ["recovers", "noticed"] if path.stem == "faulty_handshake" else []
    assert len(verdicts) > 1
    assert [name for name, verdict in verdicts.items() if verdict != "holds"] == failing


@pytest.mark.parametrize(
    ("line", "column", "message"),
    [
        ("requier a: always true", 1, "did you mean require?"),
        ("require always true", 1, "has no name"),
        ("require a: always (s = idel)", 24, "did you mean idle?"),
        ("require a: always (s.nxt = 0)", 22, "did you mean next?"),
        ("require a: always s.idle", 21, "write `s = idle`"),
        ("require a: always s.send", 21, "write `fires s.send`"),
        ("require a: always fires s.sned", 27, "did you mean send?"),
        ("require a: always !u.put", 22, "write `?u.put`"),
        ("require a: always ?w.put", 20, "there is no point `w`"),
        ("require a: always ?u.put(0, 1)", 29, "one too many"),
        ("require a: always ?u.put(s.held)", 26, "only constants"),
        ("require a: always (s.next = true)", 27, "cannot take"),
        ("require a: ord(always true) = 1", 12, "no value to compute with"),
        ("require a: always (length(s) = 0)", 20, "takes one interaction point"),
        ("require a: always (", 20, "expected an expression"),
        ("cover a: eventually fires s.send", 10, "about one moment"),
        ("final fires s.send", 7, "takes a predicate"),
        ("fair s.nothing", 8, "no transition"),
        ("require a: forall n: 0..99999 do always (s.next <> n)", 12, "limit of 4,096"),
    ],
)
def test_errors_have_a_place_and_a_hint(line, column, message):
    with pytest.raises(fcce.InputError) as raised:
        verified(fcce.load(ARQ), "# a comment", line)
    assert str(raised.value).startswith(f"test.properties:2:{column}: error")
    assert message in str(raised.value)


@pytest.mark.parametrize(
    ("formula", "verdict"),
    [
        ("ALWAYS (S.Next IN [0, 1]) # it is a bit", "holds"),
        ("always\n   (length(r.l) <= 2)", "holds"),
        ("always (length(r.l) < 2)", "fails"),
        ("always s in [idle, waiting]", "holds"),
        ("always exist b: bit suchthat s.next = b", "holds"),
        ("always forall x: sender do (x = idle implies x.held = Fault)", "holds"),
        ("forall m: item do always (?u.put(m) implies (not !v.get(1 - m) unless !u.done))", "holds"),
        ("always (!l.frame(m: 1) implies s.held = 1)", "holds"),
        ("always (?r.l.frame(_, 1) implies fires r)", "holds"),
        ("always (fires send implies next not fires send)", "holds"),
        ("eventually ?u.put", "fails"),
        ("always possibly !u.done", "holds"),
        ("always (s = waiting implies possibly s = idle)", "holds"),
        ("always possibly (s.next = 2)", "unknown"),
    ],
)
def test_the_language(formula, verdict):
    assert only(fcce.load(ARQ), formula).verdict == verdict


def test_doubtful_formulas_get_a_warning():
    lines = fcce.Source("p", "require a: s = idle\nrequire b: eventually ?u.put implies eventually !u.done")
    first, second = fcce.load(ARQ, properties=lines).warnings
    assert ("initial" in first.message, "reaches over" in second.message) == (True, True)


def test_a_premise_that_never_occurs_is_vacuous():
    broken = fcce.load(ARQ, constants={"Fault": 3})
    assert only(broken, "always (fires s.stale implies false)").vacuous == ["fires s.stale"]
    assert only(broken, "always (s.next > 1 implies false)").vacuous == ["s.next > 1"]
    assert only(broken, "always forall b: 0..3 do (s.next = b implies b < 2)").vacuous == []


def test_an_invariant_ends_the_search_of_an_endless_graph_with_a_shortest_way():
    counter = machine(
        "begin v := v + 1 end;", declarations="var v: integer;", start="v := 0", limits=fcce.Limits(70_000)
    )
    result = verified(
        counter, "require small: always (it.v < 30)", "require ends: eventually always it.v < 9"
    )
    assert (result.verdicts["ends"], result.partial) == ("unknown", True)
    result = verified(counter, "require small: always (it.v < 30)")
    assert (len(result.properties[0].trail.steps), result.partial) == (30, False)
    assert result.configurations < 10_000


def test_a_predicate_without_a_value_proves_nothing():
    spec = machine("from s0 to s1 when p.a begin v := 1 end;", declarations="var v: 0..1;")
    for formula in ("always (it.v = 1)", "always eventually (it.v = 1)"):
        result = only(spec, formula)
        assert (result.verdict, "it.v is undefined" in result.reason) == ("unknown", True)
    assert only(spec, "always (it = s1 implies it.v = 1)").verdict == "holds"
    assert only(spec, "always (?p.a implies it.v = 1)").verdict == "holds"


def test_what_must_fire_and_what_need_not():
    for clause, verdict in (
        ("", "holds"),
        ("delay(3)", "holds"),
        ("delay(3, *)", "fails"),
        ("when p.a", "fails"),
    ):
        for timeouts in ("any", "exact", "idle"):
            spec = machine(f"from s0 to s1 {clause} name go: begin end;", timeouts=timeouts)
            assert only(spec, "eventually it = s1").verdict == verdict
            assert only(spec, "eventually it = s1", "fair it.go").verdict == "holds"


def test_a_run_that_stops_only_at_a_bound_is_no_counterexample():
    text = """specification flood; default individual queue; channel c(a, b); by a: m;
    module h systemactivity; ip p: c(a); q: c(b); end;
    body b for h; var n: 0..9; initialize begin n := 0 end;
      trans provided n < 9 begin output p.m; n := n + 1 end; end;
    modvar i: h; initialize begin init i with b; connect i.p to i.q end; end."""
    result = only(from_text(text), "eventually i.n = 9")
    assert (result.verdict, result.reason) == ("holds", "within queues of 2")


def test_exact_timeouts_decide_a_lease():
    line = (SPECS / "lease.properties").read_text().splitlines()[1]
    assert verified(fcce.load(SPECS / "lease.stl"), line).verdicts == {"exclusive": "fails"}
    (result,) = verified(fcce.load(SPECS / "lease.stl", timeouts="exact"), line).properties
    assert (result.verdict, result.reason) == ("holds", "with exact timeouts")


def test_wide_values_are_solved_for_what_a_property_asks():
    echo = machine("when p.put provided n < 100000 begin output p.got(n + 1) end;")
    assert "?p.put(76)" in only(echo, "always not !p.got(77)").trail.steps[0].fired
    assert only(echo, "always not !p.got(200000)").verdict == "holds"
    store = machine(
        "from s0 to s1 when p.put begin v := n end;", declarations="var v: integer;", start="v := 0"
    )
    assert only(store, "always (it.v <> 123456)").verdict == "fails"
    assert only(store, "always (it.v <= maxint)").verdict == "unknown"


def test_a_component_is_known_by_its_name():
    spec = fcce.load(SPECS / "abp.stl", components=["ab[1]"])
    assert only(spec, "always (fires ab[1].send implies ab[1] = ackwait)").verdict == "holds"
    assert only(spec, "always (ab[1].send_seq = 0)").verdict == "fails"
    assert "not among the components" in only(spec, "always (ab[2] = estab)").reason


def test_dead_values_are_kept_for_a_property_that_reads_them():
    spec = machine("from s0 to s1 begin v := 1 end;", declarations="var v: 0..1;", start="v := 0")
    assert only(spec.with_settings(reductions=["dead-values"]), "always (it.v = 0)").verdict == "fails"


def test_assert_is_a_failing_step_unless_the_text_has_its_own(cli, tmp_path):
    transition = "from s0 to s1 begin assert(1 > 2) end;"
    (error,) = fcce.verify(machine(transition)).errors
    assert "the assertion 1 > 2 is false" in error.message
    assert not fcce.explore(
        machine(transition, declarations="procedure assert(b: boolean); begin end;")
    ).errors
    assert not fcce.explore(machine(transition, primitives={"assert": lambda _: None})).errors
    (path := tmp_path / "a.stl").write_text(machine(transition).model.source.text)
    assert cli("verify", path).code == cli("explore", path).code == 1


def test_final_says_where_it_is_right_to_stop(cli):
    spec, crossed = SPECS / "faulty_handshake.stl", "final (east = calling) and (west = calling)"
    assert cli("explore", spec, "--property", crossed, "--json").json["deadlocks"] == 0
    assert cli("explore", spec, "--property", "final east = idle").code == 1
    codes = [
        cli("verify", spec, *lines).code
        for lines in ([], ["--property", crossed], ["--property", "final false"])
    ]
    assert codes == [1, 0, 1]


def test_counterexamples_are_saved_replayed_and_drawn(cli, tmp_path):
    arguments = [ARQ, "--const", "Fault=3"]
    result = cli("verify", *arguments, PROPERTIES, "-o", saved := tmp_path / "found.json")
    assert (result.code, "the steps from 4 on repeat for ever" in result.out) == (1, True)
    assert [each.id for each in fcce.read_suite(saved).sequences] == ["answered"]
    assert '"cycle":3' in saved.read_text()
    assert cli("score", ARQ, saved, "--json").json["impossible"] == 0
    cli("verify", *arguments, PROPERTIES, "-o", chart := tmp_path / "found.mmd")
    assert "answered: 5 steps" in chart.read_text()
    page = fcce.report(fcce.load(ARQ, constants={"Fault": 3}, properties=PROPERTIES)).html()
    assert "answered fails" in page
    assert "<option>answered: 5 steps" in page


def test_a_fair_cycle_in_a_graph_of_many_instances():
    table = fcce.load(MODELS / "philosophers.stl", constants={"N": 4})
    assert (
        only(table, "forall i: seat do always (p[i] = eating implies eventually p[i] = thinking)").verdict
        == "holds"
    )
    assert only(table, "always not ((p[1] = eating) and (p[2] = eating))").verdict == "holds"
    assert only(table, "always (p[1] = wants_left implies eventually p[1] = eating)").verdict == "fails"


def test_purposes_are_generated_scored_and_run(cli, tmp_path):
    lines = [
        "--property",
        "cover twice: !v.get(1) then s = idle then !v.get(0)",
        "--property",
        "cover no: false",
    ]
    made = cli("gen", ARQ, *lines, "-c", "purposes", "-o", suite := tmp_path / "s.json", "--json").json
    assert (made["criteria"][0]["covered"], len(made["sequences"][0]["steps"])) == (1, 5)
    assert cli("score", ARQ, suite, "--json").json["criteria"][0]["covered"] == 1
    ran = cli("run", ARQ, suite, "--against", ARQ, "--json")
    assert (ran.code, ran.json["criteria"][0]["covered"]) == (0, 1)
    assert "needs a `cover` line" in cli("gen", ARQ, "-c", "purposes").err


def test_a_purpose_that_needs_a_hasty_timer_gets_a_race():
    specification = fcce.load(ARQ, properties=PROPERTIES)
    suite = fcce.generate(specification, "purposes")
    assert [each.id for each in suite] == ["race1"]
    assert fcce.score(specification, suite, "purposes").criteria[0].covered == 1


def test_purposes_one_by_one_are_met_as_they_are_together(monkeypatch):
    specification = fcce.load(SPECS / "inres.stl", properties=SPECS / "inres.properties")
    monkeypatch.setattr("fcce_generators.criteria.purposes._JOINT_BUDGET", Budget(1, 1))
    assert (
        fcce.score(specification, fcce.generate(specification, "purposes"), "purposes").criteria[0].covered
        == 2
    )


def test_the_specification_itself_has_a_state():
    text = (
        "specification top systemactivity; state a, b; initialize to a begin end; trans to b begin end; end."
    )
    assert only(from_text(text), "top = a until top = b").verdict == "holds"
