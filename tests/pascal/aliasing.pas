program aliasing(output);
type row = array [1..3] of integer; pair = record a, b: integer end;
var g, i: integer; r: row; p: pair; q, old: ^integer;
procedure both(var x, y: integer); begin x := x + 1; y := y * 10; x := x + y end;
procedure global(var x: integer; y: integer); begin g := 5; x := x + y; y := 0 end;
procedure fixed(var x: integer); begin i := 3; x := 77 end;
procedure whole(var x: integer; var s: row; t: row); begin s := t; s[1] := 8; x := x + t[1] end;
procedure replace(var x: integer); var fresh: pair; begin fresh.a := 1; fresh.b := 2; p := fresh; x := x + 40 end;
procedure moved(var x: integer); begin new(q); q^ := 1; x := 2 end;
begin
  g := 1; both(g, g); writeln(g:4);
  g := 1; global(g, g); writeln(g:4);
  for i := 1 to 3 do r[i] := i;
  i := 2; fixed(r[i]); writeln(r[1]:4, r[2]:4, r[3]:4);
  whole(r[1], r, r); writeln(r[1]:4);
  p.b := 0; replace(p.b); writeln(p.a:4, p.b:4);
  new(q); old := q; moved(q^); writeln(q^:4, old^:4)
end.
