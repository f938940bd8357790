"""The configuration that the kernel has unpacked, as a firing reads it."""

from functools import partial

from estelle.model.machines import Interaction, Transition
from estelle.runtime.instances import OFFERED, Kind, Message, Place, Value
from estelle.space.kernel.encoding import RADIX
from estelle.space.memo.slots import Layout, OrdinalSlot
from estelle.space.memo.tape import Grouped, Switch, TreeTape
from estelle.symbolic.tracing import Traced, narrow

QUEUE_SWITCH_SIZE = 256


def _head_of(queue: tuple[Message, ...]) -> Message | None:
    return queue[0] if queue else None


def _offer_for(awaited: Interaction | None, offer: Value) -> Value:
    """Without the inputs of other interactions."""
    if not isinstance(offer, tuple):
        return offer
    return tuple(each for each in offer if not isinstance(each, Message) or each.interaction is awaited)


class Recorder:
    """Notes the first read of each place on the tape."""

    def __init__(
        self, layout: Layout, tape: TreeTape, transition: Transition | None, *, is_static: bool, traces: bool
    ) -> None:
        """With `transition`, only that fires."""
        self.tape = tape
        self._transition = transition
        self.known: dict[Place, Value] = {}
        self._layout = layout
        self._is_static = is_static
        self._traces = traces
        self.heads: dict[Place, Message | None] = {}

    def read(self, place: Place) -> Value:
        if place not in self.known:
            self.known[place] = self._first_read(place)
        return self.known[place]

    def _first_read(self, place: Place) -> Value:
        layout = self._layout
        if self._is_static and place.is_structural and place not in layout.slots:
            return layout.unchanged(place)
        slot = layout.slot(place)
        code = int(layout.registers[slot.register])
        if place is OFFERED and self._transition:
            awaited = self._transition.when.interaction if self._transition.when else None
            self.tape.entries.append(Grouped(place, RADIX, code, partial(_offer_for, awaited)))
        elif not isinstance(slot, OrdinalSlot):
            size = QUEUE_SWITCH_SIZE if place.kind is Kind.QUEUE else RADIX
            self.tape.entries.append(Switch(slot.register, size, code))
        elif self._traces:
            number = Traced(self.tape, slot.register, code, 0, (1 << slot.full_width) - 1)
            value = slot.decode(number)  # type: ignore[arg-type]
            narrow(value, slot.kind.low, slot.kind.high)
            return value
        else:
            self.tape.entries.append(Switch(slot.register, min(1 << slot.usual_width, 2 * RADIX), code))
        return slot.decode(code)

    def head(self, queue: Place) -> Message | None:
        if queue not in self.heads:
            slot = self._layout.slot(queue)
            code = int(self._layout.registers[slot.register])
            self.tape.entries.append(Grouped(queue, QUEUE_SWITCH_SIZE, code, _head_of))
            self.heads[queue] = _head_of(slot.decode(code))
        return self.heads[queue]
