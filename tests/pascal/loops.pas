program loops(output);
var i, j, n: integer; b: boolean; small: 1..3;
begin
  n := 3;
  for i := 1 to n do begin n := n + 1; write(i:2) end;
  writeln(n:3);
  for i := 2 to 1 do write('never');
  for i := 1 downto 2 do write('never');
  for i := 5 to 5 do write(i:2);
  for small := 3 downto 1 do write(small:2);
  for b := true downto false do write(ord(b):2);
  writeln;
  n := 0;
  for small := 1 to n do write('never');
  for i := maxint - 1 to maxint do write(i:11);
  writeln;
  i := 2;
  for j := i to 2 * i do begin i := 0; write(j:2) end;
  for i := 1 to 3 do for j := i downto 1 do write(j:2);
  writeln;
  repeat n := n + 1 until true;
  while n > 1 do write('never');
  n := 27; i := 0;
  repeat if odd(n) then n := 3 * n + 1 else n := n div 2; i := i + 1; until n = 1;
  writeln(i:4)
end.
