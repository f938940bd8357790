program arrays(output);
type
  colour = (red, green, blue);
  row = array [-1..1] of integer;
  grid = array [colour] of row;
var g, h: grid; c: colour; i: integer; marks: array ['a'..'c', boolean] of integer; l: char;
procedure show(g: grid);
  var c: colour; i: integer;
begin
  for c := red to blue do for i := -1 to 1 do write(g[c, i]:4);
  writeln
end;
begin
  for c := red to blue do for i := -1 to 1 do g[c][i] := 10 * ord(c) + i;
  h := g; h[red] := h[blue]; h[blue, 0] := 99;
  show(g); show(h);
  g[green, g[red, 1]] := g[blue, g[red, -1]];
  show(g);
  for l := 'a' to 'c' do begin marks[l, false] := ord(l); marks[l][true] := -ord(l) end;
  for l := 'c' downto 'a' do write(marks[l, l = 'b']:4);
  writeln
end.
