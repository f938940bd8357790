"""Reaching definitions over a body's state machine, for each use, branch and transition."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import NamedTuple

from estelle.analysis.accesses import Accesses
from estelle.analysis.regions import EVERY_CELL, Holder, Mask, Site
from estelle.analysis.summaries import Event, Live, Use, either, following, survivors
from estelle.model.machines import Body, Model, Transition
from fcce_generators.criteria.dataflow.granularity import may_share
from fcce_generators.options import Granularity

Definer = tuple[Transition, Site]


class Association(NamedTuple):
    definer: Transition
    definition: Site
    holder: Holder
    cells: Mask
    """Where the definition may still be live."""
    user: Transition
    event: Event
    is_later: bool
    """The event is in a later firing than the definition."""


class Associations:
    def __init__(self, specification: Model) -> None:
        self.accesses = {body: Accesses(body) for body in specification.bodies}
        self._exported = {v for body in specification.bodies for v in body.header.exports}
        self._exits: dict[Transition, Live[Definer]] = {
            transition: {
                holder: {(transition, site) if site else None: mask for site, mask in sites.items()}
                for holder, sites in summary.exit.items()
            }
            for accesses in self.accesses.values()
            for transition, summary in accesses.summaries.items()
        }
        self._entries = {t: live for body in self.accesses for t, live in self._on_entry(body).items()}

    def _on_entry(self, body: Body) -> dict[Transition, Live[Definer]]:
        states: dict[int, Live[Definer]] = {} if body.initializers else {0: {}}
        leaving = defaultdict(list)
        for transition in body.transitions:
            for source, target in transition.moves():
                leaving[source].append((transition, target))
        pending = dict.fromkeys(states)

        def arrive(state: int, live: Live[Definer]) -> None:
            merged = either(states[state], live) if state in states else live
            if merged != states.get(state):
                states[state], pending[state] = merged, None

        for initializer in body.initializers:
            arrive(initializer.target or 0, self._exits[initializer])
        while pending:
            del pending[source := next(iter(pending))]
            for transition, target in leaving[source]:
                arrive(target, states[source] | following(states[source], self._exits[transition]))
        entries: dict[Transition, Live[Definer]] = {initializer: {} for initializer in body.initializers}
        for source, live in states.items():
            for transition, _ in leaving[source]:
                entries[transition] = either(entries.get(transition, {}), live)
        return entries

    def _foreign(self, body: Body) -> dict[Holder, dict[Definer | None, Mask]]:
        """A parent and a child can write an exported variable between any two of each other's firings."""
        found: dict[Holder, dict[Definer | None, Mask]] = defaultdict(dict)
        for transition, exit in self._exits.items():
            for holder, sites in exit.items():
                is_across = (holder in body.header.exports) != (holder in transition.body.header.exports)
                if holder in self._exported and is_across:
                    found[holder] |= sites
        return found

    def of(self, body: Body, *, uses: bool) -> Iterator[Association]:
        """The body's associations with uses, or else with branches and transitions."""
        foreign = self._foreign(body) if uses else {}
        for user, summary in self.accesses[body].summaries.items():
            if (entry := self._entries.get(user)) is None:
                continue
            for event, live in summary.events.items():
                if isinstance(event, Use) != uses:
                    continue
                for holder in live if uses else entry | live:
                    own = survivors(live, holder, EVERY_CELL)
                    for site, cells in own.items():
                        if site:
                            yield Association(user, site, holder, cells, user, event, False)
                    for source in (entry, foreign):
                        for definer, cells in survivors(source, holder, own.get(None, 0)).items():
                            if definer:
                                yield Association(*definer, holder, cells, user, event, True)

    def uses(self, body: Body, granularity: Granularity) -> Iterator[tuple[Association, Use]]:
        for each in self.of(body, uses=True):
            assert isinstance(each.event, Use)
            if may_share(each.holder, each.cells, each.event.cells, granularity):
                yield each, each.event

    @cached_property
    def used(self) -> dict[Body, list[Association]]:
        """The associations with uses, by the body of the definition."""
        found = defaultdict(list)
        for body in self.accesses:
            for each, _ in self.uses(body, "cell"):
                found[each.definer.body].append(each)
        return found


associations_of = lru_cache(maxsize=4)(Associations)
