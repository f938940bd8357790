"""Where interactions go: connections, attachments, and the queues that follow them."""

from typing import NamedTuple

from estelle.model.machines import Interaction, Transition
from estelle.runtime.facts import Moved
from estelle.runtime.instances import Instance, Message, Place, Port
from estelle.runtime.pascal import Failure
from estelle.runtime.store import Reader, Store


class Supplier(NamedTuple):
    """A transition beyond the selected components that can output an interaction to them."""

    instance: Instance
    transition: Transition
    interaction: Interaction


class Outside(NamedTuple):
    """Stands where a peer would: beyond an open point, or beyond the edge of a component."""

    is_open: bool
    suppliers: tuple[Supplier, ...] = ()


def top(store: Reader | Store, port: Port) -> Port:
    while above := store.read(port.up):
        port = above
    return port


def end_point(store: Reader | Store, port: Port) -> Port:
    while below := store.read(port.down):
        port = below
    return port


def route(store: Reader | Store, port: Port, closed: bool) -> tuple[Port, Port | Outside | None]:
    """The topmost point above `port`, and where an output through `port` ends up."""
    gate = top(store, port)
    peer = None if store.read(port.down) else store.read(gate.peer)
    if not isinstance(peer, Port):
        return gate, peer
    far = end_point(store, peer)
    if far.instance.body.external:
        return gate, None if closed else Outside(is_open=True)
    return gate, far


def _require_free(store: Store, port: Port, *links: Place) -> None:
    if any(store.read(link) for link in links):
        raise Failure(f"{port} is already bound")


def connect(store: Store, first: Port, second: Port) -> None:
    for port, peer in ((first, second), (second, first)):
        _require_free(store, port, port.peer, port.up)
        store.written[port.peer] = peer


def disconnect(store: Store, port: Port) -> None:
    peer = store.read(port.peer)
    if isinstance(peer, Port):
        store.written[port.peer] = store.written[peer.peer] = None


def attach(store: Store, outer: Port, inner: Port, relieved: set[Place]) -> None:
    _require_free(store, outer, outer.down)
    _require_free(store, inner, inner.peer, inner.up)
    store.written[outer.down], store.written[inner.up] = inner, outer
    _move(store, outer, end_point(store, inner), relieved)


def detach(store: Store, outer: Port, relieved: set[Place], keep: bool = True) -> None:
    if inner := store.read(outer.down):
        _move(store, end_point(store, inner), outer if keep else None, relieved)
        store.written[outer.down] = store.written[inner.up] = None


def _move(store: Store, source: Port, target: Port | None, relieved: set[Place]) -> None:
    """Take a point's interactions out of its queue, and put them at the back of the target's."""
    store.restructured = True
    store.upheavals.append(Moved(source, None if target and target.instance.body.external else target))
    queue = store.whole(source.queue)
    if queue and queue[0].port is source:
        relieved.add(source.queue)
    store.written[source.queue] = tuple(message for message in queue if message.port is not source)
    if target and not target.instance.body.external:
        moved = tuple(Message(target, *message[1:]) for message in queue if message.port is source)
        store.written[target.queue] = store.whole(target.queue) + moved
