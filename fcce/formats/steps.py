"""Sequences with a line for each step: as text for people, and as CSV for spreadsheets."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import pairwise

from estelle.runtime.values import spell_step
from estelle.space.space import Space, StepId
from estelle.space.walks import Walk
from fcce.formats.timing import Timings
from fcce.wording import counted, numbered, remarked
from fcce_generators.observable.interface import Interface

_COLUMNS = ("sequence", "step", "source", "fired", "inputs", "outputs", "target")


def text_pieces(walks: Iterable[Walk]) -> Iterator[str]:
    interface, timings = cache(Interface), Timings()

    @cache
    def texts(space: Space, number: StepId) -> tuple[str, str]:
        step = space.steps[number]
        return spell_step(step, with_input=False), interface(space).exchange(step)

    for walk in walks:
        yield f"{walk.id}: {counted(len(walk.steps), 'step')} from c{walk.start}\n"
        steps, remarks = list[tuple[str, str]](), timings.remarks(walk)
        for number, target in zip(walk.steps.tolist(), walk.configurations.tolist(), strict=True):
            fired, exchange = texts(walk.space, number)
            steps.append((remarked(fired, remarks.get(len(steps))), f"c{target:<4} {exchange}"))
        yield from (f"{line}\n" for line in numbered(steps))
        yield "\n"


def csv_pieces(walks: Sequence[Walk]) -> Iterator[str]:
    """Every cell of text starts with a name, never with a value, so a spreadsheet finds no formula."""
    interface = cache(Interface)

    @cache
    def cells(space: Space, number: StepId) -> str:
        step, seen, text = space.steps[number], interface(space), io.StringIO()
        sides = (" ".join(map(seen.spell_message, side(step))) for side in (seen.inputs, seen.outputs))
        row = [spell_step(step, with_input=False), *sides]
        csv.writer(text, quoting=csv.QUOTE_ALL, lineterminator="").writerow(row)
        return text.getvalue()

    timings, has_timing = (
        Timings(),
        any(walk.space.program.is_timed or walk.space.remembers for walk in walks),
    )
    yield ",".join((*_COLUMNS, "timing") if has_timing else _COLUMNS) + "\r\n"
    for walk in walks:
        if not len(walk.steps):
            yield f"{walk.id},0,c{walk.start},,,,c{walk.start}{',' if has_timing else ''}\r\n"
        ends, remarks = pairwise([walk.start, *walk.configurations.tolist()]), timings.remarks(walk)
        for position, (number, (source, target)) in enumerate(zip(walk.steps.tolist(), ends, strict=True)):
            timing = f',"{remarks.get(position, "")}"' if has_timing else ""
            yield f"{walk.id},{position + 1},c{source},{cells(walk.space, number)},c{target}{timing}\r\n"
