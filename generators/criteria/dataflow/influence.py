"""Which transition can trigger, enable or feed which, as far as the text tells."""

from collections import defaultdict
from typing import Literal, NamedTuple

from estelle.model.machines import Transition
from estelle.runtime.start import running_bodies
from estelle.space.space import Space
from fcce_generators.criteria.dataflow.associations import associations_of
from fcce_generators.criteria.dataflow.granularity import spell
from fcce_generators.criteria.dataflow.messages import Messages

Relation = Literal["triggers", "enables", "feeds"]


class Influence(NamedTuple):
    source: Transition
    relation: Relation
    target: Transition


def influences(space: Space) -> dict[Influence, list[str]]:
    """Each with the interactions or the variables by which it works."""
    found: dict[Influence, set[str]] = defaultdict(set)
    messages, associations = Messages(space, "cell"), associations_of(space.program.specification)
    for body in running_bodies(space.program):
        for transition in body.transitions:
            for output in messages.consumed_by(transition):
                for sender in messages.senders[output]:
                    found[Influence(sender, "triggers", transition)].add(output.interaction.name)
        for each, use in associations.uses(body, "cell"):
            if each.is_later:
                relation: Relation = "enables" if use.decides and use.site is each.user else "feeds"
                found[Influence(each.definer, relation, each.user)].add(spell(each.holder))
    in_order = sorted(found, key=lambda each: (each.source.span.start, each.target.span.start, each.relation))
    return {influence: sorted(found[influence]) for influence in in_order}
