"""Both stages behind one function, so that a narrow search can go on without returning to Python."""

from estelle.jit import compiled_bare, helper
from estelle.space.kernel import encoding as e
from estelle.space.kernel.arrays import EXPANDED, HORIZON, NODES, Batch, Machine, Recall, Remembered, Table
from estelle.space.kernel.expansion import expand
from estelle.space.kernel.insertion import insert
from estelle.space.kernel.recall import is_narrow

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
        if insert(table, batch) != e.DONE:
            return e.TABLE_FULL
        if reason != e.DONE or batch.progress[EXPANDED] == before:
            return reason
        batch.progress[HORIZON] = table.totals[NODES]
