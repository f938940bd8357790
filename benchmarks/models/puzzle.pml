#define SLIDE(to) tile[gap]=tile[to]; gap=to; tile[gap]=0
/* The first state is the arranged one, so the tiles are listed for N = 5. */
byte tile[2*N] = {0,1,2,3,4,5,6,7,8,9};
byte gap;
active proctype puzzle(){ end: do
 :: d_step{ SLIDE((gap+N)%(2*N)) }
 :: d_step{ gap%N>0; SLIDE(gap-1) }
 :: d_step{ gap%N<N-1; SLIDE(gap+1) }
 od }
