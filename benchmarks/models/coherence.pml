/* Sets of clients are bit masks. */
#define I _pid
#define BIT (1<<I)
byte holds[N], asks[N], told[N], acknowledges, sharers, to_invalidate, serving, asker;
bit is_exclusive;
active [N] proctype client(){ end: do
 :: d_step{ asks[I]==0 && holds[I]==0; asks[I]=1 }
 :: d_step{ asks[I]==0 && holds[I]!=2; asks[I]=2 }
 :: d_step{ serving==0 && asks[I]!=0; serving=asks[I]; asker=I+1; asks[I]=0; to_invalidate=sharers }
 :: d_step{ told[I]==0 && (to_invalidate&BIT) && (serving==2 || serving==1 && is_exclusive);
            told[I]=1; to_invalidate=to_invalidate&~BIT }
 :: d_step{ told[I]==1 && !(acknowledges&BIT); told[I]=0; acknowledges=acknowledges|BIT; holds[I]=0 }
 :: d_step{ (acknowledges&BIT) && serving!=0; acknowledges=acknowledges&~BIT; sharers=sharers&~BIT; is_exclusive=0 }
 :: d_step{ asker==I+1 && told[I]==0 && !is_exclusive && (serving==1 || sharers==0);
            is_exclusive=(serving==2); told[I]=serving+1; sharers=sharers|BIT; serving=0; asker=0 }
 :: d_step{ told[I]>=2; holds[I]=told[I]-1; told[I]=0 }
 od }
