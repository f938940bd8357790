program texts(output);
const greeting = 'it''s!'; initial = 'q';
type word5 = packed array [1..5] of char;
var a, b: word5; list: array [1..4] of word5; i, j: integer;
procedure reverse(from_word: word5; var into: word5);
  var i: integer;
begin for i := 1 to 5 do into[i] := from_word[6 - i] end;
begin
  a := greeting; b := a; b[1] := initial;
  writeln(a, b:6, a[3]:2, '{ no comment }', '(* nor this *)');
  reverse(a, a); writeln(a);
  a := 'apple';
  writeln(ord(a = 'apple'):2, ord(a < 'apply'):2, ord(a > 'Zebra'):2, ord(a <> b):2, ord('aaaaa' >= a):2);
  list[1] := 'pear '; list[2] := 'fig  '; list[3] := 'peach'; list[4] := a;
  for i := 1 to 3 do
    for j := i + 1 to 4 do
      if list[j] < list[i] then begin b := list[i]; list[i] := list[j]; list[j] := b end;
  for i := 1 to 4 do write(list[i]:6);
  writeln('.')
end.
