"""`mutate`: how many small faults some sequences would find, and sequences that find the rest."""
