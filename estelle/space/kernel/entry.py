"""Both stages behind one function, so that a narrow search can go on without returning to Python."""

from estelle.jit import compiled_bare
from estelle.space.kernel import encoding as e
from estelle.space.kernel.arrays import EXPANDED, HORIZON, NODES, Batch, Machine, Recall, Remembered, Table
from estelle.space.kernel.expansion import expand
from estelle.space.kernel.insertion import insert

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
