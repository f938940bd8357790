byte cells[N]; short first, used;
active proctype p() {
end: do
 :: d_step { used < N; cells[(first + used) % N] = ((first + used) % N + 1) % 7 + 1; used++ }
 :: d_step { used > 0; cells[first] = 0; first = (first + 1) % N; used-- }
 od }
