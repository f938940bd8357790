"""What became of each mutant, and the figures that follow."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from fcce.formats.suite import Stored
from fcce.mutation.trial import NOT_RUN, Finish
from fcce.results import Result
from fcce.specification import Specification
from fcce.wording import counted, listed, percentage
from fcce_generators.mutation.mutants import Mutant
from fcce_generators.mutation.operators import OPERATORS
from fcce_generators.mutation.verdicts import Verdict


class Tally(Stored):
    mutants: int
    killed: int = 0
    live: int = 0
    equivalent: int = 0
    extending: int = 0
    unknown: int = 0

    @classmethod
    def of(cls, verdicts: Iterable[Verdict]) -> Tally:
        counts = Counter(map(str, verdicts))
        return cls(mutants=counts.total(), **counts)

    @property
    def killable(self) -> int:
        """Unknown mutants count as killable, so that a score is never too high."""
        return self.mutants - self.equivalent - self.extending

    def share(self, killed: int) -> float | None:
        return 100 * killed / self.killable if self.killable else None

    @property
    def score(self) -> float | None:
        """A percentage, unless no mutant can be killed."""
        return self.share(self.killed)

    @property
    def spelled_score(self) -> str:
        return percentage(self.score) if self.killable else "none can be killed"

    def data(self) -> dict[str, Any]:
        return self.model_dump() | {"score": self.score}

    def __str__(self) -> str:
        counts = ", ".join(f"{getattr(self, verdict):,} {verdict}" for verdict in Verdict)
        score = f"score {self.spelled_score}" if self.killable else self.spelled_score
        return f"{counted(self.mutants, 'mutant')}: {counts}; {score}"


class Tried(NamedTuple):
    mutant: Mutant
    outcome: Finish


class StrategyScore(Stored):
    name: str
    operators: list[str]
    mutants: int
    saving: float
    """The percentage of all mutants that it leaves out."""
    effective: list[str]
    """The sequences that, in order, raise the score on its mutants."""
    cost: int
    """Their steps plus their number."""
    score: float | None
    """Theirs on all mutants, as a percentage."""


@dataclass(repr=False)
class Mutation(Result):
    specification: Specification
    mutants: list[Tried]
    sequences: list[str]
    """Their ids. An outcome's killers are places in this."""
    has_matrix: bool
    """Every killer of a mutant is known, and not only the first."""
    strategy: str
    strategies: Sequence[StrategyScore] = ()
    excluded: Sequence[str] = ()
    """The ids of those that were set aside, and are in no count."""

    def __post_init__(self) -> None:
        excused = Counter(o.reason for _, o in self.having(Verdict.EQUIVALENT, Verdict.EXTENDING) if o.reason)
        unknown = Counter(outcome.reason for _, outcome in self.having(Verdict.UNKNOWN))
        told = [f"{n:,} equivalent or extending: {why}" for why, n in excused.items()]
        if self.excluded:
            told.append(f"{len(self.excluded):,} set aside: {listed(self.excluded, 5)}")
        self.caveats = told + [f"{n:,} unknown: {why}" for why, n in unknown.most_common(5)]

    @cached_property
    def tally(self) -> Tally:
        return Tally.of(outcome.verdict for _, outcome in self.mutants)

    @property
    def score(self) -> float | None:
        return self.tally.score

    @cached_property
    def by_operator(self) -> Mapping[str, Tally]:
        """A mutant that several operators make counts for each."""
        verdicts = {name: [o.verdict for m, o in self.mutants if name in m.operators] for name in OPERATORS}
        return {name: Tally.of(some) for name, some in verdicts.items() if some}

    def having(self, *verdicts: str) -> list[Tried]:
        return [judged for judged in self.mutants if judged.outcome.verdict in verdicts]

    @property
    def lost(self) -> list[Tried]:
        """Those that ran out of time, or took their worker with them."""
        return [each for each in self.mutants if each.outcome.is_lost and each.outcome.reason != NOT_RUN]

    def changed_lines(self, mutant: Mutant) -> list[str]:
        """Its diff's lines that start with - or +, without their indentation."""
        lines = mutant.diff(self.specification.model.source).split("\n")[2:]
        return [f"{line[0]} {line[1:].strip()}" for line in lines if line[0] != "@" and line[1:].strip()]

    def verdict_text(self, outcome: Finish) -> str:
        if outcome.killers:
            return f"killed by {listed([self.sequences[place] for place in outcome.killers], 5)}"
        if not outcome.reason:
            return outcome.verdict
        return f"{outcome.verdict}{':' if outcome.verdict is Verdict.UNKNOWN else ','} {outcome.reason}"

    def matrix(self) -> Iterator[list[str]]:
        """A heading, and a row for each mutant: 1 where a sequence kills it, ? where that is not known."""
        yield ["mutant", "verdict", *self.sequences]
        for mutant, outcome in self.mutants:
            is_open = outcome.is_lost or (outcome.killers and not self.has_matrix)
            known = max(outcome.killers, default=-1) + 1 if is_open else len(self.sequences)
            cells = ["0"] * known + ["?"] * (len(self.sequences) - known)
            for mark, places in (("?", outcome.undecided), ("1", outcome.killers)):
                for place in places:
                    cells[place] = mark
            yield [mutant.id, outcome.verdict, *cells]

    def data(self) -> dict[str, Any]:
        results = [
            mutant.data(self.specification.model.source)
            | {"verdict": outcome.verdict, "reason": outcome.reason}
            | {"killers": [self.sequences[place] for place in outcome.killers]}
            | {"witness": outcome.difference}
            for mutant, outcome in self.mutants
        ]
        return {
            **self.tally.data(),
            "strategy": self.strategy,
            "excluded": list(self.excluded),
            "sequences": self.sequences,
            "matrix": self.has_matrix,
            "operators": [{"name": name} | tally.data() for name, tally in self.by_operator.items()],
            "strategies": [each.model_dump() for each in self.strategies],
            "results": results,
        }

    def __repr__(self) -> str:
        return f"<{self.tally}>"
