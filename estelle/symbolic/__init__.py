"""Running code on numbers that record what is done to them, and solving for its other paths."""
