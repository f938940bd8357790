"""The kernel's arrays, by name. Rows lie one after another, `words` long."""

from typing import NamedTuple

from estelle.graph.digraph import Int32s, Int64s


class Machine(NamedTuple):
    """What expanding reads, and its scratch space."""

    trees: Int64s
    schedule: Int64s
    schedule_end: int
    registers: Int64s
    fields: Int64s
    """Three numbers for each register of a slot: word, shift and mask."""
    packed: Int64s
    word_starts: Int64s
    """Where the registers of each word start in `packed`."""
    unpacked: Int64s
    """The row that the registers hold."""
    words: int
    joint_steps: int
    held_back: int
    """The flags of effects that wait until nothing is firm: TIMED, TAKES_INPUT, both or neither."""
    max_branching: int
    offers: Int64s
    """Each is an effect, or ~n for the two offers at `pairs[n]`."""
    pairs: Int64s
    scratch_size: int
    parts: Int64s
    """The effects of the offer that is being applied."""
    notes: Int64s
    teacher: int
    """The address of a callback that may add the branch in `notes`."""


# In `notes`: the pairs in use, and where a branch was missing. Without a root, that was in a queue map or
# else among the joint steps, and `parts` has as many effects as the value says.
PAIR_COUNT, MISSED_ROOT, MISSED_NODE, MISSED_VALUE = range(4)


class Remembered(NamedTuple):
    """What the kernel needs to remember selections and timers. Queues, timers and instances have *ids*."""

    steps: Int64s
    """STEP_COLUMNS numbers for each step."""
    restarts: Int64s
    """Lists of the ids of timers that a step fires and of instances that it creates. Each ends with 0."""
    queues: Int64s
    """QUEUE_COLUMNS numbers for each watched queue. Those of one system lie together."""
    systems: Int64s
    """SYSTEM_COLUMNS numbers for each watched system."""
    system_count: int
    ages: Int64s
    """By a queue's id: how many of its system's kept stages came before its head did."""
    timers: Int64s
    """A schedule in which each delayed transition is offered by itself."""
    timers_end: int
    zone: int
    """The register of the slot that holds the position of the zone among the records."""
    offered: int
    some_input: int
    """The register of OFFERED, and its code for SOME_INPUT."""
    running: Int64s
    """A step for each timer of the source, and from `timer_room` on for each of the target."""
    timer_room: int
    marks: Int64s
    """Scratch space, by id."""
    matrices: Int64s
    """Scratch space for a zone and four rows of it."""
    records: Int64s
    buckets: Int64s
    record_room: int
    """The length of `records`, which is a power of two and twice that of `buckets`."""
    counters: Int64s


# A step: its system, the queue that it takes from, and where its restarts are. If it has a timer: that, the
# timer's instance and bounds, and for bounds that can vary, the register and code that keep them.
SYSTEM, TAKEN, RESTARTS, TIMER, OWNER, LEAST, MOST, KEEPER, KEPT_CODE, STEP_COLUMNS = range(10)
# A queue: its id, its register and its code when empty, its age's register, and whether its head can hide.
ID, QUEUE, EMPTY, AGE, HIDES, QUEUE_COLUMNS = range(6)
# A system: its id, its part of the schedule, and its part of `queues`.
START, STOP, FIRST_QUEUE, LAST_QUEUE, SYSTEM_COLUMNS = range(1, 6)
# In `counters`: how much of `records` is used and how much is in the buckets, and the latest stamp.
USED, INDEXED, STAMP = range(3)


class Recall(NamedTuple):
    """The schedule in sections, and the steps that each gave lately."""

    sections: Int64s
    """For each: its span of the schedule, a bucket, and `key_words` pairs of a word and its bits there."""
    section_count: int
    key_words: int
    is_joint: int
    """The sections fire together. Otherwise they take turns."""
    buckets: Int32s
    """Open addressing. An entry is 0, or the position of a record."""
    records: Int64s
    counters: Int64s


SECTION_START, SECTION_STOP, SECTION_BUCKET, SECTION_MASKS = range(4)
# In `counters`, beside USED: how often a section had no record.
MISSES = 1


class Table(NamedTuple):
    """Every node seen, and what inserting records about each."""

    rows: Int64s
    words: int
    buckets: Int32s
    """Open addressing. An entry is 0, or some bits of the hash above a configuration's number plus one."""
    bucket_bits: int
    parents: Int32s
    exits: Int32s
    first_sources: Int32s
    """For each step, the first source where it was an edge, was cut and failed; or -1."""
    marked: int
    """Every step was an edge at or before this source, so later edges add no mark."""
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
    lists_steps: bool
    """If not, `steps` may lack the parts of a wide step that would leave no mark."""
    progress: Int64s


# In `progress`: how many sources each stage has done, and the first node not safe to expand.
EXPANDED, INSERTED, HORIZON = range(3)
