"""Walking the trees and the schedule. Functions that give a count give a negative reason if they cannot."""

from estelle.graph.digraph import Int64s
from estelle.jit import helper
from estelle.space.kernel import encoding as e
from estelle.space.kernel.arrays import (
    MISSED_NODE,
    MISSED_ROOT,
    MISSED_VALUE,
    PAIR_COUNT,
    STEP_COLUMNS,
    TAKEN,
    Machine,
    Remembered,
)
from estelle.symbolic.tracing import ADD, EQUAL, FLOOR_DIVIDE, LESS, MULTIPLY, SUBTRACT, XOR


@helper
def follow(trees: Int64s, node: int, value: int) -> int:
    """A switch's reference for a value."""
    while value >= trees[node + e.SIZE]:
        overflow = trees[node + e.OVERFLOW]
        node = trees[overflow + (value & (e.RADIX - 1))] if overflow else 0
        if node == 0:
            return 0
        value >>= e.RADIX_BITS
    return trees[node + e.BRANCHES + value]


@helper
def miss(m: Machine, root: int, node: int, value: int) -> int:
    m.notes[MISSED_ROOT] = root
    m.notes[MISSED_NODE] = node
    m.notes[MISSED_VALUE] = value
    return e.UNKNOWN_BRANCH


@helper
def _compute(operation: int, left: int, right: int) -> int:
    if operation == ADD:
        return left + right
    if operation == SUBTRACT:
        return left - right
    if operation == MULTIPLY:
        return left * right
    if operation == XOR:
        return left ^ right
    return left // right if operation == FLOOR_DIVIDE else left % right


@helper
def find_leaf(m: Machine, root: int) -> int:
    trees, registers = m.trees, m.registers
    node, value, reference = 0, 0, trees[root]
    while reference > 0:
        node, operation = reference, trees[reference]
        if operation >= 0:
            value = registers[operation]
            reference = follow(trees, node, value)
            continue
        left, right = registers[trees[node + e.LEFT]], registers[trees[node + e.RIGHT]]
        reference = trees[node + e.NEXT]
        if operation < EQUAL:
            registers[trees[node + e.RESULT]] = _compute(operation, left, right)
        elif left < right if operation == LESS else left == right:
            reference = trees[node + e.NEXT + 1]
    return -reference if reference else miss(m, root, node, value)


@helper
def _offer_own(
    m: Machine, roots: int, top: int, excluded: int, memory: Remembered | None, stage: int
) -> tuple[int, bool]:
    """Push the effects of a list of trees, and say whether one is firm."""
    trees, start = m.trees, top
    best, worst = e.LOWEST_RANK + 1, 0
    for position in range(roots + 2, roots + 2 + m.schedule[roots + 1]):
        leaf = find_leaf(m, m.schedule[position])
        if leaf < 0:
            return leaf, False
        if top + trees[leaf] > m.scratch_size:
            return e.SCRATCH_FULL, False
        for member in range(leaf + 1, leaf + 1 + trees[leaf]):
            effect = trees[member]
            if memory is not None:  # noqa: SIM102 - Numba drops only a branch that stands alone.
                if memory.ages[memory.steps[STEP_COLUMNS * trees[effect + e.STEP] + TAKEN]] >= stage:
                    continue
            flags, rank = trees[effect + e.FLAGS], trees[effect + e.RANK]
            m.offers[top] = effect
            top += flags & excluded == 0
            worst = rank if rank > worst else worst
            best = rank if flags & e.FIRM and rank < best else best
    if worst > best:
        end, top = top, start
        for position in range(start, end):
            m.offers[top] = m.offers[position]
            top += trees[m.offers[top] + e.RANK] <= best
    return top, best <= e.LOWEST_RANK


@helper
def _join(m: Machine, first: int, middle: int, top: int, left_firm: bool, right_firm: bool) -> int:
    """Replace two runs of offers with their pairs. A side with nothing firm may also sit out."""
    left, right = middle - first, top - middle
    if left == 0 or right == 0:
        return top
    count = left * right + (0 if right_firm else left) + (0 if left_firm else right)
    if count > m.max_branching:
        return e.TOO_MANY_STEPS
    pair = m.notes[PAIR_COUNT]
    if top + count > m.scratch_size or pair + 2 * count > m.scratch_size:
        return e.SCRATCH_FULL
    if count == 1:  # As in most steps of a wide synchronous system.
        m.pairs[pair], m.pairs[pair + 1] = m.offers[first], m.offers[middle]
        m.offers[first], m.notes[PAIR_COUNT] = ~pair, pair + 2
        return first + 1
    end = top
    for one in range(first, middle):
        m.offers[end] = m.offers[one]
        end += not right_firm
        for other in range(middle, top):
            m.pairs[pair], m.pairs[pair + 1] = m.offers[one], m.offers[other]
            m.offers[end] = ~pair
            pair, end = pair + 2, end + 1
    for other in range(middle, middle if left_firm else top):
        m.offers[end + other - middle] = m.offers[other]
    for position in range(count):
        m.offers[first + position] = m.offers[top + position]
    m.notes[PAIR_COUNT] = pair
    return first + count


@helper
def split(m: Machine, offer: int, parallelism: int) -> int:
    """Put an offer's effects into `parts`, in order. What is still to split waits in the second half."""
    count, waiting = 0, parallelism
    while True:
        while offer < 0:
            m.parts[waiting] = m.pairs[~offer + 1]
            offer, waiting = m.pairs[~offer], waiting + 1
        m.parts[count] = offer
        count, waiting = count + 1, waiting - 1
        if waiting < parallelism:
            return count
        offer = m.parts[waiting]


@helper
def push_offers(
    m: Machine, at: int, stop: int, top: int, excluded: int, memory: Remembered | None, stage: int
) -> int:
    """Run a part of the schedule on the configuration in the registers, and give the new `top` of `offers`.

    Effects with an `excluded` flag are left out. With a memory, so are those on heads newer than `stage`.
    """
    schedule, firm_count = m.schedule, 0
    while top >= 0 and at < stop:
        if schedule[at] == e.OFFER:
            roots, at = schedule[at + 3 + m.registers[schedule[at + 1]]], schedule[at + 2]
            if roots != e.DEAD:
                top, firm = _offer_own(m, roots, top, excluded, memory, stage)
                firm_count += firm
                at = at if firm else schedule[roots]
            continue
        if schedule[at] == e.MARK:
            schedule[at + 1], schedule[at + 2] = top, firm_count
        else:
            left, right = schedule[at + 1], schedule[at + 2]
            left_firm, right_firm = schedule[right + 2] > schedule[left + 2], firm_count > schedule[right + 2]
            top = _join(m, schedule[left + 1], schedule[right + 1], top, left_firm, right_firm)
        at += 3
    return top
