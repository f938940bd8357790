program formats(output);
var x: real; w: integer; s: packed array [1..5] of char;
begin
  writeln(42:1, 42:2, 42:5, -42:2, -42:5, 0:3);
  writeln('x':1, 'x':4, 'y', 'plain');
  s := 'hello';
  for w := 1 to 7 do writeln('[', s:w, ']');
  writeln(true:4, true:7, false:5, false:7, true:1, false:2);
  x := 3.14159;
  for w := 1 to 4 do writeln(x:1:w, -x:10:w);
  writeln(9.996:6:2, 0.004:6:2, 123456.789:4:1);
  write('no break'); write(' yet'); writeln; writeln;
  writeln('end')
end.
