"""The criterion `mutation`: a suite that kills every mutant that can be killed."""

from collections.abc import Iterator, Sequence
from dataclasses import fields, replace
from itertools import islice
from typing import Any

from estelle.graph.digraph import Int32s
from fcce.api.generate import Suite
from fcce.coverage import study
from fcce.formats.suite import CriterionRecord, RequirementRecord
from fcce.mutation.campaign import Campaign, Outcomes
from fcce.mutation.options import MutationOptions
from fcce.mutation.sequences import Test
from fcce.records import MAX_LISTED
from fcce.specification import Specification
from fcce.traces.scoring import Scoring, Traces, trace_files
from fcce.wording import counted
from generators.covering import generation
from generators.covering.model import Study
from generators.mutation.comparison import Verdict
from generators.mutation.mutants import Mutant
from generators.mutation.strategies import Strategy, cheap_cover
from generators.observable.replay import Replay
from generators.options import MUTATION, Options
from generators.sequences import Sequences

_STATUSES = {Verdict.KILLED: "covered", Verdict.LIVE: "missed", Verdict.UNKNOWN: "unknown"}


class MutationSuite(Suite):
    """The sequences of another suite, perhaps none, and then some that need not keep to the graph's edges."""

    def __init__(
        self, base: Suite, tests: Sequence[Test], record: CriterionRecord, stopped: str | None
    ) -> None:
        vars(self).update(vars(base))
        numbered: dict[tuple[int, int], int] = {}
        step_number = base.graph.space.forest.number
        walks = [(start, base.moves(edges)) for start, edges in base.sequences]
        walks += [(t.walk.start, ((step_number(step), end) for step, end in t.walk.moves)) for t in tests]
        self.sequences = Sequences.of(
            (start, [numbered.setdefault(move, len(numbered)) for move in moves]) for start, moves in walks
        )
        self._moves = list(numbered)
        header, cost, stopped = base.header, self.sequences.cost, base.header.stopped or stopped
        bound = max(header.lower_bound or 0, min(cost, 1))
        changes = {"criteria": [*header.criteria, record], "cost": cost, "lower_bound": bound}
        self.header = header.model_copy(
            update=changes | {"optimal": cost == bound, "stopped": stopped, "partial": bool(stopped)}
        )

    def moves(self, edges: Int32s) -> Iterator[tuple[int, int]]:
        return map(self._moves.__getitem__, edges.tolist())

    @property
    def summary(self) -> str:
        size = f"{counted(len(self), 'sequence')}, {counted(self.step_count, 'step')}"
        return (
            super().summary if self.header.optimal else f"{size}: cost {self.header.cost:,}, not proved least"
        )


def generate_adequate(
    specification: Specification,
    others: Sequence[str] = (),
    given: Traces | None = None,
    **keywords: Any,
) -> MutationSuite:
    """It meets the `others` criteria too, and leaves out what the `given` traces do already.

    The keywords are the fields of Options and of MutationOptions.
    """
    own, shared = ({each.name for each in fields(kind)} for kind in (MutationOptions, Options))
    campaign = Campaign(specification, MutationOptions(**{k: v for k, v in keywords.items() if k in own}))
    options = Options(**{k: v for k, v in keywords.items() if k in shared or k not in own})
    chosen = campaign.chosen(Strategy.named(campaign.options.strategy))
    ids = {mutant.id.lower() for mutant in chosen}
    aside = {name.lower() for name in options.exclude} & ids
    files = [] if given is None else trace_files(given)
    rest = replace(options, exclude=tuple(name for name in options.exclude if name.lower() not in aside))
    base = _base(campaign, others, rest, files)
    tests = campaign.reader.tests(files) + campaign.reader.tests(base)
    before = campaign.run([mutant for mutant in chosen if mutant.id.lower() not in aside], [tests])
    pool, after = campaign.adequate_pool(before, Replay(base.graph.space), options.max_length)
    kills = {name: outcome.killers for name, outcome in after.items() if not before[name].killers}
    added = [pool[place] for place in cheap_cover(kills, [test.cost for test in pool])]
    suite = MutationSuite(base, added, _record(chosen, after, campaign.options), campaign.stopped)
    extends = {"extends": [file.name or "the given sequences" for file in files]} if files else {}
    suite.header = suite.header.model_copy(update=extends)
    return suite


def _base(campaign: Campaign, criteria: Sequence[str], options: Options, given: Traces) -> Suite:
    specification = campaign.specification
    if criteria:
        studied = study(specification, criteria, options)
    else:
        studied = Study(specification.space(), [], options)
        studied.graph, studied.stopped = campaign.search.graph(), None
    already = (
        Scoring(specification, studied, campaign.options.max_hidden).score(given).covered()
        if given and criteria
        else None
    )
    return Suite(specification, studied, generation.generate(studied, already))


def _record(mutants: Sequence[Mutant], outcomes: Outcomes, options: MutationOptions) -> CriterionRecord:
    """Mutants as requirements. One that no sequence is sure to kill is infeasible."""
    records = []
    for mutant in mutants:
        outcome = outcomes.get(mutant.id)
        status = _STATUSES.get(outcome.verdict, "infeasible") if outcome else "excluded"
        reasons = [outcome.verdict * (status == "infeasible"), outcome.reason] if outcome else ["set aside"]
        reason = (
            "no sequence that is allowed kills it" if status == "missed" else ", ".join(filter(None, reasons))
        )
        described = {"id": mutant.id, "text": f"mutant {mutant.id}", "lines": (mutant.line,)}
        records.append(RequirementRecord.model_validate(described | {"status": status, "reason": reason}))
    statuses: list[str] = [record.status for record in records]
    counts = {status: statuses.count(status) for status in (*_STATUSES.values(), "infeasible", "excluded")}
    lacking = sorted((r for r in records if r.status != "covered"), key=lambda r: r.status == "infeasible")
    defaults = MutationOptions()
    tuned = [
        f"{n} {v}"
        for n in ("strategy", "weak", "observe")
        if (v := getattr(options, n)) != getattr(defaults, n)
    ]
    listed = {"uncovered": list(islice(lacking, MAX_LISTED)), "notes": [f"with {each}" for each in tuned]}
    return CriterionRecord.model_validate({"name": MUTATION, "requirements": len(records)} | counts | listed)
