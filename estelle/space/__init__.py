"""The state space: a compiled search over memoised firings."""
