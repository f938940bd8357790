"""Which cells are undefined in the first configuration, where `code` is all that runs."""

import pytest

from estelle.runtime.instances import Kind
from estelle.support.settings import Settings
from tests.random_specs import RandomSpec
from tests.space.comparisons import check_reductions

TEMPLATE = """specification test systemactivity; default individual queue;
type bit = 0..1;
channel link(a, b); by a: data(w: 0..20);
module node activity; ip q: link(b); export e: bit; end;
body node_body for node;
  var x, y: bit; row: array [bit] of bit; ptr: ^bit;
    alt: record case tag: boolean of true: (yes: bit); false: (no: bit) end;
  state first, second;
  procedure put(var target: bit; source: bit); begin target := source end;
  procedure maybe; label 9; begin if e = 0 then goto 9; x := 0; 9: end;
  procedure down(n: bit; var target: bit); begin if n = 0 then e := target else down(0, y) end;
  procedure run(procedure action); begin action end;
  procedure look; begin e := y end;
  function touch: boolean; begin x := 1; touch := true end;
  function count: boolean; begin for x := 1 to 0 do; count := true end;
  procedure relay(again: boolean; var v: bit; procedure action);
    procedure show; begin e := v end;
    begin if again then relay(false, y, show) else begin v := 0; action end end;
  initialize to first begin
    e := 0; x := 1; y := 1; row[0] := 0; row[1] := 0; new(ptr); ptr^ := 0; alt.tag := true; alt.yes := 0
  end;
  trans {code};
end;
modvar m: node;
initialize begin init m with node_body end;
end."""

LIVE = {
    "begin end": "",
    "begin x := 0; e := x end": "",
    "begin e := x; x := 0 end": "x",
    "begin y := x end": "x",
    "begin if e = 0 then x := 0; e := x end": "x",
    "begin if e = 0 then x := 0 else x := 1; e := x end": "",
    "begin case e of 0: x := 0; 1: x := 1 end; e := x end": "",
    "begin while e = 1 do begin x := 0; e := 0 end; e := x end": "x",
    "begin repeat x := 0 until x = 0 end": "",
    "begin for x := 0 to y do e := x end": "y",
    "begin row[0] := 1; e := row[e] end": "row[1]",
    "begin row[e] := 1; e := row[0] end": "row[0]",
    "begin put(x, y); e := x end": "y",
    "begin put(row[e], 0); e := row[1] end": "row[1]",
    "begin maybe; e := x end": "x",
    "begin down(1, x) end": "x y",
    "begin run(look) end": "y",
    "begin writeln(x) end": "x",
    "begin ptr^ := 1 end": "ptr heap ^1",
    "begin new(ptr); ptr^ := 1 end": "",
    "begin e := alt.yes end": "alt.yes",
    "begin with alt do yes := 1 end": "alt.tag alt.yes",
    "begin writeln(touch); x := 0 end": "",
    "provided count begin end": "x",
    "begin relay(true, x, look) end": "x y",
    "provided touch begin end": "x",
    "when q.data begin x := 0; if w = x + 7 then e := 1 end": "",
    "from first to second begin x := 0 end; from second to first begin e := x * y end": "y",
}


@pytest.mark.parametrize("code", LIVE)
def test_live_cells(code):
    spec = RandomSpec(TEMPLATE.format(code=code), Settings())
    baseline = spec.search(reductions=("dead-values",)).space.layout.baseline
    defined = {
        place.name for place in baseline if place.owner.parent and place.kind in (Kind.CELL, Kind.HEAP)
    }
    assert defined == {"e", *LIVE[code].split()}
    assert check_reductions(spec)
