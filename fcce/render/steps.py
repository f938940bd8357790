"""A suite with a line for each step: as text for people, and as CSV for spreadsheets."""

import csv
import io
from collections.abc import Iterable, Iterator
from functools import cache

from estelle.runtime.steps import Step
from estelle.runtime.values import spell_step
from fcce.api.generate import Suite
from fcce.wording import counted

_COLUMNS = ("sequence", "step", "source", "fired", "inputs", "outputs", "target")


def text_pieces(suite: Suite) -> Iterator[str]:
    text = cache(lambda step: (spell_step(step, with_input=False), suite.points.exchange(step)))
    for name, start, moves in suite.walks():
        yield f"{name}: {counted(len(moves), 'step')} from c{start}\n"
        width = min(40, max((len(text(step)[0]) for step, _ in moves), default=0))
        for number, (step, target) in enumerate(moves, 1):
            fired, exchange = text(step)
            yield f"  {number:>3}. {fired:<{width}}  {f'c{target}':<5} {exchange}".rstrip() + "\n"
        yield "\n"


def csv_pieces(suite: Suite) -> Iterator[str]:
    """Every cell of text starts with a name, never with a value, so a spreadsheet finds no formula."""
    points = suite.points

    @cache
    def cells(step: Step) -> str:
        sides = (" ".join(map(points.spell, side(step))) for side in (points.inputs, points.outputs))
        return _quoted([spell_step(step, with_input=False), *sides])

    yield ",".join(_COLUMNS) + "\r\n"
    for name, source, moves in suite.walks():
        if not moves:
            yield f"{name},0,c{source},,,,c{source}\r\n"
        for number, (step, target) in enumerate(moves, 1):
            yield f"{name},{number},c{source},{cells(step)},c{target}\r\n"
            source = target


def _quoted(cells: Iterable[str]) -> str:
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_ALL, lineterminator="").writerow(cells)
    return text.getvalue()
