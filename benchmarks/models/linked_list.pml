/* Promela has no heap, so the list is a channel. */
chan items = [N] of {bit};
active proctype p() {
end: do
 :: d_step { nfull(items); items!0 }
 :: d_step { nfull(items); items!1 }
 :: d_step { nempty(items); items?_ }
 od }
