"""Changes to state machines, to their interfaces and to the structure.

Removing a clause would change what later transitions inherit, so it is neutralised: `provided true`.
"""

from collections.abc import Iterator
from itertools import chain, combinations, islice, pairwise

from estelle.model import code
from estelle.model.machines import Body, Header, Interaction, Point, PointType
from estelle.model.types import Ordinal, Type
from estelle.syntax import tree
from fcce_generators.mutation.sites import Change, CodeSite, Edit, Sites, Written, host, inserting, replacing

_MOST_ALTERNATIVES = 8
"""Of the values of a type, or the points of an array."""

# Machines.


def _adding(written: Written, clause: str) -> Change:
    """Add a clause. If the next transition opens with that keyword, a `trans` keeps it from inheriting."""
    edits = [inserting(written.end_of_clauses, f" {clause}" if written.node.clauses else f"{clause} ")]
    after = written.after
    if after and after.clauses and clause.startswith(after.clauses[0].keyword):
        edits.append(inserting(after.span.start, "trans "))
    return tuple(edits)


def delete_transition(sites: Sites) -> Iterator[Change]:
    for written in sites.transitions:
        span, after = written.node.span, written.after
        opening = after.clauses[0].keyword if after and after.clauses else None
        # Keep the leading clauses that the next transition inherits.
        replaced = [clause for clause in written.node.clauses if clause.keyword == opening]
        inheritable = written.before.clauses if written.before else {}
        would_inherit = opening in inheritable and opening not in written.transition.clauses
        start = replaced[-1].span.start if replaced else span.start
        yield (Edit(start, span.end, "trans" if would_inherit else ""),)


def change_from(sites: Sites) -> Iterator[Change]:
    for written in sites.transitions:
        states, sources = written.transition.body.states, written.transition.sources
        if sources is None and len(states) > 1:
            yield from (_adding(written, f"from {state}") for state in states)
        for clause in written.own(tree.FromClause):
            kept = [states[number] for number in sources or ()]
            lists = [[name for name in kept if name != out] for out in kept]
            lists += [[*rest, other] for rest in lists for other in states if other not in kept]
            yield from ((replacing(clause.span, f"from {', '.join(names)}"),) for names in lists if names)


def _change_target(transitions: list[Written]) -> Iterator[Change]:
    for written in transitions:
        transition = written.transition
        stays = transition.sources if len(transition.sources or ()) == 1 else None
        present = (transition.target,) if transition.target is not None else stays or ()
        states = transition.body.states if len(transition.body.states) > 1 else []
        for state in (name for number, name in enumerate(states) if number not in present):
            if "to" not in transition.clauses:
                yield _adding(written, f"to {state}")
            yield from ((replacing(clause.span, f"to {state}"),) for clause in written.own(tree.ToClause))


def change_to(sites: Sites) -> Iterator[Change]:
    return _change_target(sites.transitions)


def change_initial(sites: Sites) -> Iterator[Change]:
    return _change_target(sites.initializers)


def change_priority(sites: Sites) -> Iterator[Change]:
    for written in sites.transitions:
        transition, rivals = written.transition, written.transition.body.transitions
        if transition.priority is None and len(rivals) > 1:
            yield _adding(written, "priority 0")
        ranks = {rival.priority for rival in rivals if rival.priority is not None}
        for clause in written.own(tree.PriorityClause):
            others = {max(0, min(ranks) - 1), *ranks, max(ranks) + 1} - {transition.priority}
            yield from ((replacing(clause.value.span, str(rank)),) for rank in sorted(map(int, others)))


def _guards(sites: Sites) -> list[tree.ProvidedClause]:
    everything = sites.transitions + sites.initializers
    return [clause for written in everything for clause in written.own(tree.ProvidedClause)]


def drop_guard(sites: Sites) -> Iterator[Change]:
    return ((replacing(clause.span, "provided true"),) for clause in _guards(sites))


def negate_guard(sites: Sites) -> Iterator[Change]:
    spans = (clause.condition.span for clause in _guards(sites) if clause.condition)
    return ((replacing(span, f"not ({span.text})"),) for span in spans)


def drop_delay(sites: Sites) -> Iterator[Change]:
    clauses = (clause for written in sites.transitions for clause in written.own(tree.DelayClause))
    return ((replacing(clause.span, "delay(0)"),) for clause in clauses)


def add_delay(sites: Sites) -> Iterator[Change]:
    plain = (each for each in sites.transitions if not (each.transition.delay or each.transition.when))
    return (_adding(written, "delay(1)") for written in plain)


# Interfaces.


def _points(points: list[Point], like: Type, owner: str = "") -> list[str]:
    """The names of the points that have the channel and role of `like`."""
    assert isinstance(like, PointType)
    cells = ((point.name + path, kind) for point in points for path, kind in point.type.cells())
    alike = (
        owner + name
        for name, kind in cells
        if isinstance(kind, PointType) and (kind.channel, kind.role) == (like.channel, like.role)
    )
    return list(islice(alike, _MOST_ALTERNATIVES))


def _interactions(point: Type, present: Interaction, *, sent: bool) -> list[Interaction]:
    assert isinstance(point, PointType)
    return [each for each in point.interactions(sent=sent) if each is not present]


