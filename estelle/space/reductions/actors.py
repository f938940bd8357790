"""Actors: the parts of a specification that can affect one another through queues alone.

Instances that have no transitions and do not fire their children together are looked through. Each subtree
below them is one actor, so parent priority, synchronous steps, exported variables and changes of structure
all stay inside an actor, and the actors are known once initialisation has run.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, reduce
from operator import or_

from estelle.analysis.clauses import outranking
from estelle.analysis.reach import reachable, restructures
from estelle.model import code
from estelle.model.machines import Body
from estelle.runtime import links
from estelle.runtime.instances import Instance, Place, Port
from estelle.runtime.program import Program
from estelle.runtime.start import Start, is_component, known_instances, possible_ports
from estelle.runtime.store import Store, Void
from estelle.space.memory import watched_systems

ActorSet = int
"""A bit for each actor. Where there are more actors than bits, neighbours share one and count as one."""
MAX_ACTORS = 62


@dataclass
class Traffic:
    """Who can touch a queue."""

    receiver: ActorSet = 0
    senders: ActorSet = 0
    listening: set[int] = field(default_factory=set)
    """The control states of its instance in which its head matters."""
    arrival_disables: bool = False
    """An interaction that arrives can take a step away from the receiver, and not only give it one."""


class Actors:
    def __init__(self, program: Program, starts: list[Start]) -> None:
        self._program = program
        roots = list(self._roots(program.root))
        self.count = min(len(roots), MAX_ACTORS)
        self._bits = {root: 1 << (number * self.count // len(roots)) for number, root in enumerate(roots)}
        self._outputs = cache(_output_ports)
        self.ties: dict[ActorSet, ActorSet] = defaultdict(int)
        """For each actor, those that it always depends on, through routes that can change or a memory."""
        self.traffic: dict[Place, Traffic] = defaultdict(Traffic)
        self._rerouting, self._compound = self._classify()
        for start in starts:
            self._survey(start)
        for group in (*self._remembering(), self._visible()):
            for actor in (1 << bit for bit in range(self.count) if group >> bit & 1):
                self.ties[actor] |= group

    def of(self, instance: Instance) -> ActorSet:
        return sum(self._bits.get(elder, 0) for elder in instance.lineage())

    def _roots(self, instance: Instance) -> Iterator[Instance]:
        body, program = instance.body, self._program
        # A component has environment steps, even if it has no transitions.
        acts = is_component(instance, program) if program.settings.components else body.transitions
        if acts or body.header.module_class.fires_children_together:
            yield instance
        else:
            for child in instance.known_children():
                yield from self._roots(child)

    def _classify(self) -> tuple[ActorSet, ActorSet]:
        """The actors whose routes to others can change, and those that can hold several machines."""
        changing = attaching = running = compound = 0
        traits = cache(_traits)
        for instance in known_instances(self._program):
            actor, (changes, attaches) = self.of(instance), traits(instance.body)
            changing |= actor * changes
            attaching |= actor * attaches
            if instance.body.transitions:
                compound |= actor & running
                running |= actor
        return changing & attaching, compound | changing

    def _remembering(self) -> Iterator[ActorSet]:
        """Actors whose order is remembered: those of a system that keeps selections, and its senders."""
        program, watched = self._program, watched_systems(self._program)
        groups: dict[Instance, ActorSet] = defaultdict(int)
        for instance in known_instances(program):
            senders = reduce(or_, (self.traffic[queue].senders for queue in instance.queues), 0)
            # An arrival starts the timer of a transition with both `when` and `delay`, or lets it run on.
            is_timed = any(each.when and each.delay for each in instance.body.transitions)
            if instance.system in watched:
                groups[instance.system] |= self.of(instance) | senders
            elif is_timed and program.settings.timeouts == "exact":
                groups[instance] |= self.of(instance) | senders
        return iter(groups.values())

    def _visible(self) -> ActorSet:
        """The actors that can change what the properties see. Their order must be kept."""
        visible, group = self._program.visible, 0
        for instance in known_instances(self._program):
            if instance.body in visible.bodies:
                senders = (self.traffic[queue].senders for queue in instance.queues if visible.has_queues)
                group |= reduce(or_, senders, self.of(instance))
        return group

    def _survey(self, start: Start) -> None:
        store = Store(Void(), None)
        store.written = start.contents
        for instance in (
            place.owner for place in start.contents if place.owner and place is place.owner.state
        ):
            actor = self.of(instance)
            self._note_reception(store, instance, actor)
            for number in self._outputs(instance.body):
                _, far = links.route(store, instance.ports[number], self._program.settings.closed)
                if isinstance(far, Port):
                    self.traffic[far.queue].senders |= actor
            for port in instance.external_ports if actor & self._rerouting else ():
                if isinstance(peer := store.read(links.top(store, port).peer), Port):
                    self._tie(actor, links.end_point(store, peer))

    def _tie(self, actor: ActorSet, far: Port) -> None:
        self.traffic[far.queue].senders |= actor
        if other := self.of(far.instance):
            self.ties[actor] |= other
            self.ties[other] |= actor

    def _note_reception(self, store: Store, instance: Instance, actor: ActorSet) -> None:
        body = instance.body
        every_state = range(max(1, len(body.states)))
        for port in instance.ports:
            traffic = self.traffic[port.queue]
            traffic.receiver = actor
            traffic.arrival_disables |= bool(actor & self._compound)
            if isinstance(links.route(store, port, self._program.settings.closed)[1], links.Outside):
                # The outside waits for an empty queue.
                traffic.arrival_disables = True
                traffic.listening.update(every_state)
        hiding = outranking(body)
        for transition in body.transitions:
            for number in possible_ports(transition.when.point) if transition.when else ():
                traffic = self.traffic[instance.ports[number].queue]
                traffic.listening.update(every_state if transition.sources is None else transition.sources)
                traffic.arrival_disables |= transition in hiding


def _output_ports(body: Body) -> set[int]:
    outputs = (node for node in reachable(body.transitions) if isinstance(node, code.Output))
    return {number for output in outputs for number in possible_ports(output.point)}


def _traits(body: Body) -> tuple[bool, bool]:
    """Whether its transitions can change the structure, and whether it attaches a point."""
    changes = any(map(restructures, reachable(body.transitions)))
    return changes, any(isinstance(n, code.Attach) for n in reachable(body.all_transitions))
