"""What people look at: trees, graphs, architectures, state machines and message sequence charts."""

MOST_NODES = 200
"""About how many a tree has, unless it is asked for more."""
