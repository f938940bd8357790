"""One configuration, unpacked for reading."""

from collections.abc import Iterator

from estelle.runtime import links
from estelle.runtime.heap import heap_variables
from estelle.runtime.instances import LARGE_VARIABLE, Instance, Message, Place, Port, Value
from estelle.runtime.program import Program
from estelle.runtime.start import is_component, live_instances
from estelle.runtime.values import spell, spell_interaction
from estelle.space.memo.slots import Layout


class Configuration:
    def __init__(self, program: Program, layout: Layout, row: list[int]) -> None:
        self._program = program
        self._layout = layout
        self._codes = {
            place: row[slot.word] >> slot.shift & slot.mask for place, slot in layout.changing().items()
        }

    def read(self, place: Place) -> Value:
        code = self._codes.get(place)
        return self._layout.slots[place].decode(code) if code else self._layout.unchanged(place)

    def head(self, queue: Place) -> Message | None:
        messages: tuple[Message, ...] = self.read(queue)
        return messages[0] if messages else None

    def contents(self) -> dict[Place, Value]:
        """Every place that is not blank."""
        values = {place: self.read(place) for place in (*self._layout.baseline, *self._codes)}
        return {place: value for place, value in values.items() if value != place.blank}

    def instances(self) -> list[Instance]:
        """Those that are alive and count, parents first."""
        return list(self._live(self._program.root))

    def _live(self, instance: Instance) -> Iterator[Instance]:
        if self.read(instance.state) is not None:
            yield from live_instances(self, instance)
        elif not is_component(instance, self._program):
            for child in instance.known_children():
                yield from self._live(child)

    def gates(self) -> dict[Port, links.Outside]:
        """The open points, and the points of components that lead beyond them."""
        found = {}
        for instance in self.instances():
            for port in instance.ports if not instance.body.external else ():
                gate, far = links.route(self, port, self._program.settings.closed)
                if isinstance(far, links.Outside):
                    found[gate] = far
        return found

    def describe(self, *, with_large: bool = True) -> dict[str, str]:
        """The text of each control state, variable, heap, queue and, where those can change, link."""
        return {
            name: text
            for instance in self.instances()
            for name, text in self.describe_instance(instance, with_large=with_large)
        }

    def large_changes(self, earlier: Configuration) -> dict[str, str]:
        """The cells of large variables that differ, each with its text."""
        return {
            repr(place): spell([self.read(place)], place.type)
            for place, code in self._codes.items()
            if code != earlier._codes.get(place, 0)
            and place.type
            and place.owner
            and place in place.owner.large_cells
            and self.read(place.owner.state) is not None
        }

    def describe_instance(self, instance: Instance, *, with_large: bool = True) -> Iterator[tuple[str, str]]:
        body, is_static = instance.body, self._program.is_static
        if body.states or (not is_static and instance.parent):
            yield instance.name, body.states[self.read(instance.state)] if body.states else "alive"
        for variable in body.variables:
            if variable.type.size > LARGE_VARIABLE and not with_large:
                continue
            cells = instance.cells[variable.offset : variable.offset + variable.type.size]
            if cells and not (is_static and cells[0].is_structural):
                yield (
                    instance.qualify(variable.name),
                    spell([self.read(cell) for cell in cells], variable.type),
                )
        for number, (kind, contents) in enumerate(heap_variables(instance, self.read), 1):
            yield instance.qualify(f"^{number}"), spell(contents, kind)
        for queue in instance.queues:
            yield repr(queue), spell_queue(queue, self.read(queue))
        for port in instance.ports if not is_static else ():
            for link in (port.peer, port.down):
                if isinstance(other := self.read(link), Port):
                    yield repr(link), repr(other)


def spell_queue(queue: Place, messages: tuple[Message, ...]) -> str:
    """In a common queue, each interaction is shown with the point that it came in by."""
    texts = (
        ("" if m.port.name == queue.name else f"{m.port.name}.") + spell_interaction(m) for m in messages
    )
    return f"<{', '.join(texts)}>"
