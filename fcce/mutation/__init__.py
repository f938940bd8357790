"""Running mutants against sequences, in workers, and making sequences that kill the survivors."""
