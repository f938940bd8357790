"""Tours, covers and paths over a graph of plain arrays."""
