"""Dead values: the cells that are certain, in a control state, to be written before they are next read.

This is live-variable analysis: what each transition reads and writes is propagated backward through the
body's state machine. Copying counts as a read. Sets of an instance's cells are bit masks.
"""

from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from estelle.analysis.accesses import Accesses, Frame
from estelle.analysis.comparisons import comparisons
from estelle.analysis.reach import holds_instances, own_code
from estelle.analysis.regions import EVERY_CELL, Holder, Mask, Region, Site
from estelle.model import code
from estelle.model.machines import Body, Transition
from estelle.model.types import Type
lazy from estelle.analysis.code_names import outcomes
lazy from estelle.analysis.summaries import NOTHING, Summary, Use, in_turn, passing


class _EngineAccesses(Accesses):
    """Adds the reads that are no uses to a data-flow criterion, but on which a firing depends.

    For speed it leaves out what only the criteria need: branches, and what flows through local variables.
    """

    def __init__(self, body: Body) -> None:
        self._variables = set(body.variables)
        super().__init__(body)

    def _transition(self, transition: Transition) -> Summary:
        frame, clauses = Frame(transition, {}), own_code(transition)[:-1]
        # Inputs are sampled by values that the block compares them with, as those are before it runs.
        clauses += [other for _, other in comparisons(transition)]
        return in_turn(_as_reads(self._all(clauses, frame)), self._block(transition.block, frame))

    def _statement(self, node: code.Statement | None, frame: Frame) -> Summary:
        summary = super()._statement(node, frame)
        if isinstance(node, code.For):  # It ends by making its variable undefined.
            return in_turn(summary, self._write(node.control, NOTHING, frame))
        return summary

    def _value(self, node: code.Node, frame: Frame) -> Summary:
        return super()._value(node, frame)._replace(sources=frozenset())

    def _branches(self, node: code.Statement) -> list[Summary]:
        return [NOTHING for _ in outcomes(node)]

    def _locate(self, node: code.Expression, frame: Frame) -> tuple[Region | None, Summary]:
        """Only the instance's own variables have a region."""
        region, finding = super()._locate(node, frame)
        return region if region and region.holder in self._variables else None, finding

    def _define(self, region: Region, kind: Type, site: Site, replaces: bool) -> Summary:
        definition = super()._define(region, kind, site, replaces)
        if region.variants:  # Writing a field looks at the tags, and may clear other fields.
            return in_turn(passing(Use(site, False, region.holder, region.variants)), definition)
        return definition

    def _call(self, call: code.Call, frame: Frame) -> Summary:
        summary = super()._call(call, frame)
        # A routine that is passed keeps the `var` parameters around it, which recursion may bind anew.
        passed = (each.routine.block for each in call.arguments if isinstance(each, code.RoutineName))
        closures = [self._routine(block, frame) for block in passed if block]
        is_plain_procedure = call.routine.block and not call.routine.result
        return in_turn(
            *(in_turn(_as_reads(closure), closure.perhaps()) for closure in closures),
            summary if is_plain_procedure else summary.perhaps(),
        )


def _definitions(summary: Summary) -> Iterator[tuple[Site, Holder, Mask]]:
    for holder, sites in summary.exit.items():
        yield from ((site, holder, cells) for site, cells in sites.items() if site)


def _as_reads(summary: Summary) -> Summary:
    """A clause or a `write` fails if it changes a variable, so even its writes look at the old value."""
    writes = (Use(site, False, holder, cells) for site, holder, cells in _definitions(summary))
    return in_turn(*map(passing, [*summary.events, *writes]))


class _CellUse(NamedTuple):
    reads: Mask
    """What a transition may read while it still has the value from before."""
    surely_writes: Mask
    may_write: Mask


def _cell_use(summary: Summary) -> _CellUse:
    uses = ((use, live[use.holder]) for use, live in summary.events.items() if isinstance(use, Use))
    reads = ((use.holder, use.cells & sites.get(None, 0)) for use, sites in uses)
    replaced = ((holder, ~sites.get(None, 0)) for holder, sites in summary.exit.items())
    written = ((holder, cells) for _, holder, cells in _definitions(summary))
    return _CellUse(_instance_cells(reads), _instance_cells(replaced), _instance_cells(written))


def _instance_cells(parts: Iterable[tuple[Holder, Mask]]) -> Mask:
    """Sets of the cells of single variables, as one set of their instance's cells."""
    cells = 0
    for variable, mask in parts:
        assert isinstance(variable, code.Variable)
        cells |= (mask & Region(variable).cells(variable.type)) << variable.offset
    return cells


def stale_cells(body: Body, kept: Collection[code.Variable] = ()) -> dict[Transition | None, list[list[int]]]:
    """For each transition, and None for initialisation, the cells to clear in each state that it can end in.

    A transition that never has any is left out. The `kept` variables are never cleared.
    """
    try:
        summaries = _EngineAccesses(body).summaries
    except RecursionError:  # Calls are nested too deeply to follow, so every value is kept.
        return {}
    uses = {transition: _cell_use(summaries[transition]) for transition in body.transitions}
    live = _live_cells(body, uses, [*body.header.exports, *kept])
    everything = _instance_cells((variable, EVERY_CELL) for variable in body.variables)
    stale: dict[Transition | None, list[list[int]]] = {None: [_members(everything & ~each) for each in live]}
    for transition, use in uses.items():
        by_target = [0] * len(live)
        for source, target in transition.moves():
            by_target[target] |= (live[source] | use.may_write) & ~live[target]
        if any(by_target):
            stale[transition] = list(map(_members, by_target))
    return stale


def _live_cells(body: Body, uses: dict[Transition, _CellUse], kept: list[code.Variable]) -> list[Mask]:
    # The parent may read exported variables at any time, and `release` looks at every module variable.
    always = (v for v in body.variables if v in kept or holds_instances(v.type))
    live = [_instance_cells((variable, EVERY_CELL) for variable in always)] * len(body.state_numbers)
    while True:
        before = list(live)
        for transition, use in reversed(uses.items()):
            for source, target in transition.moves():
                live[source] |= use.reads | live[target] & ~use.surely_writes
        if live == before:
            return live


def _members(cells: Mask) -> list[int]:
    return [offset for offset, bit in enumerate(reversed(f"{cells:b}")) if bit == "1"]
