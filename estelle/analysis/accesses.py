"""What each transition of a body reads and writes: reaching definitions, summarised over the syntax tree.

Each call is followed with its own `var` arguments. Local variables make no definitions: they only carry
what was read on to an `output`. That, recursion and routine parameters are iterated to a fixed point.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from estelle.analysis.reach import is_data, own_code
from estelle.analysis.regions import EVERY_CELL, Holder, Region, Site
from estelle.model import code
from estelle.model.code import Block, Expression, Node, Routine, Storage, Variable
from estelle.model.machines import Body, Transition
from estelle.model.types import Array, Record, Type
lazy from estelle.analysis.code_names import outcomes
lazy from estelle.analysis.summaries import NOTHING, Summary, Use, any_of, either, in_turn, passing


class Frame(NamedTuple):
    """Where the analysis stands in the code."""

    site: Site
    aliases: dict[Variable, Region | None]
    """What the `var` parameters and `with` records of the calls under way stand for."""


def is_persistent(holder: Holder) -> bool:
    return not isinstance(holder, Variable) or holder.storage is Storage.MODULE


class Accesses:
    def __init__(self, body: Body) -> None:
        transitions = body.all_transitions
        self._parameters = {p for t in transitions if t.when for p in t.when.parameters}
        self.feeds: dict[Variable | tuple[code.Output, int], set[Use]] = defaultdict(set)
        """The uses that may flow into each local variable, and into each argument of an `output`."""
        self._actuals: dict[Routine, dict[Routine, None]] = defaultdict(dict)
        """The routines that may be passed for each routine parameter."""
        self._recursive: dict[object, Summary] = {}
        before = None
        while before != (before := self._progress()):
            self._calls: dict[object, Summary | None] = {}
            self.summaries = {transition: self._transition(transition) for transition in transitions}

    def _progress(self) -> object:
        sizes = (sum(map(len, each.values())) for each in (self.feeds, self._actuals))
        return *sizes, dict(self._recursive)

    def _transition(self, transition: Transition) -> Summary:
        frame, guards = Frame(transition, {}), transition.guards
        # All that a guard reads is the transition's own use, even inside the functions that it calls.
        events = self._all(guards, frame).events
        guard = (
            passing(e._replace(site=transition, decides=True) if isinstance(e, Use) else e) for e in events
        )
        clauses = self._all([node for node in own_code(transition)[:-1] if node not in guards], frame)
        return in_turn(*guard, clauses.perhaps(), passing(transition), self._block(transition.block, frame))

    def _block(self, block: Block, frame: Frame) -> Summary:
        events, exit, _ = self._statement(block.statement, frame)
        jumps = events.get(block)
        others = {event: live for event, live in events.items() if event is not block}
        return Summary(others, exit if jumps is None else either(exit, jumps))

    def _all(self, nodes: Iterable[Node], frame: Frame) -> Summary:
        return in_turn(*(self._value(node, frame) for node in nodes))

    def _predicate(self, node: Expression, frame: Frame) -> Summary:
        return self._value(node, frame._replace(site=node))

    # Statements.

    def _statement(self, node: code.Statement | None, frame: Frame) -> Summary:
        if node is None:
            return NOTHING
        frame = frame._replace(site=node)
        ways = self._branches(node)

        def inner(*statements: code.Statement | None) -> Summary:
            summary = in_turn(*(self._statement(each, frame) for each in statements))
            return summary._replace(sources=frozenset())

        match node:
            case code.Compound():
                return inner(*node.statements)
            case code.Assign():
                return self._write(node.target, self._value(node.value, frame), frame)
            case code.If() | code.ForOne():
                test = self._predicate(node.condition, frame)
                arms = (node.then if isinstance(node, code.If) else node.statement), node.otherwise
                taken = any_of(map(in_turn, ways, map(inner, arms), strict=True))
                return in_turn(test if isinstance(node, code.If) else test.repeated(), taken)
            case code.Case():
                cases = map(inner, [*(arm.statement for arm in node.arms), node.otherwise])
                return in_turn(
                    self._value(node.selector, frame), any_of(map(in_turn, ways, cases, strict=False))
                )
            case code.While():
                test = self._predicate(node.condition, frame)
                return in_turn(test, in_turn(ways[0], inner(node.statement), test).repeated(), ways[1])
            case code.Repeat():
                turn = in_turn(inner(*node.statements), self._predicate(node.condition, frame))
                return in_turn(turn, in_turn(ways[1], turn).repeated(), ways[0])
            case code.For():
                limits = self._all([node.first, node.last], frame)
                count = self._write(node.control, NOTHING._replace(sources=limits.sources), frame)
                forget = Summary({}, {holder: {None: sites[None]} for holder, sites in count.exit.items()})
                turns = in_turn(count, ways[0], inner(node.statement)).repeated()
                return in_turn(limits, turns, count, ways[1], forget)
            case code.With():
                region, finding = self._locate(node.record, frame)
                frame = frame._replace(aliases=frame.aliases | {node.alias: region})
                return in_turn(finding, inner(node.statement))
            case code.All():
                return inner(node.statement).repeated()
            case code.Goto():
                return passing(node.leaves)
            case code.Output():
                arguments = [self._value(argument, frame) for argument in node.arguments]
                for number, argument in enumerate(arguments):
                    self.feeds[node, number] |= argument.sources
                return in_turn(self._value(node.point, frame), *arguments)
        return self._all(node.parts(), frame)

    def _branches(self, node: code.Statement) -> list[Summary]:
        return [passing((node, outcome)) for outcome in outcomes(node)]

    # Expressions.

    def _value(self, node: Node, frame: Frame) -> Summary:
        match node:
            case code.Call():
                return self._call(node, frame)
            case code.Binary(operator="and" | "or"):
                return in_turn(self._value(node.left, frame), self._value(node.right, frame).perhaps())
            case code.Exist():
                return self._predicate(node.condition, frame).repeated()
            case code.RequiredCall(name="new", arguments=[pointer]):
                return self._write(pointer, NOTHING, frame)
            case code.RequiredCall(name="pack", arguments=[loose, index, packed]):
                return self._write(packed, self._all([index, loose], frame), frame)
            case code.RequiredCall(name="unpack", arguments=[packed, loose, index]):
                return self._write(loose, self._all([packed, index], frame), frame, is_whole=False)
        if not isinstance(node, code.DESIGNATORS):
            return self._all(node.parts(), frame)
        region, finding = self._locate(node, frame)
        if region is None or not is_data(node.type):
            return finding
        use = Use(frame.site, isinstance(frame.site, Expression), region.holder, region.cells(node.type))
        if is_persistent(use.holder):
            return in_turn(finding, passing(use)._replace(sources=frozenset([use])))
        assert isinstance(use.holder, Variable)
        read = passing(use) if use.holder in self._parameters else NOTHING
        return in_turn(finding, read._replace(sources=frozenset(self.feeds[use.holder])))

    def _write(self, target: Expression, value: Summary, frame: Frame, *, is_whole: bool = True) -> Summary:
        region, finding = self._locate(target, frame)
        before = in_turn(value, finding)
        if region is None or not is_data(target.type):
            return before
        if isinstance(region.holder, Variable) and not is_persistent(region.holder):
            self.feeds[region.holder] |= before.sources
            return before
        return in_turn(before, self._define(region, target.type, frame.site, is_whole and region.is_exact))

    def _define(self, region: Region, kind: Type, site: Site, replaces: bool) -> Summary:
        cells = region.cells(kind)
        return Summary({}, {region.holder: {None: ~cells if replaces else EVERY_CELL, site: cells}})

    def _locate(self, node: Expression, frame: Frame) -> tuple[Region | None, Summary]:
        """Where a designator may lie, and what is read to find it."""
        match node:
            case code.Name(variable=variable) if variable.storage is Storage.REFERENCE:
                return frame.aliases.get(variable), NOTHING
            case code.Name():
                return Region(node.variable, is_exact=True), NOTHING
            case code.Exported():
                return Region(node.variable), self._value(node.owner, frame)
            case code.Dereference():
                return Region(node.type), self._value(node.pointer, frame)
            case code.FieldOf(record=Expression(type=Record() as record)):
                region, finding = self._locate(node.record, frame)
                return region and region.field(record, node.field.offset), finding
            case code.Element(array=Expression(type=Array() as array), index=index):
                region, finding = self._locate(node.array, frame)
                return region and region.element(array, index), in_turn(finding, self._value(index, frame))
        return None, self._value(node, frame)

    # Calls.

    def _call(self, call: code.Call, frame: Frame) -> Summary:
        routine = call.routine
        if routine.primitive:
            arguments = self._all(call.arguments, frame)
            pairs = zip(call.arguments, routine.parameters, strict=True)
            changed = (argument for argument, formal in pairs if formal in routine.var_parameters)
            fed = NOTHING._replace(sources=arguments.sources)
            return in_turn(arguments, *(self._write(a, fed, frame) for a in changed if not routine.result))
        if routine.block is None:
            calls = [replace(call, routine=actual) for actual in self._actuals[routine]]
            return any_of(self._call(each, frame) for each in calls)
        passings, aliases = [], dict(frame.aliases)
        for argument, formal in zip(call.arguments, routine.parameters, strict=True):
            if isinstance(formal, Routine):
                assert isinstance(argument, code.RoutineName)
                actual = argument.routine
                is_parameter = not (actual.block or actual.primitive)
                self._actuals[formal] |= self._actuals[actual] if is_parameter else {actual: None}
            elif formal.storage is Storage.REFERENCE:
                aliases[formal], finding = self._locate(argument, frame)
                passings.append(finding)
            else:
                passings.append(self._value(argument, frame))
                self.feeds[formal] |= passings[-1].sources
        inside = self._routine(routine.block, frame._replace(aliases=aliases))
        result = self.feeds[routine.result] if routine.result else ()
        return in_turn(*passings, inside._replace(sources=frozenset(result)))

    def _routine(self, block: Block, frame: Frame) -> Summary:
        key = block, frozenset(alias for alias in frame.aliases.items() if alias[1])
        if key not in self._calls:
            self._calls[key] = None
            summary = self._calls[key] = self._block(block, frame)
            if key in self._recursive:
                self._recursive[key] = self._recursive[key].or_else(summary)
        found = self._calls[key]
        return self._recursive.setdefault(key, NOTHING) if found is None else found
