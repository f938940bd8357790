"""`mutate` and `mutation_scores`."""

from collections.abc import Sequence
from typing import Any

from estelle.support.diagnostics import InputError
from fcce.mutation.campaign import Campaign, Outcomes
from fcce.mutation.options import MutationOptions
from fcce.mutation.results import Judged, Mutation, StrategyScore, Tally
from fcce.mutation.sequences import Test
from fcce.mutation.trial import Outcome
from fcce.specification import Specification
from fcce.traces.scoring import Traces
from generators.mutation.comparison import Verdict
from generators.mutation.mutants import Mutant
from generators.mutation.strategies import Kills, Strategy, effective_tests, killed_by
from generators.observable.interface import Points
from generators.observable.replay import Replay


def mutate(
    specification: Specification,
    traces: Traces | None = None,
    *,
    matrix: bool = False,
    compare: Sequence[str] = (),
    only: Sequence[str] = (),
    **options: Any,
) -> Mutation:
    """Run the mutants, or `only` those of some ids, on the traces, and search those that survive.

    With `matrix`, every sequence is tried on every mutant. `compare` names strategies to be compared, on the
    traces or else on the sequences that the search finds. Further keywords are the fields of MutationOptions.
    """
    campaign = Campaign(specification, MutationOptions(**options))
    strategy, rivals = Strategy.named(campaign.options.strategy), list(map(Strategy.named, compare))
    if rivals and (only or strategy.name != "all"):
        raise InputError("strategies are compared on all mutants, so no strategy or mutant can be chosen too")
    tests = [] if traces is None else campaign.reader.tests(traces)
    needs_kills = bool(rivals) or strategy.kind == "restricted"
    chosen = campaign.named(only) if only else campaign.mutants if needs_kills else campaign.chosen(strategy)
    if not chosen:
        raise InputError(f"the strategy {strategy.name} leaves no mutant of {specification.name} to score")
    has_matrix = matrix or needs_kills
    outcomes = campaign.run(chosen, [[test] for test in tests] if has_matrix else [tests])
    pool, pooled = tests, outcomes
    if needs_kills and traces is None:
        pool, pooled = campaign.adequate_pool(outcomes, Replay(campaign.space))
    kills = {name: outcome.killers for name, outcome in pooled.items()}
    scores = [_strategy_score(rival, campaign, pool, kills, pooled) for rival in rivals]
    if strategy.kind == "restricted":
        chosen = strategy.select(chosen, kills)
    return Mutation(
        specification=specification,
        mutants=[Judged(mutant, outcomes[mutant.id]) for mutant in chosen],
        sequences=[test.id for test in tests],
        has_matrix=has_matrix,
        strategy=strategy.name,
        open_points=Points(campaign.space).names,
        stopped=campaign.stopped,
        strategies=scores,
    )


def _strategy_score(
    strategy: Strategy, campaign: Campaign, pool: list[Test], kills: Kills, outcomes: Outcomes
) -> StrategyScore:
    kept = strategy.select(campaign.mutants, kills, campaign.options.seed)
    effective, tally = effective_tests(kept, kills), Tally.of(each.verdict for each in outcomes.values())
    return StrategyScore(
        name=strategy.name,
        operators=strategy.operators_kept(campaign.mutants, kills),
        mutants=len(kept),
        saving=100 * (1 - len(kept) / len(campaign.mutants)) if campaign.mutants else 0,
        effective=[pool[place].id for place in effective],
        cost=sum(pool[place].cost for place in effective),
        score=tally.share(killed_by(effective, campaign.mutants, kills)),
    )


def mutants(
    specification: Specification, strategy: str = "all", seed: int = 0, only: Sequence[str] = ()
) -> list[Mutant]:
    """Without running them."""
    campaign = Campaign(specification, MutationOptions(seed=seed))
    return campaign.named(only) if only else campaign.chosen(Strategy.named(strategy))


def mutation_scores(
    specification: Specification, suites: Sequence[Traces], **options: Any
) -> tuple[list[Tally], str | None]:
    """A tally for each suite, from one run of the mutants, and why that was stopped if it was."""
    campaign = Campaign(specification, MutationOptions(**options))
    groups = [campaign.reader.tests(suite) for suite in suites]
    outcomes = campaign.run(campaign.chosen(Strategy.named(campaign.options.strategy)), groups).values()
    tallies, first = [], 0
    for group in groups:
        places, first = range(first, first + len(group)), first + len(group)
        tallies.append(Tally.of(_verdict_within(outcome, places) for outcome in outcomes))
    return tallies, campaign.stopped


def _verdict_within(outcome: Outcome, places: range) -> Verdict:
    if any(place in places for place in outcome.killers):
        return Verdict.KILLED
    if any(place in places for place in outcome.undecided):
        return Verdict.UNKNOWN
    can_be_killed = outcome.killers or (outcome.witness and outcome.witness.kills)
    return Verdict.LIVE if can_be_killed else outcome.verdict
