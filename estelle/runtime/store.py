"""The changes that a step makes to its source configuration."""

from typing import Protocol

from estelle.runtime.facts import Erased, Moved
from estelle.runtime.instances import Message, Place, Value

Queue = tuple[Message, ...]


class Reader(Protocol):
    """A configuration. A firing depends on nothing but what it asks of this."""

    def read(self, place: Place) -> Value: ...

    def head(self, queue: Place) -> Message | None: ...


class Void:
    """The configuration before initialisation."""

    def read(self, place: Place) -> Value:
        return place.blank

    def head(self, queue: Place) -> Message | None:
        return None


def is_full(queue: Queue, bound: int | None) -> bool:
    return bound is not None and len(queue) >= bound


class Store:
    """Pops and appends are only noted, so that a firing does not depend on the rest of a queue."""

    def __init__(self, source: Reader, queue_bound: int | None) -> None:
        self.source = source
        self.queue_bound = queue_bound
        self.written: dict[Place, Value] = {}
        self.popped: set[Place] = set()
        self.appended: dict[Place, Queue] = {}
        self.cut = False
        self.restructured = False
        """Routes or whole queues changed, so the order among simultaneous firings matters."""
        self.upheavals: list[Moved | Erased] = []
        self._admitted: set[Place] = set()

    def copy(self) -> Store:
        twin = Store(self.source, self.queue_bound)
        twin.written, twin.appended = dict(self.written), dict(self.appended)
        twin.popped, twin._admitted = set(self.popped), set(self._admitted)
        twin.cut = self.cut
        return twin

    def read(self, place: Place) -> Value:
        return self.written[place] if place in self.written else self.source.read(place)

    def append(self, message: Message) -> None:
        queue = message.port.queue
        self.appended[queue] = (*self.appended.get(queue, ()), message)

    def whole(self, queue: Place) -> Queue:
        """The queue after the noted pop and appends. From here on it counts as written."""
        if queue not in self.written:
            self.written[queue] = self.source.read(queue)[queue in self.popped :]
        contents: Queue = self.written[queue]
        if queue in self.appended:
            # The bound counts what was there before the step's first output.
            self.cut |= queue not in self._admitted and is_full(contents, self.queue_bound)
            self._admitted.add(queue)
            contents = self.written[queue] = contents + self.appended.pop(queue)
        return contents

    def settle_queues(self) -> None:
        """Apply the noted appends to the queues that count as written."""
        for queue in [queue for queue in self.appended if queue in self.written]:
            self.whole(queue)

    def changes(self) -> dict[Place, Value]:
        """Exactly the places that differ from the source, with whole queues."""
        for queue in [*self.appended, *sorted(self.popped, key=repr)]:
            self.whole(queue)
        return {place: value for place, value in self.written.items() if value != self.source.read(place)}
