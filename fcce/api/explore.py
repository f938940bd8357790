"""`explore`: the size of a graph, and what is wrong in it."""

from dataclasses import replace
from typing import Unpack

from estelle.space.search import Search
from fcce.findings import Analysis, analyse
from fcce.keywords import SwarmKeywords
from fcce.specification import Specification
from fcce_generators.options import SwarmOptions
lazy from fcce.swarm import Swarm


def explore(specification: Specification, **options: Unpack[SwarmKeywords]) -> Analysis:
    """Search the whole graph, without keeping its edges. With `swarm`, only dive into it."""
    finals, chosen = specification.stated("final"), SwarmOptions.of(options)
    if not chosen.swarm:
        return analyse(Search(specification.space(properties=finals), keep_edges=False).run().exploration())
    swarm = Swarm(specification, finals, chosen)
    analysis, fired = analyse(swarm.excursion.exploration()), swarm.fired
    live = {(t.body.name, t.name) for t in specification.model.transitions if t.span.start in fired}
    analysis.dead = [
        replace(d, reason="no search of the swarm reached it")
        for d in analysis.dead
        if (d.body, d.name) not in live
    ]
    return analysis
