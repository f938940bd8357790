/* fischer.stl with whole-number clocks. A clock stops where more time would make no difference. */
#define IDLE 0
#define ASKING 1
#define WAITING 2
#define CRITICAL 3
byte lock, inside, at[N], due, k;
short clock[N];

active [N] proctype site() {
  do
  :: d_step { at[_pid] == IDLE && lock == 0 -> at[_pid] = ASKING }
  :: d_step {
       at[_pid] == ASKING ->
       due = due - (clock[_pid] == Write); lock = _pid + 1; at[_pid] = WAITING; clock[_pid] = 0
     }
  :: d_step {
       at[_pid] == WAITING && clock[_pid] == Wait ->
       clock[_pid] = 0;
       if
       :: lock == _pid + 1 -> at[_pid] = CRITICAL; inside++; assert(inside == 1)
       :: else -> at[_pid] = IDLE
       fi
     }
  :: d_step { at[_pid] == CRITICAL -> at[_pid] = IDLE; inside--; lock = 0 }
  od
}

active proctype tick() {
  do
  :: d_step {
       due == 0 ->
       for (k : 0 .. N - 1) {
         if
         :: at[k] == ASKING -> clock[k]++; due = due + (clock[k] == Write)
         :: at[k] == WAITING && clock[k] < Wait -> clock[k]++
         :: else
         fi
       };
       k = 0
     }
  od
}
