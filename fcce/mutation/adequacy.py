"""The criterion `mutation`: a suite that kills every mutant that can be killed."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from fcce.coverage import MAX_LISTED, coverage_model
from fcce.formats.suite import CriterionRecord, RequirementRecord
from fcce.formats.traces import TraceFile
from fcce.mutation.campaign import Campaign
from fcce.mutation.trial import Finish
from fcce.specification import Specification
from fcce.traces.scoring import Extension, extension
from fcce_generators.covering.model import CoverageModel
from fcce_generators.covering.set_cover import cheap_cover
from fcce_generators.mutation.mutants import Mutant
from fcce_generators.mutation.verdicts import Verdict
from fcce_generators.options import MUTATION, MutationOptions, Options


def adequate_suite(
    specification: Specification,
    given: Sequence[TraceFile],
    others: Sequence[str],
    options: Options,
    tuning: MutationOptions,
) -> Extension:
    """It meets the `others` criteria too, and leaves out what the `given` traces do already."""
    campaign = Campaign(specification, tuning)
    chosen = campaign.chosen()
    aside = {name.lower() for name in options.exclude} & {mutant.id.lower() for mutant in chosen}
    rest = replace(options, exclude=tuple(name for name in options.exclude if name.lower() not in aside))
    if others:
        model = coverage_model(campaign.specification, others, rest)
    else:
        model = CoverageModel(campaign.specification.space(), [], rest)
        model.graph, model.stopped = campaign.search.graph(), None
    base = extension(campaign.specification, model, given)
    tests = campaign.tests(given) + list(base.walks)
    before = campaign.run([mutant for mutant in chosen if mutant.id.lower() not in aside], [tests])
    pool, after = campaign.adequate_pool(before, model.graph.space, options.max_length)
    victims: list[set[str]] = [set() for _ in pool]
    for name, finish in after.items():
        for killer in () if before[name].killers else finish.killers:
            victims[killer].add(name)
    walks = [*base.walks, *(pool[place] for place in cheap_cover(victims, [test.cost for test in pool]))]
    suite = replace(
        base,
        walks=[walk._replace(id=f"t{number}") for number, walk in enumerate(walks, 1)],
        criteria=[
            *base.criteria,
            _record([_requirement(each, after.get(each.id)) for each in chosen], tuning),
        ],
        lower_bound=max(base.lower_bound or 0, min(len(walks), 1)),
        stop=base.stop or campaign.stop,
    )
    suite.given = base.given
    return suite


def _requirement(mutant: Mutant, finish: Finish | None) -> RequirementRecord:
    """One that no sequence is sure to kill is infeasible."""
    status, reason = "excluded", "set aside"
    if finish:
        status, reason = {
            Verdict.KILLED: ("covered", ""),
            Verdict.LIVE: ("missed", "no sequence that is allowed kills it"),
            Verdict.UNKNOWN: ("unknown", finish.reason),
        }.get(finish.verdict, ("infeasible", ", ".join(filter(None, [finish.verdict, finish.reason]))))
    described = {"id": mutant.id, "text": f"mutant {mutant.id}", "lines": (mutant.line,)}
    return RequirementRecord.model_validate(described | {"status": status, "reason": reason})


def _record(requirements: list[RequirementRecord], options: MutationOptions) -> CriterionRecord:
    found = Counter[str](each.status for each in requirements)
    counts = {status: found[status] for status in ("covered", "missed", "infeasible", "unknown", "excluded")}
    lacking = sorted(
        (r for r in requirements if r.status != "covered"), key=lambda r: r.status == "infeasible"
    )
    tuned = [
        name
        for name in ("strategy", "weak", "observe")
        if getattr(options, name) != getattr(MutationOptions, name)
    ]
    listed = {"uncovered": lacking[:MAX_LISTED], "notes": [f"with {n} {getattr(options, n)}" for n in tuned]}
    return CriterionRecord.model_validate(
        {"name": MUTATION, "requirements": len(requirements)} | counts | listed
    )
