program scopes(output);
const k = 1;
var x: integer;
procedure show; begin write(x:4) end;
procedure outer(x: integer);
  const k = 2;
  var total: integer;
  procedure middle(n: integer);
    procedure inner; begin total := total + n * k; x := x + 1 end;
  begin if n > 0 then begin middle(n - 1); inner end end;
begin total := 0; middle(3); show; writeln(x:4, total:4) end;
function abs(n: integer): integer;
  procedure decide; begin abs := n + 1000 end;
begin abs := 0; decide end;
begin
  X := K; Outer(10); SHOW; writeln(abs(-1):5)
end.
