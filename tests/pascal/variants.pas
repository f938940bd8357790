program variants(output);
type
  kind = (dot, circle, square, box);
  figure = record
    id: integer;
    case form: kind of
      dot: ();
      circle, square: (size: integer);
      box: (width: integer; case solid: boolean of true: (depth: integer); false: (mark: char))
  end;
  untagged = record case boolean of true: (n: integer); false: (c: char) end;
var f, g: figure; u: untagged; p: ^figure;
procedure show(f: figure);
begin
  write(f.id:2, ord(f.form):2);
  case f.form of
    dot: ;
    circle, square: write(f.size:3);
    box: if f.solid then write(f.width * f.depth:3) else write(f.width:3, f.mark:2)
  end;
  writeln
end;
begin
  f.id := 1; f.form := dot; show(f);
  f.form := circle; f.size := 5; show(f);
  f.form := circle; g := f;
  f.form := box; f.width := 3; f.solid := true; f.depth := 4; show(f);
  f.solid := false; f.mark := 'm'; show(f); show(g);
  u.n := 7; write(u.n:2); u.c := 'z'; writeln(u.c:2);
  new(p, square); p^.id := 2; p^.form := square; p^.size := 8; writeln(p^.size:2); dispose(p, square)
end.
