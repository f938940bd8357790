"""Criteria on the control flow of Pascal statements."""

from collections.abc import Hashable, Iterator

from estelle.model.machines import Body
from estelle.runtime.facts import Observed, Ran, Went
from fcce_generators.covering.requirements import Criterion, Requirement
from fcce_generators.criteria.textual import Factual, Sight


class Statements(Factual):
    def candidates(self, body: Body, owner: str) -> Iterator[tuple[Hashable, Requirement]]:
        for node in self.sites.statements(body):
            name = self.sites[node]
            yield node, Requirement(f"statement:{owner}.{name.id}", f"{owner} runs {name.text}", (name.line,))

    def shown_by(self, fact: Hashable) -> Iterator[Sight]:
        if isinstance(fact, Ran):
            yield fact.instance, fact.statement


class Branches(Factual):
    def candidates(self, body: Body, owner: str) -> Iterator[tuple[Hashable, Requirement]]:
        for branch in self.sites.branches(body):
            name = self.sites.branch(*branch)
            yield branch, Requirement(f"branch:{owner}.{name.id}", f"{owner}: {name.text}", (name.line,))

    def shown_by(self, fact: Hashable) -> Iterator[Sight]:
        if isinstance(fact, Went):
            yield fact.instance, (fact.statement, fact.outcome)


CRITERIA = [
    Criterion("all-statements", "every statement", Statements, True, Observed.STATEMENTS),
    Criterion(
        "all-branches", "every outcome of an if, case, loop or forone", Branches, True, Observed.BRANCHES
    ),
]
