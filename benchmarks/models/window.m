-- The twin of window.stl. A rule that would overfill a queue is disabled.
const M: $M; W: $W; B: $B;
type
  number: 0..M - 1;
  queue: record length: 0..B; items: array [0..B - 1] of number; end;
var
  base, next, expected: number;
  sent, arrived, replied, returned: queue;

function ahead(a, b: number): number; begin return (a + M - b) % M; end;

procedure push(var q: queue; n: number);
begin q.items[q.length] := n; q.length := q.length + 1; end;

procedure pop(var q: queue);
begin
  for i: 0..B - 2 do q.items[i] := q.items[i + 1]; end;
  q.items[B - 1] := 0;
  q.length := q.length - 1;
end;

startstate begin
  base := 0; next := 0; expected := 0;
  clear sent; clear arrived; clear replied; clear returned;
end;

rule "send" ahead(next, base) < W & sent.length < B ==>
begin push(sent, next); next := (next + 1) % M; end;

rule "go back" next != base ==> begin next := base; end;

rule "acknowledged" returned.length > 0 ==>
begin
  if ahead(returned.items[0], base) > 0 & ahead(returned.items[0], base) <= ahead(next, base) then
    base := returned.items[0];
  end;
  pop(returned);
end;

rule "receive" arrived.length > 0 & replied.length < B ==>
begin
  if arrived.items[0] = expected then expected := (expected + 1) % M; end;
  pop(arrived);
  push(replied, expected);
end;

rule "pass forth" sent.length > 0 & arrived.length < B ==> begin push(arrived, sent.items[0]); pop(sent); end;
rule "lose forth" sent.length > 0 ==> begin pop(sent); end;
rule "pass back" replied.length > 0 & returned.length < B ==>
begin push(returned, replied.items[0]); pop(replied); end;
rule "lose back" replied.length > 0 ==> begin pop(replied); end;
