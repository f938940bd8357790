#define OWN (N-_pid)
#define BEFORE link[_pid]
#define AFTER link[(_pid+1)%N]
chan link[N] = [N] of {byte};
byte phase[N];
active [N] proctype station(){ byte r; end: do
 :: d_step{ phase[_pid]==0; phase[_pid]=1; AFTER!OWN }
 :: d_step{ nempty(BEFORE); BEFORE?r; if
    :: r>OWN -> phase[_pid]=2; AFTER!r
    :: r==OWN -> phase[_pid]=3
    :: r<OWN && phase[_pid]==0 -> phase[_pid]=1; AFTER!OWN
    :: else
    fi; r=0 }
 od }
