"""How good a selection of tests is."""

from collections.abc import Collection, Hashable, Set
from typing import NamedTuple


class Metrics(NamedTuple):
    """In per cent. One that would divide by nothing is None."""

    reduction: float | None
    precision: float | None
    recall: float | None
    rothermel_harrold_precision: float | None

    @classmethod
    def of(cls, tests: Collection[Hashable], revealing: Set[Hashable], selected: Set[Hashable]) -> Metrics:
        def share(part: int, whole: int) -> float | None:
            return 100 * part / whole if whole else None

        hits, others = len(selected & revealing), len(tests) - len(revealing)
        return cls(
            share(len(tests) - len(selected), len(tests)),
            share(hits, len(selected)),
            share(hits, len(revealing)),
            share(others - (len(selected) - hits), others),
        )
