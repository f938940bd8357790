"""Criteria on each body's state machine, as it is written."""

from collections.abc import Hashable, Iterable, Iterator
from itertools import product

from estelle.model.machines import Body
from estelle.runtime.instances import Instance, Kind
from estelle.runtime.start import Start
from estelle.runtime.steps import Firing, Step
from fcce_generators.covering.requirements import Criterion, Requirement
from fcce_generators.criteria.textual import Keys, Textual


class EveryState(Textual):
    def candidates(self, body: Body, owner: str) -> Iterator[tuple[Hashable, Requirement]]:
        for number, state in enumerate(body.states):
            entering = (t.span.line for t in (*body.initializers, *body.transitions) if t.target == number)
            yield number, Requirement(f"state:{owner}.{state}", f"{owner} is in {state}", tuple(entering))

    def at_start(self, start: Start) -> Keys:
        states = ((place.owner, state) for place, state in start.contents.items() if place.kind is Kind.STATE)
        return None, [(instance, state) for instance, state in states if instance]

    def in_step(self, state: Hashable, step: Step) -> Keys:
        fired = [firing for firing in step if not firing.environment]
        entered = [(firing.instance, firing.transition.target) for firing in fired]
        return None, [*entered, *(birth for firing in fired for birth in firing.born)]


class DeclaredTransitions(Textual):
    def candidates(self, body: Body, owner: str) -> Iterator[tuple[Hashable, Requirement]]:
        for transition in body.transitions:
            name = transition.name
            text = f"{owner} fires {name}"
            yield transition, Requirement(f"transition:{owner}.{name}", text, (transition.span.line,))

    def in_step(self, state: Hashable, step: Step) -> Keys:
        return None, [(firing.instance, firing.transition) for firing in step if not firing.environment]


class TransitionPairs(Textual):
    """The monitor's state is the last transition of each instance."""

    has_memory = True

    def candidates(self, body: Body, owner: str) -> Iterator[tuple[Hashable, Requirement]]:
        for first, second in product(body.transitions, repeat=2):
            ends = first.sources if first.target is None else (first.target,)
            if ends is None or second.sources is None or set(ends) & set(second.sources):
                text = f"{owner} fires {first.name} and then {second.name}"
                lines = tuple(dict.fromkeys([first.span.line, second.span.line]))
                yield (first, second), Requirement(f"pair:{owner}.{first.name}:{second.name}", text, lines)

    def at_start(self, start: Start) -> Keys:
        return frozenset(), ()

    def in_step(self, state: Hashable, step: Step) -> Keys:
        assert isinstance(state, frozenset)
        last, sights = dict(state), []
        for firing in step:
            if not firing.environment and self.part in (None, firing.instance):
                sights.append((firing.instance, (last.get(firing.instance), firing.transition)))
                last[firing.instance] = firing.transition
            for child, _ in firing.born:
                last.pop(child, None)
        return frozenset(last.items()), sights

    def essence(self, firing: Firing) -> Firing | None:
        if firing.environment or not (firing.born or self.part in (None, firing.instance)):
            return None
        return Firing(firing.instance, firing.transition, born=firing.born)

    def parts(self) -> Iterable[Instance]:
        steps = self.graph.space.steps
        return dict.fromkeys(firing.instance for step in steps for firing in step if not firing.environment)


CRITERIA = [
    Criterion("all-states", "every control state of each body", EveryState, is_textual=True),
    Criterion(
        "all-declared-transitions", "every transition as it is written", DeclaredTransitions, is_textual=True
    ),
    Criterion(
        "all-transition-pairs",
        "every two transitions that one instance can fire in a row",
        TransitionPairs,
        True,
    ),
]
