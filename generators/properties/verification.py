"""One search for all the properties of a specification. It ends as soon as each has an example."""

from enum import StrEnum, auto

from estelle.space.exploration import Exploration
from estelle.space.search import Search
from estelle.space.space import Space
from estelle.support.stops import Cause, Stop, Stopped
from fcce_generators.properties.claims import Claim, Reachability, Temporal, claim_of
from fcce_generators.properties.runs import Runs

_FIRST_INSTALMENT = 4096
_FIRST_PRODUCT, _GROWTH = 50_000, 16
"""Products are tried on ever larger parts of a graph, since most counterexamples lie near the start."""


class PropertyVerdict(StrEnum):
    HOLDS = auto()
    FAILS = auto()
    UNKNOWN = auto()


class Verifier:
    def __init__(self, space: Space, search: Search | None = None) -> None:
        self._space, stated = space, space.program.properties
        self.claims = [claim_of(each, space) for each in stated if each.kind in ("require", "cover")]
        self._temporal = [claim for claim in self.claims if isinstance(claim, Temporal)]
        self._search = search or Search(space, keep_edges=bool(self._temporal))
        self._checked = set[Claim]()
        """Those that have looked at all that the search found."""
        self.stopped: Stop | None = None
        try:
            with space.watch.interruptible():
                self._run()
        except Stopped as stopped:
            self.stopped = stopped.stop
        space.watch.wind_up()
        self.exploration: Exploration = self._search.exploration()
        self.stopped = None if self._is_settled else self._search.stopped or self.stopped

    @property
    def _is_settled(self) -> bool:
        """Each has an example, so more search could only find other faults."""
        return bool(self.claims) and all(claim.example for claim in self.claims)

    def _run(self) -> None:
        search, next_product = self._search, _FIRST_PRODUCT
        while True:
            search.run(search.expanded + max(_FIRST_INSTALMENT, search.expanded // 2))
            for claim in self.claims:
                if isinstance(claim, Reachability) and not claim.example:
                    claim.look(search.exploration())
                    self._checked.add(claim)
            if search.is_over or search.expanded >= next_product:
                next_product *= _GROWTH
                self._try_products()
            has_failed = any(claim.property.kind == "require" for claim in self.claims)
            if search.is_over or (self._is_settled and (has_failed or search.expanded > _FIRST_PRODUCT)):
                return

    def _try_products(self) -> None:
        search, waiting = self._search, [claim for claim in self._temporal if not claim.example]
        runs = Runs(search.graph()) if waiting else None
        for claim in waiting if runs else ():
            assert runs
            self._space.watch.announce(f"checking {claim.property.name}")
            try:
                claim.look(runs)
            except Stopped as stopped:
                if stopped.stop.cause is not Cause.OTHER:
                    raise
                claim.doubt = stopped.stop.detail
            found = claim.example
            is_finite = found and found.cycle is None and not search.is_over
            if found and is_finite and len(found.walk.steps) > runs.graph.depth(search.expanded):
                claim.example = None  # A shorter one may pass through the frontier.
            self._checked |= {claim} if search.is_over else set()

    def verdict(self, claim: Claim) -> tuple[PropertyVerdict, str]:
        """With the bounds within which it is proved, or with why it is not."""
        found, absent = PropertyVerdict.FAILS, PropertyVerdict.HOLDS
        found, absent = (absent, found) if claim.property.kind == "cover" else (found, absent)
        exploration = self.exploration
        if claim.example and not self._may_be_spurious(claim):
            return found, ""
        if self.stopped or claim not in self._checked:
            return PropertyVerdict.UNKNOWN, "the search was stopped"
        if claim.doubt and not claim.example:
            return PropertyVerdict.UNKNOWN, claim.doubt
        if assumptions := self._space.program.assumptions():
            return (
                PropertyVerdict.UNKNOWN,
                f"it {found if claim.example else absent} {', '.join(assumptions)}",
            )
        bounds = [f"within {exploration.bounds}"] if exploration.is_cut else []
        return absent, ", ".join([*bounds, *exploration.conditions(), *exploration.restrictions()])

    def _may_be_spurious(self, claim: Claim) -> bool:
        """That something cannot be reached may be due to values that were not tried."""
        return claim.asks_what_is_possible and bool(self._space.program.assumptions())
