"""The formats that Python writes and the kernel reads. All are runs of integers.

A *reference* to the next part of a tree is 0 where that is not known yet, the position of a node if
positive, and minus the position of a leaf otherwise.
"""

# A switch goes by the value of a register: [register, size, overflow, reference for 0, for 1, ...].
# A value past the size takes one of the RADIX switches at `overflow` by its last digit, and drops that.
SIZE, OVERFLOW, BRANCHES = 1, 2, 3
RADIX_BITS = 4
RADIX = 1 << RADIX_BITS

# A test is [operation, register, register, reference if false, reference if true], and a computation is
# [operation, register, register, reference, register for the result]. Operations are those of a tape.
LEFT, RIGHT, NEXT, RESULT = 1, 2, 3, 4

# A leaf is [count, effect, ...]. An effect is [flags, step, rank, writes, pops, pushes] and then pairs of
# a slot's register and, for a write, a code or else ~register; for a pop or a push, a queue map.
FLAGS, STEP, RANK, WRITES, POPS, PUSHES, ACTIONS = range(7)
FIRM, TIMED, TAKES_INPUT, IS_CUT, FAILS, RESTRUCTURES, SENDS = (1 << bit for bit in range(7))
LOWEST_RANK = 1 << 40

# A queue map is a switch from a queue's code to FULL, or to QUEUE_CODES minus its new code.
FULL, QUEUE_CODES = -1, -2

# The schedule's instructions:
# [OFFER, register of the control state, end of the descendants, a list for each of its codes, ...]
# [MARK, first offer, firm offers before]   the kernel keeps its notes in the instruction itself
# [JOIN, a mark, a later mark]
# A list is DEAD or the position of [next instruction, count, root of a tree, ...].
OFFER, MARK, JOIN = range(3)
DEAD = -1

# Where a step leads, if not to a node.
CUT, FAILED, UNNUMBERED = -1, -2, -3
NO_STEP = -1

# A node's exit is its lowest-numbered successor but itself, or else one of these.
DEADLOCKED, STALLED, CONFINED = -1, -2, -3

# Why the kernel came back.
DONE, UNKNOWN_BRANCH, BATCH_FULL, SCRATCH_FULL, TOO_MANY_STEPS, TABLE_FULL = range(0, -6, -1)
SLOT_FULL, RECORDS_FULL, TIMERS_FULL = range(-6, -9, -1)
