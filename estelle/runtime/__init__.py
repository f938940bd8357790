"""What Estelle means: machines become Python functions that fire one transition."""
