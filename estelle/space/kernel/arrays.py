"""The kernel's arrays, by name. Rows lie one after another, `words` long."""

from typing import NamedTuple

from estelle.graph.digraph import Int32s, Int64s


class Machine(NamedTuple):
    """What expanding reads, and its scratch space."""

    trees: Int64s
    schedule: Int64s
    registers: Int64s
    fields: Int64s
    """Three numbers for each register of a slot: word, shift and mask."""
    packed: Int64s
    packed_count: int
    joint_steps: int
    timeouts_idle: bool
    max_branching: int
    offers: Int64s
    """Each is an effect, or ~n for the two offers at `pairs[n]`."""
    pairs: Int64s
    scratch_size: int
    parts: Int64s
    """The effects of the offer that is being applied."""
    notes: Int64s


# In `notes`: the pairs in use, and where a branch was missing. Without a root, that was in a queue map or
# else among the joint steps, and `parts` has as many effects as the value says.
PAIR_COUNT, MISSED_ROOT, MISSED_NODE, MISSED_VALUE = range(4)


class Table(NamedTuple):
    """Every configuration seen, and what inserting records about each."""

    rows: Int64s
    words: int
    buckets: Int32s
    """Open addressing. An entry is 0, or some bits of the hash above a configuration's number plus one."""
    bucket_bits: int
    parents: Int32s
    exits: Int32s
    first_sources: Int32s
    """For each step, the first source where it was an edge, was cut and failed; or -1."""
    limit: int
    totals: Int64s


NODES, EDGES, CUTS = range(3)


class Batch(NamedTuple):
    """Some sources and their steps. Source k has those from `ends[k]` up to `ends[k + 1]`."""

    sources: Int32s
    source_count: int
    ends: Int64s
    capacity: int
    rows: Int64s
    pending: Int32s
    """The entries that are to be looked up."""
    hashes: Int64s
    targets: Int32s
    steps: Int32s
    """`parallelism` numbers for each: the steps that fire together, then NO_STEP."""
    parallelism: int
    progress: Int64s


# In `progress`: how many sources each stage has done, and the first configuration not safe to expand.
EXPANDED, INSERTED, HORIZON = range(3)
