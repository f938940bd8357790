"""The one function that Python calls, so that there is one to compile and load."""

from estelle.jit import compiled
from estelle.space.kernel import encoding as e
from estelle.space.kernel.arrays import CONFIGURATIONS, EXPANDED, HORIZON, Batch, Machine, Table
from estelle.space.kernel.expansion import expand
from estelle.space.kernel.insertion import insert, rehash
from estelle.space.kernel.intrinsics import unchecked

REHASH, EXPAND, INSERT = 1, 2, 4


@compiled
def advance(machine_arrays: Machine, table_arrays: Table, batch_arrays: Batch, stages: int) -> int:
    """With both EXPAND and INSERT, sources that the batch itself discovers are taken up too."""
    machine, table, batch = unchecked(machine_arrays), unchecked(table_arrays), unchecked(batch_arrays)
    if stages & REHASH:
        rehash(table, batch)
    while True:
        before = batch.progress[EXPANDED]
        reason = expand(machine, table, batch) if stages & EXPAND else e.DONE
        if not stages & INSERT:
            return reason
        if insert(table, batch) != e.DONE:
            return e.TABLE_FULL
        if reason != e.DONE or batch.progress[EXPANDED] == before:
            return reason
        batch.progress[HORIZON] = table.totals[CONFIGURATIONS]
