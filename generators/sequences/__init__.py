"""Tours, covers and paths of a directed graph. Nothing here knows of Estelle."""

from generators.sequences.aho_corasick import PathMatcher
from generators.sequences.arrays import Sequences, Solution
from generators.sequences.covers import cover, tour
from generators.sequences.goals import Goals
from generators.sequences.paths import (
    PATH_RULES,
    Extent,
    PathCount,
    PathRule,
    count_paths,
    enumerate_paths,
    path_rule,
)
from generators.sequences.superstring import cover_paths

__all__ = [
    "PATH_RULES",
    "Extent",
    "Goals",
    "PathCount",
    "PathMatcher",
    "PathRule",
    "Sequences",
    "Solution",
    "count_paths",
    "cover",
    "cover_paths",
    "enumerate_paths",
    "path_rule",
    "tour",
]
