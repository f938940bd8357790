"""What a tester can give or see, in names and plain values that mean the same in any specification."""

from collections.abc import Hashable, Sequence
from enum import IntEnum
from typing import NamedTuple


class Sign(IntEnum):
    OUTPUT, INPUT, SILENCE, WAIT = range(4)


class Label(NamedTuple):
    """Names are in lower case. `!n.data((id: ack, seq: ?))` has two fields, with values `ack` and None."""

    sign: Sign
    point: str = ""
    interaction: str = ""
    fields: tuple[str, ...] = ()
    """The path of each scalar among the parameters, sorted."""
    values: tuple[Hashable, ...] = ()
    """One for each field. A wait has one too: how long it is, in the specification's timescale."""

    @property
    def is_input(self) -> bool:
        return self.sign is Sign.INPUT


SILENCE = Label(Sign.SILENCE)


def values_match(seen: Sequence[object], specified: Sequence[object]) -> bool:
    """Where the specification leaves a value undefined, an implementation may show any."""
    return all(wanted is None or value == wanted for value, wanted in zip(seen, specified, strict=True))


def matches(seen: Label, specified: Label) -> bool:
    return seen == specified or (seen[:-1] == specified[:-1] and values_match(seen.values, specified.values))
