"""Other values for a wide input: an implementation can be wrong on some that the text treats alike."""

from collections.abc import Hashable
from functools import cache
from random import Random

from estelle.model.machines import Interaction
from estelle.model.types import Ordinal
from estelle.runtime.inputs import OPEN
from estelle.runtime.instances import Message
from estelle.runtime.steps import given
from estelle.space.space import NodeId
from estelle.space.walks import Arc
from fcce_generators.observable.labels import Label, Sign
from fcce_generators.observable.replay import Replay

_DRAWS = 4
"""For each cell, before it is left as it was."""


class ValueDrawer:
    def __init__(self, replay: Replay, random: Random) -> None:
        self._replay, self._random = replay, random
        self._wide_cells = cache(self._find_wide_cells)

    def can_draw(self, label: Label) -> bool:
        message = self._replay.interface.message(label)
        return bool(message and self._wide_cells(message.interaction))

    def drawn(self, label: Label, source: NodeId) -> Label:
        """The input with other values, for which the same transitions fire and send the same interactions."""
        message = self._replay.interface.message(label)
        return self._replay.interface.label(Sign.INPUT, self._drawn(message, source)) if message else label

    def like(self, arc: Arc, source: NodeId) -> Arc:
        """The same transitions, with drawn values for their inputs."""
        messages = given(arc.step)
        if arc.target < 0 or not any(self._wide_cells(each.interaction) for each in messages):
            return arc
        drawn = tuple(self._drawn(each, source) for each in messages)
        alike = (each for each in self._replay.arcs(source, drawn) if _way(each) == _way(arc))
        return self._random.choice(list(alike) or [arc])

    def _drawn(self, message: Message, source: NodeId) -> Message:
        ways = self._ways(source, message)
        for place, kind in self._wide_cells(message.interaction).items() if ways else ():
            own = message.cells[place]
            for attempt in range(_DRAWS if isinstance(own, int) else 0):
                # Later attempts stay nearer, where the range that goes the same way is narrow.
                reach = (kind.high - kind.low) >> (attempt * (kind.high - kind.low).bit_length() // _DRAWS)
                value = self._random.randint(max(kind.low, own - reach), min(kind.high, own + reach))
                other = message._replace(cells=(*message.cells[:place], value, *message.cells[place + 1 :]))
                if self._ways(source, other) == ways:
                    message = other
                    break
        return message

    def _find_wide_cells(self, interaction: Interaction) -> dict[int, Ordinal]:
        inputs = self._replay.space.program.inputs
        row = next(inputs.rows(interaction, {})) if inputs.is_solved(interaction) else ()
        kinds = (kind for _, kind in interaction.parameters.cells())
        pairs = enumerate(zip(row, kinds, strict=False))
        return {place: kind for place, (cell, kind) in pairs if cell is OPEN and isinstance(kind, Ordinal)}

    def _ways(self, source: NodeId, message: Message) -> set[Hashable]:
        return {_way(arc) for arc in self._replay.arcs(source, (message,)) if given(arc.step)}


def _way(arc: Arc) -> Hashable:
    firings = ((f.instance, f.transition, *(sent.message[:2] for sent in f.outputs)) for f in arc.step)
    return arc.target < 0, *firings
