program lists(output);
type link = ^cell; cell = record item: integer; next: link end;
var head, p, q: link; i: integer; handle: ^link;
procedure show(p: link);
begin while p <> nil do begin write(p^.item:3); p := p^.next end; writeln end;
begin
  head := nil;
  for i := 1 to 5 do begin new(p); p^.item := i; p^.next := head; head := p end;
  show(head);
  q := nil;
  while head <> nil do begin p := head; head := p^.next; p^.next := q; q := p end;
  head := q; show(head);
  p := head^.next; head^.next := p^.next; dispose(p); show(head);
  new(p); p^ := head^; p^.item := 0; show(p); show(head);
  writeln(ord(p = head):2, ord(p^.next = head^.next):2);
  new(handle); handle^ := head; handle^^.next^.item := 33; show(p)
end.
