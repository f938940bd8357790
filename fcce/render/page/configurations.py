"""The contents of every configuration that the page names, so that each can be a link."""

from functools import cache
from itertools import islice
from typing import Any

import numpy as np

from estelle.space.space import Space
from fcce.findings import Explanation

SHOWN_STEPS = 60
"""Of a trail."""
_MOST_VALUES = 500


class ConfigurationTable:
    """Each is kept as its difference from the one that was added before it.

    A key is `c7` in the report's graph. A search that numbers them otherwise adds its name, as in `c7-race`.
    """

    def __init__(self) -> None:
        self._pairs: dict[tuple[str, str | None], int] = {}
        self._differences: dict[str, list[int]] = {}
        self._latest: dict[str, str] = {}
        self._first_nodes = cache(
            lambda space: np.unique(space.numbers(np.arange(len(space.nodes))), return_index=True)[1]
        )

    def add(self, space: Space, number: int, search: str = "") -> None:
        if number < 0 or (key := f"c{number}{search}") in self._differences:
            return
        node = int(self._first_nodes(space)[number]) if space.remembers else number
        contents = dict(islice(space.configuration(node).describe().items(), _MOST_VALUES))
        pairs: list[tuple[str, str | None]] = [(name, None) for name in self._latest if name not in contents]
        pairs += [(n, shortened(text)) for n, text in contents.items() if self._latest.get(n) != text]
        self._differences[key] = [self._pairs.setdefault(pair, len(self._pairs)) for pair in pairs]
        self._latest = contents

    def add_trail(self, space: Space, trail: Explanation, search: str = "") -> None:
        for number in (trail.start, *(step.target for step in trail.steps[-SHOWN_STEPS:])):
            self.add(space, number, search)

    def data(self) -> dict[str, Any]:
        return {"pairs": list(self._pairs), "differences": self._differences}


def shortened(text: str, most: int = 300) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}…"
