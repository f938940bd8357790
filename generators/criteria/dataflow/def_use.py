"""Rapps and Weyuker's criteria on definitions and uses, and Maldonado's on potential uses."""

from collections.abc import Hashable, Iterator

from estelle.analysis.code_names import CodeName
from estelle.model.machines import Body, Transition
from estelle.runtime.facts import Began, Cell, Observed, Read, Went
from estelle.runtime.steps import Firing
from fcce_generators.covering.requirements import Criterion, Requirement
from fcce_generators.criteria.dataflow.monitor import DataFlow, Taken, outcomes
from fcce_generators.criteria.dataflow.tracking import Tracker
from fcce_generators.criteria.textual import Sight
from fcce_generators.options import Granularity


class _ByCell(DataFlow):
    @property
    def granularity(self) -> Granularity:
        return "cell"


class Uses(_ByCell):
    watches_guards = True

    def candidates(self, body: Body, owner: str) -> Iterator[tuple[Hashable, Requirement]]:
        for each, use in self.associations.uses(body, self.granularity):
            definition = self.definition(each.definition, each.holder, body)
            for outcome in outcomes(use):
                key = each.definition, each.holder, use.site, outcome
                yield key, self.requirement("use", owner, definition, self.use(use.site, outcome))

    def shown_by(self, fact: Hashable, tracker: Tracker, taken: Taken) -> Iterator[Sight]:
        if isinstance(fact, Read) and isinstance(fact.cell, Cell):
            for _, site, holder in tracker.reaching(fact.cell):
                yield fact.instance, (site, holder, fact.site, fact.outcome)


class Definitions(_ByCell):
    watches_guards = True

    def candidates(self, body: Body, owner: str) -> Iterator[tuple[Hashable, Requirement]]:
        for each in self.associations.used.get(body, ()):
            definition = self.definition(each.definition, each.holder, body)
            requirement = self.requirement("def", owner, definition)
            yield (each.definition, each.holder), requirement._replace(text=f"{requirement.text} is used")

    def shown_by(self, fact: Hashable, tracker: Tracker, taken: Taken) -> Iterator[Sight]:
        if isinstance(fact, Read) and isinstance(fact.cell, Cell):
            yield from ((writer, (site, holder)) for writer, site, holder in tracker.reaching(fact.cell))


class PotentialUses(_ByCell):
    sees_statements = True

    def essence(self, firing: Firing) -> Firing | None:
        """Only the owner of a cell and its parent can write it."""
        owner = next(iter(self.part.cells)).owner if self.part else None
        if owner and not firing.born and firing.instance not in owner.lineage():
            return None
        facts = tuple(fact for fact in firing.facts if not isinstance(fact, Read))
        return super().essence(firing._replace(facts=facts))

    def candidates(self, body: Body, owner: str) -> Iterator[tuple[Hashable, Requirement]]:
        for each in self.associations.of(body, uses=False):
            match each.event:
                case Transition() as transition:
                    name = self.sites[transition]
                    place = CodeName(name.id, f"is live when {name.text} fires", name.line)
                case (statement, outcome):
                    name = self.sites.branch(statement, outcome)
                    place = name._replace(text=f"is live when {name.text}")
                case _:
                    continue
            definition = self.definition(each.definition, each.holder, body)
            key = each.definition, each.holder, each.event
            yield key, self.requirement("potential-use", owner, definition, place)

    def shown_by(self, fact: Hashable, tracker: Tracker, taken: Taken) -> Iterator[Sight]:
        if isinstance(fact, Began | Went):
            event = fact.transition if isinstance(fact, Began) else (fact.statement, fact.outcome)
            for writer, site, holder in tracker.live():
                if writer is fact.instance:
                    yield writer, (site, holder, event)


CRITERIA = [
    Criterion("all-defs", "every definition, with some use of it", Definitions, True, Observed.DATA),
    Criterion("all-uses", "every definition, with each use of it", Uses, True, Observed.DATA),
    Criterion(
        "all-potential-uses",
        "every definition, with each branch and transition at which it is live",
        PotentialUses,
        True,
        Observed.DATA | Observed.BRANCHES,
    ),
]
