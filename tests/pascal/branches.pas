program branches(output);
const two = 2;
type suit = (clubs, hearts, spades);
var i: integer; s: suit; c: char;
begin
  for i := -1 to 4 do
    case i of
      -1, 4: write('edge':5);
      0: ;
      two: begin write('t':2); write('wo') end;
      1, 3: case i > 2 of true: write('high':5); false: write('low':5) end;
    end;
  writeln;
  for s := clubs to spades do case s of hearts: write('r'); clubs, spades: write('b') end;
  for c := 'a' to 'c' do case succ(c) of 'b', 'd': write(1:2); 'c': write(2:2) end;
  writeln;
  for i := 0 to 3 do if i > 0 then if odd(i) then write('o') else write('e');
  for i := 0 to 1 do if i = 0 then else write('!');
  writeln
end.
