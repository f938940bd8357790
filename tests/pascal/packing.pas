program packing(output);
var
  loose: array [0..7] of char;
  tight: packed array [1..4] of char;
  flags: packed record low: 0..3; high: boolean; bits: packed set of 0..7 end;
  i: integer;
begin
  for i := 0 to 7 do loose[i] := chr(ord('a') + i);
  pack(loose, 0, tight); writeln(tight);
  pack(loose, 4, tight); writeln(tight);
  tight := 'WXYZ'; unpack(tight, loose, 1);
  for i := 0 to 7 do write(loose[i]);
  writeln;
  flags.low := 3; flags.high := true; flags.bits := [1, 7];
  writeln(flags.low:2, ord(flags.high):2, ord(7 in flags.bits):2)
end.
