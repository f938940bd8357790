"""From a trace to the paths that fit it, and to what all of those meet."""
