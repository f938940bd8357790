"""Definitions and uses through each of Pascal's and Estelle's ways to name a variable."""

import pytest

import fcce
from tests.criteria.helpers import assert_claims_hold, feasible, follow_in_parts, machine, statuses
from tests.support import from_text


@pytest.fixture(autouse=True, params=["jointly", "in parts"])
def _monitors(request, monkeypatch):
    if request.param == "in parts":
        follow_in_parts(monkeypatch)


def test_var_parameters_and_with():
    specification = machine("""var r: record a, b: bit end; n: bit; state s0, s1;
        procedure clear(var it: bit); begin it := 0 end;
        initialize to s0 begin r.a := 1; r.b := 1; n := 1 end;
        trans from s0 to s1 name one: begin with r do clear(a) end;
        trans from s1 name two: begin with r do output u.got(a + b) end;""")
    assert statuses(specification, "all-uses") == {
        "r@clear.it-0:two.output-u-got-a-b": "feasible",
        "r@initialize.r-b-1:two.output-u-got-a-b": "feasible",
    }


def test_an_index_is_decided_on_the_run():
    specification = machine("""var a: array [bit] of bit; state s0, s1;
        function one: bit; begin one := 1 end;
        initialize to s0 begin a[0] := 0; a[1] := 0 end;
        trans from s0 to s1 name t: begin a[one] := 1; output u.got(a[1]) end;""")
    assert statuses(specification, "all-uses") == {
        "a@initialize.a-1-0:t.output-u-got-a-1": "infeasible",
        "a@t.a-one-1:t.output-u-got-a-1": "feasible",
    }


def test_heap_variables_keep_their_definitions_when_they_are_renumbered():
    specification = machine("""type link = ^bit; var p, q: link; state s0, s1, s2;
        initialize to s0 begin new(p); new(q); p^ := 0; q^ := 1 end;
        trans from s0 to s1 var t: link; name swap: begin t := p; p := q; q := t end;
        trans from s1 to s2 name show: begin output u.got(p^) end;""")
    heap = {name: status for name, status in statuses(specification, "all-uses").items() if name[0] == "^"}
    assert heap == {
        "^bit@initialize.p-0:show.output-u-got-p": "infeasible",
        "^bit@initialize.q-1:show.output-u-got-p": "feasible",
    }


def test_loops_jumps_and_recursion():
    specification = machine("""var n, i: 0..9;
        procedure down(k: bit); label 9;
        begin n := 1; if k = 0 then goto 9; down(0); output u.got(n); n := 2; 9: end;
        trans name t: begin down(1); for i := 1 to 2 do output u.got(i + n) end;""")
    assert statuses(specification, "all-uses") == {
        "n@down.n-1:down.output-u-got-n": "feasible",
        "n@down.n-2:down.output-u-got-n": "infeasible",
        "n@down.n-1:t.output-u-got-i-n": "infeasible",
        "n@down.n-2:t.output-u-got-i-n": "feasible",
        "i@t.for-i-1-to-2:t.output-u-got-i-n": "feasible",
    }


def test_exported_variables():
    specification = from_text("""specification s systemactivity;
        module h activity; export x: 0..2; end;
        body child for h; initialize begin x := 0 end; trans provided x = 1 name up: begin x := 2 end; end;
        modvar c: h; initialize begin init c with child end;
        trans provided c.x = 0 name poke: begin c.x := 1 end; end.""")
    assert feasible(specification, "all-action-condition") == {
        "s:x@child.initialize.x-0:poke:true",
        "s:x@poke.c-x-1:poke:false",
        "s:x@child.up.x-2:poke:false",
        "child:x@initialize.x-0:up:false",
        "child:x@s.poke.c-x-1:up:true",
        "child:x@up.x-2:up:false",
    }


@pytest.mark.parametrize(
    ("granularity", "expected"),
    [("variable", "0-a 0-b 1-a 1-b"), ("field", "0-a 1-a"), ("element", "0-a 0-b"), ("cell", "0-a")],
)
def test_granularity(granularity, expected):
    specification = machine("""var t: array [bit] of record a, b: bit end;
        initialize begin t[0].a := 0; t[0].b := 0; t[1].a := 0; t[1].b := 0 end;
        trans name show: begin output u.got(t[0].a) end;""")
    assert feasible(specification, "all-action-action", granularity=granularity) == {
        f"t@initialize.t-{cell}-0:show.output-u-got-t-0-a" for cell in expected.split()
    }


