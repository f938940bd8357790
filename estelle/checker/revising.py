"""Checking a text that differs in one place from a checked one, in a small part of the time.

Only the routine or the section that holds the difference is checked again. It is put into the model itself
for a while, so all else keeps its identity, and whatever was worked out for it still holds. A transition
that may act differently, if only by what it calls, is a new object.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from contextlib import ExitStack, contextmanager
from copy import copy
from dataclasses import replace
from itertools import takewhile

from estelle.analysis.reach import called, nodes_of, own_code, reachable
from estelle.checker import declarations, effects, transitions
from estelle.checker.scopes import Scope
from estelle.model import code
from estelle.model.machines import Body, Model, Transition
from estelle.support.copying import with_own_containers
from estelle.support.diagnostics import Source, SourceError, Span
from estelle.syntax import tree
from estelle.syntax.parser import parse, parse_parts

Checker = Callable[..., Model]
"""`specification.check`, given all but the tree and the scopes."""
_LONG_LITERAL = re.compile("[0-9]{10}")
"""One beyond maxint widens all arithmetic."""


class _TooWide(Exception):
    """The difference may bear on more than its routine or section."""


class Revisable:
    def __init__(self, source: Source, check: Checker) -> None:
        self._check, self._tree = check, parse(source)
        self._scopes: dict[Body, Scope] = {}
        self.model = check(self._tree, scopes=self._scopes)
        self._callers = defaultdict[code.Routine, set[Transition]](set)
        for transition in self.model.all_transitions:
            for routine in called(reachable([transition])):
                self._callers[routine].add(transition)

    @contextmanager
    def revised(self, source: Source, start: int, end: int) -> Iterator[Model]:
        """The model of a text that has something else from `start` up to `end`. Raises SourceError.

        If that can be done, it is `model` itself, until the end of the `with`.
        """
        with ExitStack() as undo:
            try:
                model = self._revise(source, start, end, undo)
            except _TooWide:
                undo.close()
                model = self._check(parse(source))
            yield model

    def _revise(self, source: Source, start: int, end: int, undo: ExitStack) -> Model:
        body, parts, touched = self._locate(start, end)
        old = Span(self.model.source, parts[touched[0]].span.start, parts[touched[-1]].span.end)
        new = Span(source, old.start, old.end + len(source.text) - len(old.source.text))
        if _LONG_LITERAL.search(old.text + new.text):
            raise _TooWide
        try:
            fresh = parse_parts(new)
        except SourceError:
            raise _TooWide from None
        scope = self._scope_without(body, old)
        match parts[touched[0] : touched[-1] + 1], fresh:
            case [tree.Routine(block=tree.Block(span=block))], [tree.Routine() as node] if (
                block.start <= start
            ):
                self._revise_routine(scope, node, undo)
            case _:
                self._revise_section(scope, parts, touched, fresh, undo)
        effects.check(scope)
        if scope.context.undeclared:  # The first call of such a primitive gives it its parameters.
            raise _TooWide
        if any(each.severity == "error" for each in scope.context.diagnostics):
            raise SourceError(*scope.context.in_order())
        _set(undo, self.model, source=source)
        return self.model

    def _locate(self, start: int, end: int) -> tuple[Body, list[tree.Node], list[int]]:
        """The innermost body around the stretch, its parts, and the places of those that span it."""
        body, parts = self.model.root, self._tree.parts
        while True:
            touched = [n for n, part in enumerate(parts) if part.span.start <= end and start <= part.span.end]
            if not touched or start < parts[touched[0]].span.start or end > parts[touched[-1]].span.end:
                raise _TooWide
            if len(touched) > 1 or not isinstance(node := parts[touched[0]], tree.Body):
                return body, parts, touched
            body, parts = next(each for each in body.bodies if each.span == node.name.span), node.parts

    def _scope_without(self, body: Body, old: Span) -> Scope:
        """With a context of its own, which lacks what was noted of the old text and of later bodies."""
        twin = with_own_containers(self._scopes[body].context)
        twin.diagnostics = {}
        twin.complete = dict(takewhile(lambda each: each[0] is not body, self._scopes.items()))
        twin.loops = [each for each in twin.loops if not _lies_in(each[0].span, old)]
        twin.borrowed = [each for each in twin.borrowed if not _lies_in(each[0], old)]
        return replace(self._scopes[body], context=twin)

    def _revise_routine(self, scope: Scope, node: tree.Routine, undo: ExitStack) -> None:
        routine = scope.expect(node.heading.name, code.Routine)
        _set(undo, routine, block=None)
        declarations.define_routine(scope, routine, node)
        callers = self._callers[routine]
        for body in {each.body for each in callers}:
            for name in ("initializers", "transitions"):
                _set(undo, body, **{name: [copy(t) if t in callers else t for t in getattr(body, name)]})

    def _revise_section(
        self,
        scope: Scope,
        parts: list[tree.Node],
        touched: list[int],
        fresh: list[tree.Node],
        undo: ExitStack,
    ) -> None:
        openings = [place for place, part in enumerate(parts) if isinstance(part, tree.Section)]
        first = max((place for place in openings if place < touched[0]), default=-1)
        end = min((place for place in openings if place > touched[-1]), default=len(parts))
        section = [*parts[first : touched[0]], *fresh, *parts[touched[-1] + 1 : end]]
        keywords = {part.keyword.key for part in section if isinstance(part, tree.Section)}
        kinds = {*map(type, parts[first + 1 : end]), *({*map(type, fresh)} - {tree.Section})}
        if kinds != {tree.Transition} or len(keywords) != 1:
            raise _TooWide
        body, name = scope.body, "transitions" if "trans" in keywords else "initializers"
        kept, whole = getattr(body, name), parts[first].span._replace(end=parts[end - 1].span.end)
        places = [place for place, each in enumerate(kept) if _lies_in(each.span, whole)]
        _set(undo, body, **{name: (new := list[Transition]())})
        transitions.add_sections(scope, section)
        if name == "initializers" and len(new) != len(places):
            raise _TooWide
        alike = {_wording(kept[place]): kept[place] for place in places}
        new[:] = *kept[: places[0]], *(alike.get(_wording(t), t) for t in new), *kept[places[-1] + 1 :]


def _set(undo: ExitStack, thing: object, **values: object) -> None:
    for name, value in values.items():
        undo.callback(setattr, thing, name, getattr(thing, name))
        setattr(thing, name, value)


def _lies_in(span: Span, other: Span) -> bool:
    return other.start <= span.start < other.end


def _wording(transition: Transition) -> Hashable:
    """Where it is written and all that it inherits, with which of the names in its clauses are bound ones."""
    spans = *transition.clauses.values(), *(each.span for each in transition.guards)
    nodes = (node for part in own_code(transition)[:-1] for node in nodes_of(part))
    names = (node.variable.storage for node in nodes if isinstance(node, code.Name))
    return transition.span, len(transition.choices), *(span.text for span in spans), *names
