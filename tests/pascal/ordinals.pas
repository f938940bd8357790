program ordinals(output);
type colour = (red, green, blue, black); bright = red..blue; letter = 'a'..'z';
var c: colour; b: bright; l: letter; p, q: boolean;
begin
  for c := red to black do write(ord(c):2, ord(c < blue):2, ord(c >= green):2);
  writeln;
  b := succ(red); c := succ(succ(b)); l := 'm';
  writeln(ord(b):2, ord(c):2, ord(pred(c)):2, succ(l):2, pred(l):2, chr(ord(l) - 32):2, ord('0'):3);
  for p := false to true do
    for q := false to true do
      writeln(ord(p and q):2, ord(p or q):2, ord(not p and q):2, ord(p <= q):2, ord(p <> q):2,
              ord(p or q and not p):2);
  writeln(ord(succ(false)):2, ord(pred(true)):2, ord('a' < 'b'):2, '''':2)
end.