def test_each_outcome_of_initialisation_counts_though_they_give_one_configuration():
    specification = machine("""var n: bit;
        initialize provided true begin n := 0 end; provided 1 = 1 begin n := 1 - 1 end;
        trans name show: begin output u.got(n) end;""")
    suite = fcce.generate(specification, ["all-uses", "all-statements"])
    assert sorted((each.start, each.outcome) for each in suite) == [(0, 0), (0, 1)]
    assert [each.coverage for each in suite.header.criteria] == [100, 100]
    assert_claims_hold(specification, suite)


def test_passing_through_another_start_does_not_run_its_initialisation():
    specification = machine("""var n: bit;
        initialize provided true begin n := 0 end; provided 1 = 1 begin n := 1 end;
        trans name flip: begin n := 1 - n end;""")
    suite = fcce.generate(specification, "all-statements")
    assert sorted(each.start for each in suite) == [0, 1]
    assert_claims_hold(specification, suite)


_CHANNEL = "default individual queue; type bit = 0..1; channel c(a, b); by a: m(v: bit);"


def test_a_definition_flows_through_locals_and_parameters_into_that_very_message():
    specification = from_text(f"""specification s; {_CHANNEL}
        module h systemactivity; ip p: c(a); end; module k systemactivity; ip p: c(b); end;
        body tx for h; var n: bit; state s0, s1;
          procedure send(x: bit); begin output p.m(x) end;
          initialize to s0 begin n := 0 end;
          trans from s0 to s1 var old: bit; name t: begin old := n; n := 1; send(old); send(n) end; end;
        body rx for k; var got: bit; state s0, s1; initialize to s0 begin end;
          trans when p.m from s0 to s1 name first: begin got := v end;
          from s1 name second: begin got := v end; end;
        modvar x: h; y: k; initialize begin init x with tx; init y with rx; connect x.p to y.p end; end.""")
    assert feasible(specification, "all-message-action") == {
        "rx:n@initialize.n-0:tx.send.output-p-m-x:v:first.got-v",
        "rx:n@t.n-1:tx.send.output-p-m-x:v:second.got-v",
    }


def test_a_message_keeps_its_origin_when_attach_moves_it():
    specification = from_text(f"""specification s; {_CHANNEL}
        module h systemactivity; ip p: c(a); end; module k systemactivity; ip p: c(b); end;
        body tx for h; state s0, s1; initialize to s0 begin end;
          trans from s0 to s1 name t: begin output p.m(0); output p.m(1) end; end;
        body rx for k; module j activity; ip p: c(b); end;
          body heir for j; trans when p.m name late: begin end; end;
          modvar z: j; state s0, s1; initialize to s0 begin end;
          trans from s0 to s1 when p.m name early: begin init z with heir; attach p to z.p end; end;
        modvar x: h; y: k; initialize begin init x with tx; init y with rx; connect x.p to y.p end; end.""")
    assert feasible(specification, "all-action-event") == {
        "rx:tx.t.output-p-m-0:early",
        "heir:tx.t.output-p-m-1:late",
    }


def test_simultaneous_outputs_are_queued_in_the_order_that_they_ran():
    specification = from_text(f"""specification s systemprocess; {_CHANNEL.replace("individual", "common")}
        module h process(n: bit); ip p: c(a); end; module k process; ip p: array [bit] of c(b); end;
        body tx for h; state s0, s1; initialize to s0 begin end;
          trans from s0 to s1 name t: begin if n = 0 then output p.m(0) else output p.m(1) end; end;
        body rx for k; trans when p[0].m name zero: begin end; when p[1].m name one: begin end; end;
        modvar x: array [bit] of h; y: k;
        initialize begin init y with rx;
          all i: bit do begin init x[i] with tx(i); connect x[i].p to y.p[i] end end;
        end.""")
    assert feasible(specification, "all-action-event") == {
        "rx:tx.t.output-p-m-0:zero",
        "rx:tx.t.output-p-m-1:one",
    }


def test_cells_that_are_written_together_are_followed_together():
    specification = machine("""var a, b: array [1..300] of bit; initialize begin a := b end;
        trans name copy: begin b := a end; trans name touch: begin a[7] := 1 end;""")
    (subject,) = fcce.requirements(specification, "all-uses").model.subjects
    assert sorted(len(part.cells) for part in subject.requirements.parts()) == [1, 299]


def test_clearing_dead_pointers_proves_nothing_of_the_heap():
    specification = machine("var p: ^bit; initialize begin new(p); p^ := 0 end; trans name t: begin end;")
    reduced = specification.with_settings(reductions=("dead-values",))
    found = [
        statuses(each, "all-potential-uses")["^bit@initialize.p-0:t"] for each in (specification, reduced)
    ]
    assert found == ["feasible", "unknown"]
