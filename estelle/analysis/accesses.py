"""A body's code read for its definitions and uses. Each call is followed with its own `var` arguments.

Local variables make no definitions of their own: they only carry what was read on to an `output`. That,
recursion and routine parameters are settled by reading everything again until nothing is added.
"""

from collections import defaultdict
from typing import NamedTuple

from estelle.analysis.code_names import outcomes
from estelle.analysis.reach import is_data, own_code
from estelle.analysis.regions import EVERY_CELL, Holder, Region, Site
from estelle.analysis.summaries import NOTHING, Summary, Use, any_of, either, in_turn, passing
from estelle.model import code
from estelle.model.code import Block, Expression, Node, Routine, Storage, Variable
from estelle.model.machines import Body, Transition
from estelle.model.types import Array

_DESIGNATORS = (code.Name, code.Exported, code.Element, code.FieldOf, code.Dereference)


class _Place(NamedTuple):
    region: Region | None
    is_sure: bool = False
    """A write certainly goes to just these cells."""


class _Context(NamedTuple):
    site: Site
    aliases: dict[Variable, _Place]


def is_persistent(holder: Holder) -> bool:
    return not isinstance(holder, Variable) or holder.storage is Storage.MODULE


class Reading:
    def __init__(self, body: Body) -> None:
        transitions = [*body.initializers, *body.transitions]
        self._parameters = {p for t in transitions if t.when for p in t.when.parameters}
        self.feeds: dict[Variable | tuple[code.Output, int], set[Use]] = defaultdict(set)
        """The uses that may flow into each local variable, and into each argument of an `output`."""
        self._actuals: dict[Routine, dict[Routine, None]] = defaultdict(dict)
        self._recursive: dict[object, Summary] = {}
        before = None
        while before != (before := self._progress()):
            self._calls: dict[object, Summary | None] = {}
            self.summaries = {transition: self._transition(transition) for transition in transitions}

    def _progress(self) -> object:
        sizes = (sum(map(len, each.values())) for each in (self.feeds, self._actuals))
        return *sizes, dict(self._recursive)

    def _transition(self, transition: Transition) -> Summary:
        context, guards = _Context(transition, {}), [transition.guard, *(transition.rivals or ())]
        events = self._all(guards, context).events
        guard = (
            passing(e._replace(site=transition, decides=True) if isinstance(e, Use) else e) for e in events
        )
        clauses = self._all([node for node in own_code(transition)[:-1] if node not in guards], context)
        return in_turn(*guard, clauses.perhaps(), passing(transition), self._block(transition.block, context))

    def _block(self, block: Block, context: _Context) -> Summary:
        events, exit, _ = self._statement(block.statement, context)
        jumps = events.get(block)
        others = {event: live for event, live in events.items() if event is not block}
        return Summary(others, exit if jumps is None else either(exit, jumps))

    def _all(self, nodes: "list[Node | None] | list[Node] | list[Expression]", context: _Context) -> Summary:
        return in_turn(*(self._value(node, context) for node in nodes if node))

    def _predicate(self, node: Expression, context: _Context) -> Summary:
        return self._value(node, context._replace(site=node))

    # Statements.

    def _statement(self, node: code.Statement | None, context: _Context) -> Summary:
        if node is None:
            return NOTHING
        context = context._replace(site=node)
        ways = [passing((node, outcome)) for outcome in outcomes(node)]

        def inner(*statements: code.Statement | None) -> Summary:
            return in_turn(*(self._statement(each, context) for each in statements))._replace(
                sources=frozenset()
            )

        match node:
            case code.Compound():
                return inner(*node.statements)
            case code.Assign():
                return self._write(node.target, self._value(node.value, context), context)
            case code.If() | code.ForOne():
                test = self._predicate(node.condition, context)
                arms = (node.then if isinstance(node, code.If) else node.statement), node.otherwise
                taken = any_of(map(in_turn, ways, map(inner, arms)))
                return in_turn(test if isinstance(node, code.If) else test.repeated(), taken)
            case code.Case():
                cases = map(inner, [*(arm.statement for arm in node.arms), node.otherwise])
                return in_turn(self._value(node.selector, context), any_of(map(in_turn, ways, cases)))
            case code.While():
                test = self._predicate(node.condition, context)
                return in_turn(test, in_turn(ways[0], inner(node.statement), test).repeated(), ways[1])
            case code.Repeat():
                turn = in_turn(inner(*node.statements), self._predicate(node.condition, context))
                return in_turn(turn, in_turn(ways[1], turn).repeated(), ways[0])
            case code.For():
                limits = self._all([node.first, node.last], context)
                count = self._write(node.control, NOTHING._replace(sources=limits.sources), context)
                forget = Summary({}, {holder: {None: sites[None]} for holder, sites in count.exit.items()})
                turns = in_turn(count, ways[0], inner(node.statement)).repeated()
                return in_turn(limits, turns, count, ways[1], forget)
            case code.With():
                place, finding = self._locate(node.record, context)
                context = context._replace(aliases=context.aliases | {node.alias: place})
                return in_turn(finding, inner(node.statement))
            case code.All():
                return inner(node.statement).repeated()
            case code.Goto():
                return passing(node.leaves)
            case code.Output():
                arguments = [self._value(argument, context) for argument in node.arguments]
                for number, argument in enumerate(arguments):
                    self.feeds[node, number] |= argument.sources
                return in_turn(self._value(node.point, context), *arguments)
        return self._all(list(node.parts()), context)

    # Expressions.

    def _value(self, node: Node, context: _Context) -> Summary:
        match node:
            case code.Call():
                return self._call(node, context)
            case code.Binary(operator="and" | "or"):
                return in_turn(self._value(node.left, context), self._value(node.right, context).perhaps())
            case code.Exist():
                return self._predicate(node.condition, context).repeated()
            case code.RequiredCall(name="write" | "writeln"):
                return NOTHING
            case code.RequiredCall(name="new", arguments=[pointer]):
                return self._write(pointer, NOTHING, context)
            case code.RequiredCall(name="pack", arguments=[loose, index, packed]):
                return self._write(packed, self._all([index, loose], context), context)
            case code.RequiredCall(name="unpack", arguments=[packed, loose, index]):
                return self._write(loose, self._all([packed, index], context), context, is_whole=False)
        if not isinstance(node, _DESIGNATORS):
            return self._all(list(node.parts()), context)
        (region, _), finding = self._locate(node, context)
        if region is None or not is_data(node.type):
            return finding
        use = Use(context.site, isinstance(context.site, Expression), region.holder, region.cells(node.type))
        if is_persistent(use.holder):
            return in_turn(finding, passing(use)._replace(sources=frozenset([use])))
        assert isinstance(use.holder, Variable)
        read = passing(use) if use.holder in self._parameters else NOTHING
        return in_turn(finding, read._replace(sources=frozenset(self.feeds[use.holder])))

    def _write(
        self, target: Expression, value: Summary, context: _Context, *, is_whole: bool = True
    ) -> Summary:
        (region, is_sure), finding = self._locate(target, context)
        before = in_turn(value, finding)
        if region is None or not is_data(target.type):
            return before
        if isinstance(region.holder, Variable) and not is_persistent(region.holder):
            self.feeds[region.holder] |= before.sources
            return before
        cells = region.cells(target.type)
        kept = ~cells if is_sure and is_whole else EVERY_CELL
        return in_turn(before, Summary({}, {region.holder: {None: kept, context.site: cells}}))

    def _locate(self, node: Expression, context: _Context) -> tuple[_Place, Summary]:
        """Where a designator may lie, and what it takes to find it."""
        match node:
            case code.Name(variable=variable) if variable.storage is Storage.REFERENCE:
                return context.aliases.get(variable, _Place(None)), NOTHING
            case code.Name():
                return _Place(Region(node.variable), True), NOTHING
            case code.Exported():
                return _Place(Region(node.variable)), self._value(node.owner, context)
            case code.Dereference():
                return _Place(Region(node.type)), self._value(node.pointer, context)
            case code.FieldOf():
                (region, is_sure), finding = self._locate(node.record, context)
                return _Place(
                    region and region._replace(starts=region.starts << node.field.offset), is_sure
                ), finding
            case code.Element(array=array, index=index):
                (region, is_sure), finding = self._locate(array, context)
                assert isinstance(array.type, Array)
                indices, stride = array.type.index.values, node.type.size
                if region and isinstance(index, code.Constant) and index.value in indices:
                    region = region._replace(starts=region.starts << indices.index(int(index.value)) * stride)  # type: ignore[arg-type]
                elif region:
                    region, is_sure = region.elements(stride, len(indices)), is_sure and len(indices) == 1
                return _Place(region, is_sure), in_turn(finding, self._value(index, context))
        return _Place(None), self._value(node, context)

    # Calls.

    def _call(self, call: code.Call, context: _Context) -> Summary:
        routine = call.routine
        if routine.primitive:
            arguments = self._all(call.arguments, context)
            pairs = zip(call.arguments, routine.parameters, strict=True)
            changed = (a for a, p in pairs if isinstance(p, Variable) and p.storage is Storage.REFERENCE)
            fed = NOTHING._replace(sources=arguments.sources)
            return in_turn(arguments, *(self._write(a, fed, context) for a in changed if not routine.result))
        if routine.block is None:
            actuals = list(self._actuals[routine])
            return any_of(
                self._call(code.Call(call.span, call.type, a, call.arguments), context) for a in actuals
            )
        passings, aliases = [], dict(context.aliases)
        for argument, formal in zip(call.arguments, routine.parameters, strict=True):
            if isinstance(formal, Routine):
                assert isinstance(argument, code.RoutineName)
                actual = argument.routine
                self._actuals[formal] |= (
                    {actual: None} if actual.block or actual.primitive else self._actuals[actual]
                )
            elif formal.storage is Storage.REFERENCE:
                aliases[formal], finding = self._locate(argument, context)
                passings.append(finding)
            else:
                passings.append(self._value(argument, context))
                self.feeds[formal] |= passings[-1].sources
        inside = self._routine(routine.block, context._replace(aliases=aliases))
        result = self.feeds[routine.result] if routine.result else ()
        return in_turn(*passings, inside._replace(sources=frozenset(result)))

    def _routine(self, block: Block, context: _Context) -> Summary:
        key = block, frozenset(context.aliases.items())
        if key not in self._calls:
            self._calls[key] = None
            summary = self._calls[key] = self._block(block, context)
            if key in self._recursive:
                self._recursive[key] = self._recursive[key].or_else(summary)
        found = self._calls[key]
        return self._recursive.setdefault(key, NOTHING) if found is None else found
