"""Both stages behind one function, so that a narrow search can go on without returning to Python."""

from estelle.jit import compiled_bare, helper
from estelle.space.kernel import encoding as e
from estelle.space.kernel.arrays import (
    EXPANDED,
    HORIZON,
    INSERTED,
    NODES,
    Batch,
    Machine,
    Recall,
    Remembered,
    Table,
)
from estelle.space.kernel.expansion import expand
from estelle.space.kernel.insertion import insert
from estelle.space.kernel.recall import is_narrow
from estelle.space.kernel.rows import copy_row

EXPAND, INSERT = 1, 2


@compiled_bare
def advance(
    machine: Machine,
    table: Table,
    batch: Batch,
    memory: Remembered | None,
    recall: Recall | None,
    stages: int,
) -> int:
    """With both EXPAND and INSERT, sources that the batch itself discovers are taken up too.

    Without a memory, all the code for selections and timers is compiled away. The same goes for `recall`.
    """
    if recall is not None:  # noqa: SIM102 - Numba drops only a branch that stands alone.
        if is_narrow(recall, table, batch):
            return _advance(machine, table, batch, memory, recall, stages)
    return _advance(machine, table, batch, memory, recall, stages)


@helper
def _advance(
    machine: Machine,
    table: Table,
    batch: Batch,
    memory: Remembered | None,
    recall: Recall | None,
    stages: int,
) -> int:
    while True:
        before = batch.progress[EXPANDED]
        reason = expand(machine, table, batch, memory, recall) if stages & EXPAND else e.DONE
        if not stages & INSERT:
            return reason
        if reason == e.DONE and _runs_ahead(table, batch):
            continue
        if insert(table, batch) != e.DONE:
            return e.TABLE_FULL
        batch.progress[HORIZON] = table.totals[NODES]
        if reason != e.DONE or batch.progress[EXPANDED] == before:
            return reason


@helper
def _runs_ahead(table: Table, batch: Batch) -> bool:
    """In a chain of single steps, take the last target for the next node before it is looked up.

    Look-ups are far quicker many at a time. If one finds an old node, all that follow are old too.
    """
    first, last, horizon = batch.progress[INSERTED], batch.progress[EXPANDED], batch.progress[HORIZON]
    known, entry = table.totals[NODES], batch.ends[last] - 1
    if not 0 < last - first < known or last == batch.source_count or horizon == table.limit:
        return False
    if (
        horizon - known != last - first - 1
        or entry != batch.ends[last - 1]
        or batch.targets[entry] != e.UNNUMBERED
    ):
        return False
    copy_row(batch.rows, entry * table.words, table.rows, horizon * table.words, table.words)
    batch.progress[HORIZON] = horizon + 1
    return True
