"""Tours, covers and paths of a directed graph. Nothing here knows of Estelle."""
