"""Leitão Júnior's criteria on how rules interact. A transition is a rule: event, condition and action."""

from collections.abc import Hashable, Iterator
from functools import cached_property
from typing import ClassVar

from estelle.analysis.code_names import CodeName
from estelle.model.code import Output, Variable
from estelle.model.machines import Body
from estelle.runtime.facts import Cell, Observed, Read
from estelle.runtime.steps import Step
from fcce_generators.covering.requirements import Criterion, Requirement
from fcce_generators.criteria.dataflow.messages import Messages
from fcce_generators.criteria.dataflow.monitor import DataFlow, Taken, is_guard, outcomes
from fcce_generators.criteria.dataflow.tracking import Origin, Tracker
from fcce_generators.criteria.textual import Keys, Sight


class ActionCondition(DataFlow):
    """With `watches_guards` off, the uses are those in blocks."""

    kind: ClassVar[str] = "action-condition"
    watches_guards = True

    def candidates(self, body: Body, owner: str) -> Iterator[tuple[Hashable, Requirement]]:
        for each, use in self.associations.uses(body, self.granularity):
            for outcome in outcomes(use):
                if each.is_later and is_guard(use.site, outcome) == self.watches_guards:
                    names = self.definition(each.definition, each.holder, body), self.use(use.site, outcome)
                    key = each.definition, each.holder, use.site, outcome
                    yield key, self.requirement(self.kind, owner, *names)

    def shown_by(self, fact: Hashable, tracker: Tracker, taken: Taken) -> Iterator[Sight]:
        if isinstance(fact, Read) and isinstance(fact.cell, Cell):
            for _, site, holder in tracker.reaching(fact.cell, earlier=True):
                yield fact.instance, (site, holder, fact.site, fact.outcome)


class ActionAction(ActionCondition):
    kind = "action-action"
    watches_guards = False


class _Receiving(DataFlow):
    @cached_property
    def messages(self) -> Messages:
        return Messages(self.graph.space, self.granularity)

    def receiver(self, body: Body, owner: str) -> str | None:
        return owner if self.options.per_instance and owner != body.name else None

    def output(self, node: Output) -> CodeName:
        name, sender = self.sites[node], self.messages.senders[node][0].body.name
        return CodeName(f"{sender}.{name.id}", f"{name.text} of {sender}", name.line)


class ActionEvent(_Receiving):
    def candidates(self, body: Body, owner: str) -> Iterator[tuple[Hashable, Requirement]]:
        for transition in body.transitions:
            for output in self.messages.consumed_by(transition, self.receiver(body, owner)):
                self.origins.add(Origin(output))
                sent, name = self.output(output), self.sites[transition]
                names = sent._replace(text=f"what {sent.text} sent"), name._replace(text=f"fires {name.text}")
                yield (Origin(output), transition), self.requirement("action-event", owner, *names)

    def shown_by(self, fact: Hashable, tracker: Tracker, taken: Taken) -> list[Sight]:
        return []

    def in_step(self, state: Hashable, step: Step) -> Keys:
        head = self.tracker(state).head
        sights = [(each.instance, (origin, each.transition)) for each in step for origin in head(each)]
        return super().in_step(state, step)[0], sights


class MessageCondition(_Receiving):
    kind: ClassVar[str] = "message-condition"
    watches_guards = True

    def candidates(self, body: Body, owner: str) -> Iterator[tuple[Hashable, Requirement]]:
        for transition in body.transitions:
            for number, use in self.messages.parameter_uses(transition):
                wanted = [each for each in outcomes(use) if is_guard(use.site, each) == self.watches_guards]
                outputs = self.messages.consumed_by(transition, self.receiver(body, owner)) if wanted else ()
                for origin, names in (each for output in outputs for each in self._origins(output, number)):
                    self.origins.add(origin)
                    for outcome in wanted:
                        requirement = self.requirement(self.kind, owner, *names, self.use(use.site, outcome))
                        yield (origin, use.site, outcome), requirement

    def _origins(self, output: Output, number: int) -> Iterator[tuple[Origin, list[CodeName]]]:
        sent, parameter = self.output(output), output.interaction.parameters.fields[number].name
        flowing = self.messages.flowing_into(output, number)
        sent = sent._replace(id=f"{sent.id}:{parameter}")
        for each in flowing:
            definition = self.definition(each.definition, each.holder, self.messages.senders[output][0].body)
            passage = sent._replace(text=f"is sent as {parameter} by {sent.text}, and")
            yield Origin(output, number, each.definition, each.holder), [definition, passage]
        if not flowing:
            yield Origin(output, number), [sent._replace(text=f"{parameter}, as sent by {sent.text},")]

    def shown_by(self, fact: Hashable, tracker: Tracker, taken: Taken) -> Iterator[Sight]:
        if isinstance(fact, Read) and isinstance(fact.cell, Variable) and taken.firing:
            when = taken.firing.transition.when
            for origin in taken.origins:
                if when and origin.argument is not None and when.parameters[origin.argument] is fact.cell:
                    yield fact.instance, (origin, fact.site, fact.outcome)


class MessageAction(MessageCondition):
    kind = "message-action"
    watches_guards = False


_FLOW = Observed.DATA | Observed.MESSAGES
CRITERIA = [
    Criterion(name, summary, requirements, True, observes)
    for name, summary, requirements, observes in [
        (
            "all-action-event",
            "every output, with each transition that consumes it",
            ActionEvent,
            Observed.MESSAGES,
        ),
        (
            "all-action-condition",
            "every definition, with each outcome of each later guard that reads it",
            ActionCondition,
            Observed.DATA,
        ),
        (
            "all-action-action",
            "every definition, with each use of it in a later firing's block",
            ActionAction,
            Observed.DATA,
        ),
        (
            "all-message-condition",
            "every definition that is sent, with each outcome of each guard that reads it",
            MessageCondition,
            _FLOW,
        ),
        (
            "all-message-action",
            "every definition that is sent, with each use of it in the receiver's block",
            MessageAction,
            _FLOW,
        ),
    ]
]
