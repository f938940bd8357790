program sets(output);
type numbers = set of 0..99; day = (mon, tue, wed, thu, fri);
var a, b: numbers; i, j: integer; days: set of day; d: day; vowels: set of char; c: char;
procedure show(s: numbers);
  var i: integer;
begin write('['); for i := 0 to 99 do if i in s then write(i:3); writeln(']') end;
begin
  i := 3; j := 6;
  a := [0, i..j, 99]; b := [5..8, 64, 2 * i];
  show(a + b); show(a * b); show(a - b); show([j..i]); show(a + b * [8] - [0]);
  writeln(ord(a = a + []):2, ord(a <> b):2, ord([4, 5] <= a):2, ord(a >= b):2, ord(a <= b):2, ord([] <= b):2);
  i := 200; writeln(ord(i in a):2);
  days := [mon..fri] - [wed];
  for d := mon to fri do write(ord(d in days):2);
  vowels := ['a', 'e', 'i', 'o', 'u'];
  for c := 'a' to 'z' do if c in vowels + ['x'..'z'] then write(c:2);
  writeln
end.
