"""What a space starts from."""

from estelle.runtime.firing import Supply
from estelle.runtime.instances import Port
from estelle.runtime.links import Outside
from estelle.runtime.program import Program
from estelle.runtime.start import Start, starts
from estelle.support.stops import Cause, Stop, Stopped
from estelle.support.watch import Watch


def initial_outcomes(program: Program, watch: Watch) -> tuple[list[Start], Stop | None]:
    """With the reason why some are missing, if they are."""
    outcomes: list[Start] = []
    limit = watch.limits.branching
    try:
        for start in starts(program):
            if 0 < limit == len(outcomes):
                raise Stopped(Cause.BRANCHING, f"initialisation has more than {limit:,} outcomes")
            outcomes.append(start)
            if len(outcomes) > 1:
                watch.poll()
    except Stopped as stopped:
        return outcomes, stopped.stop
    return outcomes, None


def supplies(outcomes: list[Start]) -> list[Supply]:
    """The environment steps of selected components."""
    found: dict[Supply, None] = {}
    for start in outcomes:
        for place, peer in start.contents.items():
            if isinstance(peer, Outside) and peer.suppliers and place.owner:
                gate: Port = next(port for port in place.owner.ports if port.peer is place)
                found |= dict.fromkeys(Supply(gate, supplier) for supplier in peer.suppliers)
    return sorted(found, key=lambda supply: supply.supplier.transition.span.start)
