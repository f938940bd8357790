program integers(output);
const seven = 7; minus = -seven;
var i, j: integer;
begin
  for i := -7 to 7 do write(i div 3:3);
  writeln;
  for i := -7 to 7 do write(i div (-3):3);
  writeln;
  for i := -7 to 7 do write(i mod 3:3);
  writeln;
  i := seven; j := minus;
  writeln(-i mod 3:3, j mod 3:3, 2 + 3 * i:4, 20 - i - 3:4, 100 div i * 2:4, +i:3);
  writeln(abs(j):3, sqr(j):3, succ(j):3, pred(j):3, ord(j):3, ord(odd(j)):2, ord(odd(j + 1)):2);
  i := maxint;
  writeln(i:1, -i:12, i div 2:12, i mod 1000:4, sqr(46340):12)
end.
