"""Running a function on many items, in other processes or on a cluster."""
