program closures(output);
function square(n: integer): integer; begin square := n * n end;
function total(function f(n: integer): integer; last: integer): integer;
begin if last = 0 then total := 0 else total := f(last) + total(f, last - 1) end;
function scaled(factor: integer): integer;
  function times(n: integer): integer; begin times := n * factor end;
begin scaled := total(times, 4) end;
procedure apply(procedure p(var n: integer); start: integer);
begin p(start); p(start); writeln(start:4) end;
procedure triple(var n: integer); begin n := 3 * n end;
{ A routine that is passed on keeps the activation that passed it. }
procedure descend(depth: integer; procedure report);
  procedure mine; begin write(depth:2); report end;
begin if depth < 4 then descend(depth + 1, mine) else report end;
procedure finish; begin writeln end;
begin
  writeln(total(square, 4):4, scaled(5):4);
  apply(triple, 2);
  descend(1, finish)
end.
