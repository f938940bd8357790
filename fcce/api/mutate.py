"""`mutate`: how many small faults some sequences would find, and whether any could find the rest."""

from collections.abc import Sequence
from typing import Unpack

from estelle.space.walks import Walk
from estelle.support.diagnostics import InputError
from fcce.keywords import MutationKeywords
from fcce.mutation.campaign import Campaign, Finishes
from fcce.mutation.results import Mutation, StrategyScore, Tally, Tried
from fcce.specification import Specification
from fcce.suites import Suite
from fcce.traces.sources import Traces, trace_files
from fcce_generators.mutation.mutants import Mutant
from fcce_generators.mutation.strategies import Kills, Strategy, effective_tests, killed_by
from fcce_generators.observable.interface import Interface
from fcce_generators.options import MutationOptions


def mutate(
    specification: Specification,
    traces: Traces | None = None,
    *,
    matrix: bool = False,
    compare: Sequence[str] = (),
    only: Sequence[str] = (),
    exclude: Sequence[str] = (),
    **options: Unpack[MutationKeywords],
) -> Mutation:
    """Run the mutants, or `only` those of some ids, on the traces, and search those that survive.

    With `matrix`, every sequence is tried on every mutant. `compare` names strategies to be compared, on the
    traces or else on the sequences that the search finds. `exclude` sets mutants aside by id or by line.
    """
    if not (traces is None or isinstance(traces, Suite)):
        traces = trace_files(traces)
    specification = specification.for_tests([traces] if isinstance(traces, Suite) else traces or ())
    campaign = Campaign(specification, MutationOptions.of(options), exclude)
    strategy, rivals = campaign.strategy, list(map(Strategy.named, compare))
    if rivals and (only or strategy.name != "all"):
        raise InputError("strategies are compared on all mutants, so no strategy or mutant can be chosen too")
    tests = [] if traces is None else campaign.tests(traces)
    needs_kills = bool(rivals) or strategy.kind == "restricted"
    chosen = campaign.named(only) if only else campaign.mutants if needs_kills else campaign.chosen()
    if not chosen:
        raise InputError(f"the strategy {strategy.name} leaves no mutant of {specification.name} to score")
    has_matrix = matrix or needs_kills
    outcomes = campaign.run(chosen, [[test] for test in tests] if has_matrix else [tests])
    pool, pooled = tests, outcomes
    if needs_kills and traces is None:
        pool, pooled = campaign.adequate_pool(outcomes, campaign.space)
    kills = {name: outcome.killers for name, outcome in pooled.items()}
    scores = [_strategy_score(rival, campaign, pool, kills, pooled) for rival in rivals]
    if strategy.kind == "restricted":
        chosen = strategy.select(chosen, kills)
    return Mutation(
        specification=specification,
        mutants=[Tried(mutant, outcomes[mutant.id]) for mutant in chosen],
        sequences=[test.id for test in tests],
        has_matrix=has_matrix,
        strategy=strategy.name,
        open_points=Interface(campaign.space).names,
        stop=campaign.stop,
        strategies=scores,
        excluded=sorted(campaign.excluded - {each.id for each in chosen}),
    )


def _strategy_score(
    strategy: Strategy, campaign: Campaign, pool: list[Walk], kills: Kills, outcomes: Finishes
) -> StrategyScore:
    kept = campaign.kept_by(strategy, kills)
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
    specification: Specification,
    strategy: str = "all",
    seed: int = 0,
    only: Sequence[str] = (),
    exclude: Sequence[str] = (),
) -> list[Mutant]:
    """List mutants without running them."""
    campaign = Campaign(specification, MutationOptions(strategy=strategy, seed=seed), exclude)
    return campaign.named(only) if only else campaign.chosen()
