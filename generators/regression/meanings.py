"""Value numbering across two specifications: code gets the same number only if it means the same.

A name's number depends on its type and a constant's on its value, so editing a declaration changes its uses.
"""

from collections.abc import Hashable, Iterator
from dataclasses import replace

from estelle.analysis.reach import reachable
from estelle.model import code, types
from estelle.model.code import Block, Routine, Statement, Variable
from estelle.model.machines import Body, Header, Interaction, Point, PointType, Transition
from estelle.support.diagnostics import Span
from fcce_generators.regression.outline import Outline

Home = tuple[str, ...]
"""The names of the bodies and routines that something is declared in."""


def flattened(*statements: Statement | None) -> list[Statement]:
    """Without `begin` and `end`."""
    return [
        inner
        for each in filter(None, statements)
        for inner in (flattened(*each.statements) if isinstance(each, code.Compound) else [each])
    ]


def branches(statement: Statement) -> list[list[Statement]]:
    match statement:
        case code.If():
            return [flattened(statement.then), flattened(statement.otherwise)]
        case code.Case():
            return [*(flattened(arm.statement) for arm in statement.arms), flattened(statement.otherwise)]
        case code.ForOne():
            return [flattened(statement.statement), flattened(statement.otherwise)]
    return [flattened(*(part for part in statement.parts() if isinstance(part, Statement)))]


def routines_in(routines: list[Routine]) -> Iterator[Routine]:
    for routine in routines:
        yield routine
        yield from routines_in(routine.block.routines if routine.block else [])


class Meanings:
    def __init__(self, outline: Outline, numbers: dict[Hashable, int]) -> None:
        """Specifications that are to be compared share `numbers`."""
        self._outline, self._numbers = outline, numbers
        self._known: dict[object, int] = {}
        self.homes: dict[Variable | Routine | Block, Home] = {}
        for path, body in outline.bodies.items():
            self._declare(path, [*body.variables, *body.routines])
            for transition in body.transitions + body.initializers:
                self._declare_block((*path, "#"), transition.block)

    def _declare(self, home: Home, declared: list[Variable | Routine]) -> None:
        for each in declared:
            self.homes[each] = home
            if isinstance(each, Routine):
                inside = (*home, f"#{each.name.lower()}")
                self._declare(inside, [*each.parameters, *([each.result] if each.result else [])])
                if each.block:
                    self._declare_block(inside, each.block)

    def _declare_block(self, home: Home, block: Block) -> None:
        self.homes[block] = home
        self._declare(home, [*block.variables, *block.routines])

    def of(self, part: object) -> Hashable:
        if isinstance(part, list):
            return tuple(map(self.of, part))
        if isinstance(part, str):
            return part.lower()
        if not hasattr(part, "__dict__"):
            return part
        if part not in self._known:
            key = type(part).__name__, self._content(part)
            self._known[part] = self._numbers.setdefault(key, len(self._numbers))
        return self._known[part]

    def head(self, statement: Statement) -> Hashable:
        """All but the statements inside it."""
        if isinstance(statement, code.Case):
            arms = [arm.labels for arm in statement.arms]
            return "Case", self.of([statement.selector, arms, statement.otherwise is None])
        skipped = ("span", "body_span", "then", "otherwise", "statement", "statements")
        fields = [value for name, value in vars(statement).items() if name not in skipped]
        return type(statement).__name__, self.of(fields)

    def _content(self, part: object) -> Hashable:
        match part:
            case Statement():
                return self.head(part), self.of(branches(part))
            case types.Ordinal():
                return self.of([part.low, part.high, list(part.host.labels), part.host is types.CHAR])
            case types.Pointer() | PointType():  # What is reached through one has a type of its own.
                return None
            case Header():
                return self.of(part.name)
            case types.Type():
                return self.of([value for name, value in vars(part).items() if name not in ("name", "size")])
            case Variable():
                return self.of([part.name, part.type]), part.storage, self.homes.get(part)
            case Routine():
                # An empty routine has no statement to mark as changed, so its calls must differ instead.
                is_empty = not (part.block and flattened(part.block.statement))
                heading = [part.name, part.parameters, part.result, part.primitive, is_empty]
                return self.of(heading), self.homes.get(part)
            case Block():
                return self.homes[part]
            case Body():
                return self._outline.paths[part], self.of(part.header.parameters)
            case Point():
                return self.of([part.name, part.type])
            case Interaction():
                return self.of([part.name, part.parameters])
        return self.of([value for value in vars(part).values() if not isinstance(value, Span)])

    def clauses(self, transition: Transition, *, with_block: bool = False) -> Hashable:
        """All that decides whether it is enabled and where it goes, with the routines that this calls."""
        states, timescale = transition.body.states, self._outline.model.timescale
        sources = transition.sources and sorted(states[n].lower() for n in transition.sources)
        target = None if transition.target is None else states[transition.target]
        block = transition.block if with_block else Block([], [], code.Compound(transition.span, []))
        nodes = reachable([replace(transition, block=block)])
        called = [node.routine.block for node in nodes if isinstance(node, code.Call | code.RoutineName)]
        guards = [transition.when, transition.guard, transition.rivals, transition.choices]
        timing = [transition.priority, transition.delay, transition.delay and timescale]
        statements = [flattened(each.statement) for each in [block, *called] if each]
        return self.of([sources, target, guards, timing, statements])

    def sendings(self, transition: Transition) -> Hashable:
        """The outputs that it can make: all that matters of it when it is part of the environment."""
        outputs = (node for node in reachable([transition]) if isinstance(node, code.Output))
        return frozenset(self.of([node.point, node.interaction]) for node in outputs)
