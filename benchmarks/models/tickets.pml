/* Every ticket is issued. Only two are handed back: that ticket, or the next. */
int out = 1, t;
active proctype office() {
end: do
 :: atomic { select(out : 1 .. N) };
    do
    :: atomic { t = out % N + 1; t != out -> t = 0 }
    :: atomic { out = 1; break }
    od
 od }
