int count;
active proctype p() {
end: do
 :: d_step { count = (count + 1) % N }
 od }
