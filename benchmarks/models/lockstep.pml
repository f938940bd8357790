byte angle[N];
active proctype p() { short i;
end: do
 :: d_step { for (i : 0 .. N - 1) { angle[i] = (angle[i] + 1) % (i % 15 + 2) }; i = 0 }
 od }
