"""A sequence's waits and early selections, as data and in words."""

from collections.abc import Callable
from functools import cache
from typing import Any

from estelle.space.timing import Timekeeper
from estelle.space.walks import Walk
from fcce.wording import SELECTED_EARLIER, spell_window


class Timings:
    """For any number of walks, of any spaces."""

    def __init__(self) -> None:
        self._timekeeper: Callable[[Any], Timekeeper] = cache(Timekeeper)

    def data(self, walk: Walk) -> dict[str, Any]:
        """The fields of a SequenceRecord that apply."""
        timekeeper, fields = self._timekeeper(walk.space), dict[str, Any]()
        if moments := timekeeper.moments(walk):
            fields = {
                "waits": [tuple(each.wait) for each in moments],
                "times": [each.time for each in moments],
            }
        if early := timekeeper.early_steps(walk):
            fields["early"] = [position + 1 for position in early]
        return fields

    def remarks(self, walk: Walk) -> dict[int, str]:
        """By position, such as `wait 2..4, at 7`. A step that must come at once has no wait."""
        timekeeper = self._timekeeper(walk.space)
        remarks = {
            position: f"wait {spell_window(wait)}, at {time}"
            for position, (wait, time) in enumerate(timekeeper.moments(walk) or ())
            if wait.most != 0
        }
        for position in timekeeper.early_steps(walk):
            remarks[position] = SELECTED_EARLIER
        return remarks
