/* SPIN's processes end only in the reverse order of their creation, so each desk is a standing one. */
active [N] proctype desk() { bit taken, finished;
end: do
 :: d_step { !taken; taken = 1 }
 :: d_step { taken && !finished; finished = 1 }
 :: d_step { taken && finished; taken = 0; finished = 0 }
 od }
