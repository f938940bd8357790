program withs(output);
type
  point = record x, y: integer end;
  link = ^cell;
  cell = record x: integer; at: point; next: link end;
var x, i: integer; c: cell; ps: array [1..2] of point; p, first: link;
begin
  x := 1;
  with c do begin x := 2; with at do begin x := 3; y := 4 end end;
  with c, at do x := x + y;
  with c.at, c do x := x + y;
  writeln(x:3, c.x:3, c.at.x:3);
  ps[1] := c.at; ps[2] := c.at; i := 1;
  with ps[i] do begin i := 2; x := 0; ps[1].y := 9; writeln(y:3) end;
  writeln(ps[1].x:3, ps[2].x:3);
  new(p); first := p;
  with p^ do begin new(next); p := next; p^.x := 5; x := 6 end;
  writeln(first^.x:3, p^.x:3)
end.
