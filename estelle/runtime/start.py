"""Initialisation: the initial configurations, their open points, and component selection."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from estelle.analysis.reach import reachable
from estelle.model import code
from estelle.model.machines import Body
from estelle.model.types import Array
from estelle.runtime import links
from estelle.runtime.chooser import Disabled, each_way
from estelle.runtime.instances import Instance, Place, Port, Value
from estelle.runtime.pascal import Failure
from estelle.runtime.program import Program
from estelle.runtime.run import Execution, Journal
from estelle.runtime.store import Reader, Store, Void
from estelle.support.diagnostics import Diagnostic, OptionError, did_you_mean


class Start(NamedTuple):
    """One outcome of initialisation."""

    contents: dict[Place, Value]
    """Every place that is not blank."""
    journal: Journal
    failure: Diagnostic | None = None


def live_instances(reader: Reader | Store, root: Instance) -> Iterator[Instance]:
    yield root
    for child in root.children(reader.read):
        yield from live_instances(reader, child)


def starts(program: Program) -> Iterator[Start]:
    for chooser in each_way():
        store, journal = Store(Void(), None), Journal(chooser)
        try:
            with suppress(Disabled):
                Execution(program, program.root, store, journal).initialize()
                _open_loose_points(program, store)
                contents = store.changes()
                yield Start(_select(program, store) if program.settings.components else contents, journal)
        except Failure as failure:
            yield Start({}, journal, program.diagnose(failure, None))


def _open_loose_points(program: Program, store: Store) -> None:
    root = program.root
    if program.settings.closed or any(isinstance(n, code.Connect) for n in reachable(root.body.transitions)):
        return
    for child in root.children(store.read):
        for port in child.external_ports:
            if store.read(port.peer) is None:
                store.written[port.peer] = links.Outside(is_open=True)


def is_component(instance: Instance, program: Program) -> bool:
    return instance.name.lower() in map(_as_named, program.settings.components)


def _as_named(component: str) -> str:
    """`Grid[1, 2]` is the instance `grid[1][2]`."""
    return "".join(component.lower().split()).replace(",", "][")


def _select(program: Program, store: Store) -> dict[Place, Value]:
    """Only the components' places, with links that skip all that does not run."""
    everyone = list(live_instances(store, program.root))
    running = [instance for instance in everyone if runs(instance, program)]
    if not running:
        raise Disabled  # This outcome has no component to look at.
    kept = set(running)
    contents = {place: value for place, value in store.changes().items() if place.owner in kept}
    suppliers = _suppliers(store, [instance for instance in everyone if instance not in kept])
    for instance in running:
        for port in instance.external_ports if instance.parent not in kept else ():
            contents.pop(port.up, None)
            contents[port.peer] = _beyond(program, store, port, kept, suppliers)
    return contents


def _beyond(
    program: Program,
    store: Store,
    port: Port,
    kept: set[Instance],
    suppliers: dict[Port, list[links.Supplier]],
) -> Port | links.Outside | None:
    peer: Port | links.Outside | None = store.read(links.top(store, port).peer)
    while isinstance(peer, Port) and peer.instance not in kept:
        below = store.read(peer.down)
        if below is None:
            is_open = peer.instance.body.external and not program.settings.closed
            return links.Outside(is_open, tuple(suppliers.get(peer, ())))
        peer = below
    return peer


def _suppliers(store: Store, others: list[Instance]) -> dict[Port, list[links.Supplier]]:
    found: dict[Port, dict[links.Supplier, None]] = {}
    for instance in others:
        for transition in instance.body.transitions:
            for node in reachable([transition]):
                if isinstance(node, code.Output):
                    for number in possible_ports(node.point):
                        supplier = links.Supplier(instance, transition, node.interaction)
                        found.setdefault(instance.ports[number], {})[supplier] = None
    return {port: list(suppliers) for port, suppliers in found.items()}


def possible_ports(point: code.Expression) -> list[int]:
    """The numbers of the points that an expression can stand for, as far as its text tells."""
    if isinstance(point, code.PointName):
        return [point.point.offset]
    assert isinstance(point, code.Element)
    assert isinstance(point.array.type, Array)
    indices, index = point.array.type.index.values, point.index
    fixed = index.value if isinstance(index, code.Constant) else None
    positions = [position for position, value in enumerate(indices) if fixed in (None, value)]
    return [
        start + position * point.type.size for start in possible_ports(point.array) for position in positions
    ]


def known_instances(program: Program) -> list[Instance]:
    """Every instance that was ever seen, parents first."""
    instances = [program.root]
    for instance in instances:
        instances += instance.known_children()
    return instances


def runs(instance: Instance, program: Program) -> bool:
    return not program.settings.components or any(is_component(i, program) for i in instance.lineage())


def running_bodies(program: Program) -> list[Body]:
    """The bodies that component selection does not leave out."""
    if not program.settings.components:
        return program.specification.bodies
    selected = [instance for instance in known_instances(program) if is_component(instance, program)]
    running: set[Body] = set()
    pending = [instance.body for instance in selected]
    while pending:
        if (body := pending.pop()) not in running:
            running.add(body)
            nodes = reachable(body.all_transitions)
            pending += [*body.bodies, *(node.body for node in nodes if isinstance(node, code.Init))]
    return [body for body in program.specification.bodies if body in running]


def require_components(program: Program) -> None:
    """Once initialisation has run, refuse a component that it never created."""
    names = [instance.name for instance in known_instances(program)]
    for wanted in program.settings.components:
        if _as_named(wanted) not in map(str.lower, names):
            hint = did_you_mean(wanted, names) or f"there are: {', '.join(names[1:21] or names)}"
            raise OptionError("components", f"initialisation creates no instance {wanted}", hint)
