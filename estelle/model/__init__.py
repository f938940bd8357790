"""A checked specification: its types, its code and its state machines."""
