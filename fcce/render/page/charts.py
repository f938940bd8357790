"""The data from which the page's script draws message sequence charts."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from estelle.runtime.instances import Instance
from estelle.runtime.steps import Step
from fcce.formats.charts import lifeline_name, lifelines, marks_with_lives
from fcce.formats.timing import Timings
from fcce.render.page.configurations import shortened
from fcce.render.page.evidence import MOST_STEPS, Chart, Evidence

_LONGEST_LABEL = 90
Alive = tuple[Instance, ...]


def chart_data(evidence: Evidence) -> dict[str, Any]:
    numbers, timings, charts = dict[tuple[Step, Alive, Alive], int](), Timings(), []
    for chart in (*evidence.examples, *evidence.charts):
        for number in chart.configurations:
            evidence.configurations.add(chart.space, number, chart.search)
        charts.append(
            {name: getattr(chart, name) for name in ("size", "remark", "is_whole", "is_legal", "search")}
            | {
                "name": chart.walk.id,
                "start": chart.configurations[0],
                "steps": [numbers.setdefault(each, len(numbers)) for each in _steps_among_instances(chart)],
                "targets": chart.configurations[1:],
                "timing": {at: text for at, text in timings.remarks(chart.walk).items() if at < MOST_STEPS},
            }
        )
    shown = [marks_with_lives(*each) for each in numbers]
    # Properties have a program of their own, whose instances are the same only by name.
    names = list(dict.fromkeys(map(lifeline_name, lifelines(mark for step in shown for mark in step))))
    places = {name: place for place, name in enumerate(names)}
    steps = [
        [
            [
                kind,
                *(places[lifeline_name(end)] for end in (source, target)),
                shortened(text, _LONGEST_LABEL),
                line,
            ]
            for kind, source, target, text, line in step
        ]
        for step in shown
    ]
    return {"lifelines": names, "steps": steps, "charts": charts}


def _steps_among_instances(chart: Chart) -> Iterator[tuple[Step, Alive, Alive]]:
    """Each step with the instances before and after it, where those can change."""
    space = chart.walk.space
    alive = cache(
        lambda node: () if space.program.is_static else tuple(space.configuration(node).instances())
    )
    before = alive(chart.walk.start) if chart.walk.start >= 0 else ()
    for arc in chart.walk.arcs(MOST_STEPS):
        after = alive(arc.target) if arc.target >= 0 else before
        yield arc.step, before, after
        before = after
