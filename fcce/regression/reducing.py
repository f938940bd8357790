"""Fewer tests, or a better order, among those that an edit concerns."""

from collections.abc import Hashable, Sequence
from functools import cached_property

from estelle.space.walks import Walk
from estelle.support.stops import Stop, Stopped
from fcce.coverage import Criteria, apart_from_mutation, coverage_model
from fcce.formats.traces import TraceFile
from fcce.mutation.campaign import Campaign
from fcce.specification import Specification
from fcce.traces.scoring import Scoring
from fcce.wording import counted
from fcce_generators.covering.set_cover import minimised, prioritised
from fcce_generators.mutation.mutants import Mutant
from fcce_generators.mutation.strategies import Kills, effective_tests
from fcce_generators.options import MutationOptions, Options


class Reducer:
    """Narrows and orders `places`, the selected among the tests."""

    def __init__(
        self, old: Specification, tests: list[Walk], places: list[int], tuning: MutationOptions
    ) -> None:
        self._old, self._tests, self._tuning = old, tests, tuning
        self.places = places
        self.notes: list[str] = []
        self.stop: Stop | None = None

    @cached_property
    def _mutants_and_kills(self) -> tuple[list[Mutant], Kills]:
        """The strategy's mutants, and for each the places of the tests that kill it."""
        campaign, places = Campaign(self._old, self._tuning), self.places
        needs_all = campaign.strategy.kind == "restricted"
        run = campaign.mutants if needs_all else campaign.chosen()
        finishes = campaign.run(run, [[self._tests[place]] for place in places], searches=False)
        if campaign.stop:
            raise Stopped(*campaign.stop)
        kills = {name: [places[n] for n in each.killers] for name, each in finishes.items()}
        if unsure := sum(bool(each.undecided) for each in finishes.values()):
            self.notes.append(f"for {counted(unsure, 'mutant')}, only the kills that were decided count")
        chosen = campaign.strategy.select(run, kills) if needs_all else run
        return chosen, {mutant.id: kills[mutant.id] for mutant in chosen}

    def keep_effective(self) -> None:
        chosen, kills = self._mutants_and_kills
        before, self.places = len(self.places), effective_tests(chosen, kills)
        self.notes.append(
            f"selective mutation kept {len(self.places):,} of {before:,}, by {counted(len(chosen), 'mutant')}"
        )

    def measure(self, files: Sequence[TraceFile], criteria: Criteria, options: Options) -> None:
        """Find what each test covers, for `minimise` and `prioritise`."""
        names, counts_kills = apart_from_mutation(criteria)
        self._covered: dict[int, set[Hashable]] = {place: set() for place in self.places}
        for mutant, killers in self._mutants_and_kills[1].items() if counts_kills else ():
            for place in self._covered.keys() & killers:
                self._covered[place].add(mutant)
        if names:
            scored = Scoring(self._old, coverage_model(self._old, names, options)).score(files)
            self.stop = scored.stop
            for place, requirements in self._covered.items():
                for criterion, met in enumerate(scored.sequences[place].met):
                    counts = ~scored.model.subjects[criterion].excluded[met]
                    requirements.update((criterion, number) for number in met[counts].tolist())

    def minimise(self) -> None:
        before, (kept, bound) = len(self.places), minimised(*self._table())
        self.places = [self.places[number] for number in kept]
        proof = (
            "the fewest possible" if len(kept) == bound else f"not proved fewest; it takes at least {bound:,}"
        )
        self.notes.append(f"minimising kept {len(kept):,} of {before:,}, {proof}")

    def prioritise(self, first: int | None) -> None:
        ordered = [self.places[number] for number in prioritised(*self._table())]
        self.places = ordered[:first]
        if len(self.places) < len(ordered):
            kept, every = (
                len(set().union(*(self._covered[n] for n in some))) for some in (self.places, ordered)
            )
            self.notes.append(
                f"the first {first:,} of {len(ordered):,} cover {kept:,} of their {every:,} requirements"
            )

    def _table(self) -> tuple[list[set[Hashable]], list[int]]:
        return [self._covered[n] for n in self.places], [self._tests[n].cost for n in self.places]
