program recursion(output);
var moves: integer;
function ackermann(m, n: integer): integer;
begin
  if m = 0 then ackermann := n + 1
  else if n = 0 then ackermann := ackermann(m - 1, 1)
  else ackermann := ackermann(m - 1, ackermann(m, n - 1))
end;
function male(n: integer): integer; forward;
function female(n: integer): integer;
begin if n = 0 then female := 1 else female := n - male(female(n - 1)) end;
function male;
begin if n = 0 then male := 0 else male := n - female(male(n - 1)) end;
function sum(n: integer): integer;
begin sum := 0; if n > 0 then sum := n + sum(n - 1) end;
procedure hanoi(n: integer; a, b, c: char);
begin
  if n > 0 then begin hanoi(n - 1, a, c, b); write(a:2, b); moves := moves + 1; hanoi(n - 1, c, b, a) end
end;
begin
  writeln(ackermann(2, 3):3, female(12):3, male(12):3, sum(900):8);
  moves := 0; hanoi(3, 'a', 'b', 'c'); writeln(moves:3)
end.
