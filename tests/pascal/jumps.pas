program jumps(output);
function root(n: integer): integer;
  label 1;
  var i, j: integer;
begin
  for i := 0 to n do
    for j := 0 to i do
      if i * j >= n then begin root := 10 * i + j; goto 1 end;
  root := -1;
1: end;
procedure search(limit: integer);
  label 9;
  procedure dive(depth: integer);
  begin
    write(depth:2);
    if depth = limit then goto 9;
    if depth < 3 then dive(depth + 1);
    write('<')
  end;
begin dive(1); write(' not found');
9: end;
{ The jump ends the activation that the routine belongs to, and not the latest one. }
procedure nest(depth: integer; procedure escape);
  label 5;
  procedure leave; begin goto 5 end;
begin
  write(depth:2);
  if depth = 2 then nest(3, leave) else if depth < 4 then nest(depth + 1, escape) else escape;
  write(' after', depth:2);
5: end;
procedure stay; begin end;
begin
  writeln(root(10):3);
  search(2); writeln; search(5); writeln;
  nest(1, stay); writeln
end.