def _values(kind: Type, site: CodeSite) -> list[str]:
    if not isinstance(kind, Ordinal):
        return site.alternatives(kind)
    values = kind.values if len(kind.values) <= _MOST_ALTERNATIVES else (kind.low, kind.high)
    return [kind.spell(value) for value in values]


def drop_output(sites: Sites) -> Iterator[Change]:
    return ((replacing(output.span, ""),) for output, _ in sites.of(code.Output))


def repeat_output(sites: Sites) -> Iterator[Change]:
    spans = (output.span for output, _ in sites.of(code.Output))
    return ((replacing(span, f"begin {span.text}; {span.text} end"),) for span in spans)


def reorder_outputs(sites: Sites) -> Iterator[Change]:
    for node, _ in sites.of(code.Statement):
        if isinstance(node, code.Compound | code.Repeat):
            spans = (each.span for each in node.statements if isinstance(each, code.Output))
            yield from ((replacing(a, b.text), replacing(b, a.text)) for a, b in pairwise(spans))


def change_point(sites: Sites) -> Iterator[Change]:
    for output, site in sites.of(code.Output):
        names = _points(site.unit.body.points, output.point.type)
        yield from ((replacing(output.point.span, name),) for name in names)


def change_interaction(sites: Sites) -> Iterator[Change]:
    """It keeps the arguments that fit, and makes up the others."""
    for output, site in sites.of(code.Output):
        for other in _interactions(output.point.type, output.interaction, sent=True):
            arguments = []
            for parameter in other.parameters.fields:
                fitting = [a.span.text for a in output.arguments if host(a.type) is host(parameter.type)]
                arguments += ([a for a in fitting if a not in arguments] or _values(parameter.type, site))[:1]
            listed = f"({', '.join(arguments)})" if arguments else ""
            yield (replacing(output.span, f"output {output.point.span.text}.{other.name}{listed}"),)


def change_arguments(sites: Sites) -> Iterator[Change]:
    for output, site in sites.of(code.Output):
        for argument, parameter in zip(output.arguments, output.interaction.parameters.fields, strict=True):
            yield from ((replacing(argument.span, value),) for value in _values(parameter.type, site))
        for a, b in combinations(output.arguments, 2):
            if host(a.type) is host(b.type):
                yield replacing(a.span, b.span.text), replacing(b.span, a.span.text)


def change_when(sites: Sites) -> Iterator[Change]:
    for written in sites.transitions:
        for clause in written.own(tree.WhenClause):
            when = written.transition.when
            assert when
            for name in _points(written.transition.body.points, when.point.type):
                yield (replacing(clause.point.span, name),)
            for other in _interactions(when.point.type, when.interaction, sent=False):
                fits = len(clause.parameters or ()) == len(other.parameters.fields)
                end = clause.interaction.span.end if fits else clause.span.end
                yield (Edit(clause.interaction.span.start, end, other.name),)


def change_queue(sites: Sites) -> Iterator[Change]:
    other = {"individual": "common", "common": "individual"}
    defaults = [option.discipline for option in sites.declared(tree.DefaultQueue)]
    ends = sites.declared(tree.ChannelEnd)
    for word in defaults + [end.discipline for end in ends if end.discipline]:
        yield (replacing(word.span, other[word.key]),)
    default = defaults[0].key if defaults else "individual"
    yield from ((inserting(end.span.end, f" {other[default]} queue"),) for end in ends if not end.discipline)


# Structure.


def _link_ends(body: Body, like: Type) -> list[str]:
    children = ((v.name + path, kind) for v in body.variables for path, kind in v.type.cells())
    theirs = (_points(kind.points, like, f"{name}.") for name, kind in children if isinstance(kind, Header))
    return [*_points(body.points, like), *islice(chain.from_iterable(theirs), _MOST_ALTERNATIVES)]


def drop_link(sites: Sites) -> Iterator[Change]:
    return ((replacing(link.span, ""),) for link, _ in sites.of((code.Connect, code.Attach)))


def redirect_link(sites: Sites) -> Iterator[Change]:
    for link, site in sites.of((code.Connect, code.Attach)):
        for end in link.parts():
            assert isinstance(end, code.Expression)
            yield from ((replacing(end.span, name),) for name in _link_ends(site.unit.body, end.type))


def change_body(sites: Sites) -> Iterator[Change]:
    for init, site in sites.of(code.Init):
        others = (body for body in site.unit.body.bodies if body.header is init.body.header)
        yield from ((replacing(init.body_span, body.name),) for body in others)


def swap_ending(sites: Sites) -> Iterator[Change]:
    for ending, _ in sites.of(code.Release):
        old, new = ("terminate", "release") if ending.terminate else ("release", "terminate")
        yield (Edit(ending.span.start, ending.span.start + len(old), new),)


def swap_class(sites: Sites) -> Iterator[Change]:
    words = [node.module_class for node in sites.declared(tree.Root)]
    for word in filter(None, words + [header.module_class for header in sites.declared(tree.Header)]):
        old, new = ("process", "activity") if word.key.endswith("process") else ("activity", "process")
        yield (replacing(word.span, word.key.replace(old, new)),)
