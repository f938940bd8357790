"""Mutants of a specification, and telling two specifications apart by what is observed of them."""
