"""Which outputs each transition may consume, and the definitions that they may carry."""

from collections import defaultdict
from collections.abc import Iterator

from estelle.analysis.reach import reachable
from estelle.analysis.summaries import Use
from estelle.model import code
from estelle.model.machines import Body, PointType, Transition
from estelle.runtime import links
from estelle.runtime.instances import Port
from estelle.runtime.start import possible_ports, running_bodies
from estelle.runtime.store import Store, Void
from estelle.space.space import Space
from fcce_generators.criteria.dataflow.associations import Association, associations_of
from fcce_generators.options import Granularity


class Messages:
    """Where links never change, an output only meets the transitions that its point leads to."""

    def __init__(self, space: Space, granularity: Granularity) -> None:
        program = space.program
        self._associations = associations_of(program.specification)
        self._granularity = granularity
        self._reached: dict[Body, dict[Use, list[Association]]] = {}
        self.senders: dict[code.Output, list[Transition]] = defaultdict(list)
        for body in running_bodies(program):
            for transition in body.all_transitions:
                for node in reachable([transition]):
                    if isinstance(node, code.Output):
                        self.senders[node].append(transition)
        early = any(each.is_initial for senders in self.senders.values() for each in senders)
        is_fixed = program.is_static and not early and not space.stopped_starting
        self._routes = _routes(space) if is_fixed else None

    def consumed_by(self, transition: Transition, owner: str | None = None) -> Iterator[code.Output]:
        """The outputs that it can consume, in any instance or in the one named `owner`."""
        if (when := transition.when) is None:
            return
        for output, senders in self.senders.items():
            if output.interaction is not when.interaction:
                continue
            assert isinstance(output.point.type, PointType)
            assert isinstance(when.point.type, PointType)
            if self._routes is None:
                if output.point.type.role != when.point.type.role:
                    yield output
                continue
            ends = (far for n in possible_ports(output.point) for far in self._routes[senders[0].body, n])
            numbers = possible_ports(when.point)
            if any(
                far.instance.body is transition.body
                and owner in (None, far.instance.name)
                and any(far.instance.ports[number] is far for number in numbers)
                for far in ends
            ):
                yield output

    def flowing_into(self, output: code.Output, argument: int) -> list[Association]:
        body = self.senders[output][0].body
        if body not in self._reached:
            self._reached[body] = defaultdict(list)
            for association, use in self._associations.uses(body, self._granularity):
                self._reached[body][use].append(association)
        feeding = self._associations.accesses[body].feeds.get((output, argument), set())
        return [each for use, found in self._reached[body].items() if use in feeding for each in found]

    def parameter_uses(self, transition: Transition) -> Iterator[tuple[int, Use]]:
        parameters = transition.when.parameters if transition.when else []
        for event in self._associations.accesses[transition.body].summaries[transition].events:
            if isinstance(event, Use) and event.holder in parameters:
                yield parameters.index(event.holder), event


def _routes(space: Space) -> dict[tuple[Body, int], set[Port]]:
    routes: dict[tuple[Body, int], set[Port]] = defaultdict(set)
    for start, _ in space.starts:
        store = Store(Void(), None)
        store.written = start.contents
        for instance in {place.owner for place in start.contents if place.owner}:
            for number, port in enumerate(instance.ports):
                if isinstance(far := links.route(store, port, space.program.settings.closed)[1], Port):
                    routes[instance.body, number].add(far)
    return routes
