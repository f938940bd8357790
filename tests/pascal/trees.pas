program trees(output);
type tree = ^node; node = record key: integer; left, right: tree end;
var root: tree; i: integer;
procedure add(var t: tree; k: integer);
begin
  if t = nil then begin new(t); with t^ do begin key := k; left := nil; right := nil end end
  else if k < t^.key then add(t^.left, k)
  else if k > t^.key then add(t^.right, k)
end;
function least(t: tree): tree;
begin if t^.left = nil then least := t else least := least(t^.left) end;
procedure walk(t: tree; depth: integer);
begin
  if t <> nil then begin walk(t^.left, depth + 1); write(t^.key:3, '/', depth:1); walk(t^.right, depth + 1) end
end;
procedure fell(var t: tree);
begin if t <> nil then begin fell(t^.left); fell(t^.right); dispose(t); t := nil end end;
begin
  root := nil;
  for i := 1 to 14 do add(root, i * 7 mod 11);
  walk(root, 0); writeln;
  fell(root^.left); walk(least(root), 0); writeln
end.
