program reals(output);
const half = 0.5; big = 1.5e3; small = -25E-3;
var x: real; i: integer;
function mean(a, b: real): real;
begin mean := (a + b) / 2 end;
begin
  x := 3;
  writeln(x:6:2, 7 / 2:6:2, half * big:8:1, small:8:4, mean(1, 2):5:1, abs(small):7:3, sqr(x):5:1);
  for i := -7 to 7 do begin x := i / 2; write(round(x):3, trunc(x):3) end;
  writeln;
  x := 2;
  writeln(sqrt(x):10:6, sin(x):10:6, cos(x):10:6, arctan(x):10:6, exp(x):10:6, ln(x):10:6);
  writeln(ord(x = 2):2, ord(1 < x):2, ord(x >= 2.5):2, -x + 1:5:1)
end.
