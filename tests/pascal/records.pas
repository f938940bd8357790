program records(output);
type
  point = record x, y: integer end;
  shape = record corners: array [1..2] of point; tag: char end;
var a, b: shape; p: point;
procedure show(s: shape);
begin writeln(s.tag, s.corners[1].x:3, s.corners[1].y:3, s.corners[2].x:3, s.corners[2].y:3) end;
begin
  p.x := 1; p.y := 2;
  a.tag := 'a'; a.corners[1] := p; p.x := 3; a.corners[2] := p; p.y := 4;
  b := a; b.tag := 'b'; b.corners[1].y := 9; b.corners[2] := b.corners[1]; b.corners[1].x := 7;
  show(a); show(b);
  a := a; show(a)
end.
