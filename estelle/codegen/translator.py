"""Statements, routines and transitions as Python functions."""

from typing import Any

from estelle.codegen.expressions import Address, Expressions
from estelle.model import code
from estelle.model.code import Block, Expression, Routine, Statement, Variable
from estelle.model.machines import Header, Transition
from estelle.model.types import CHAR, Array, Pointer, Type, is_structured

_MAX_STATEMENT_DEPTH = 12


def _stretches(arms: dict[int, int], otherwise: int) -> tuple[list[int], list[int]]:
    """The values at which a `case` changes its arm, and the arm before the first and from each on."""
    places = sorted({*arms, *(label + 1 for label in arms)})
    firsts = [value for value in places if arms.get(value) != arms.get(value - 1)]
    return firsts, [otherwise, *(arms.get(value, otherwise) for value in firsts)]


class Translator(Expressions):
    def transition(self, transition: Transition) -> dict[str, str]:
        """Write a function for each part that the transition has, and give their names by part."""
        self.out.span = transition.span
        names: dict[str, str] = {}
        chosen = ["run", "m", *map(self.local, transition.choices)]
        bound = ["run", "m", *map(self.local, transition.bound_variables)]
        with self.out.function(names.setdefault("block", self.out.fresh("block")), bound):
            self.block(transition.block)
        if transition.when:
            with self.out.function(names.setdefault("port", self.out.fresh("port")), chosen):
                self.out.emit(f"return {self.port(transition.when.point)}")
        if transition.guards:
            self.out.span = transition.clauses.get("provided", transition.span)
            with self.out.function(names.setdefault("guard", self.out.fresh("guard")), bound):
                self.guard(transition)
        if delay := transition.delay:
            with self.out.function(names.setdefault("delay", self.out.fresh("delay")), bound):
                self.out.emit(f"return {self.value(delay.least)}, {self.value(delay.most or delay.least)}")
        return names

    def guard(self, transition: Transition) -> None:
        for rival in transition.rivals or ():
            with self.out.suite(f"if {self.condition(rival)}"):
                self.out.emit("return False")
        self.out.emit(f"return {self.condition(transition.guard) if transition.guard else 'True'}")

    def evaluator(self, expression: Expression, variables: list[Variable]) -> str:
        """Write a function of `variables` that gives the expression's value."""
        name = self.out.fresh("value")
        with self.out.function(name, ["run", "m", *map(self.local, variables)]):
            self.out.emit(f"return {self.value(expression)}")
        return name

    def routine(self, routine: Routine) -> None:
        self.out.span = routine.span
        formals = [self.function(p) if isinstance(p, Routine) else self.local(p) for p in routine.parameters]
        with self.out.function(self.function(routine), ["run", "m", *formals]):
            if routine.block is None:
                self.out.emit(
                    f"return run.program.primitives.call(run, {self.refer(routine)}, [{', '.join(formals)}])"
                )
                return
            if routine.result:
                self.allocate(routine.result)
            with self.out.suite("try"):
                self.out.emit("run.enter()", for_caller=True)
                self.block(routine.block)
            with self.out.suite("finally"):
                self.out.emit("run.journal.depth -= 1")
            if result := routine.result:
                self.out.emit(f"return {self.result(result)}")

    def result(self, variable: Variable) -> str:
        return self.load(Address(self.local(variable)), variable.type)

    def block(self, block: Block) -> None:
        for variable in block.variables:
            self.allocate(variable)
        for routine in block.routines:
            if not routine.primitive:
                self.routine(routine)
        if not block.is_left:
            self.statement(block.statement)
            return
        token = self.out.name("end", block)
        self.out.declare(f"{token} = object()")
        with self.out.suite("try"):
            self.statement(block.statement)
        with self.out.suite("except Leave as leave"), self.out.suite(f"if leave.token is not {token}"):
            self.out.emit("raise")

    def statements(self, nodes: list[Statement]) -> None:
        if len(nodes) > 1:
            self.out.emit(f"run.journal.statements += {len(nodes) - 1}")
        for node in nodes:
            self.statement(node)

    def statement(self, node: Statement) -> None:
        outer, self.out.span = self.out.span, node.span
        if self.out.depth < _MAX_STATEMENT_DEPTH:
            self._statement(node)
        else:
            with self.out.outlined() as call:
                self._statement(node)
            self.out.emit(call)
        self.out.span = outer

    def _statement(self, node: Statement) -> None:
        match node:
            case code.Compound(statements=statements):
                self.statements(statements)
            case code.Assign(target=target, value=value):
                self.assign(target, self.converted(value, target.type))
            case code.Invoke(call=code.Call() as call):
                self.out.emit(self.call(call))
            case code.Invoke(call=code.RequiredCall() as call):
                self._required_procedure(call)
            case code.If(condition=condition, then=then, otherwise=otherwise):
                self.branch(node, self.condition(condition), then, otherwise)
            case code.Case():
                self._case(node)
            case code.While() | code.Repeat() | code.For():
                self._loop(node)
            case code.With(alias=alias, record=record, statement=statement):
                self.out.declare(f"{self.local(alias)} = []")
                self.out.emit(f"{self.local(alias)}[:] = {self.address(record)}")
                self.statement(statement)
            case code.Goto(leaves=block):
                self.out.emit(f"raise Leave({self.out.name('end', block)})")
            case code.All(variables=variables, statement=statement):
                with self.each(variables):
                    self.statement(statement)
            case code.ForOne():
                self._for_one(node)
            case _:
                self.out.emit(self._estelle(node))

    def assign(self, target: Expression, value: str) -> None:
        address = self.address(target)
        self.out.emit(
            f"put({value}, {address})" if is_structured(target.type) else f"{address.cell} = {value}"
        )

    def outcome(self, node: Statement, outcome: bool | int) -> None:
        """A hook for observing subclasses: the statement took this branch, or this arm."""

    def branch(self, node: Statement, test: str, then: Statement, otherwise: Statement | None) -> None:
        with self.out.suite(f"if {test}"):
            self.outcome(node, True)
            self.statement(then)
        with self.out.suite("else"):
            self.outcome(node, False)
            if otherwise:
                self.statement(otherwise)

    def _case(self, node: code.Case) -> None:
        selector, arm = self.out.fresh("t"), self.out.fresh("t")
        arms: dict[Any, int] = {
            label.value: number for number, each in enumerate(node.arms) for label in each.labels
        }
        self.out.emit(f"{selector} = {self.value(node.selector)}")
        self.out.emit(f"{arm} = arm_of({selector}, *{self.refer(_stretches(arms, len(node.arms)))})")
        for number, statement in enumerate([*(each.statement for each in node.arms), node.otherwise]):
            with self.out.suite(f"if {arm} == {number}"):
                if statement:
                    self.outcome(node, number)
                    self.statement(statement)
                else:
                    self.out.emit(f"no_match({selector}, {self.refer(node.selector)}, {self.refer(node)})")

    def _loop(self, node: code.While | code.Repeat | code.For) -> None:
        match node:
            case code.While():
                with self.out.suite(f"while {self.condition(node.condition)}"):
                    self._turn(node)
            case code.For():
                value, stride = self.out.fresh("t"), -1 if node.downward else 1
                limits = f"{self.value(node.first)}, {self.value(node.last)}, {stride}"
                with self.out.suite(f"for {value} in count_through({limits}, {self.refer(node.control)})"):
                    self.assign(node.control, value)
                    self._turn(node)
                self.out.emit(f"{self.address(node.control).cell} = None")
            case code.Repeat():
                with self.out.suite("while True"):
                    self.out.emit("run.spend(1)")
                    self.statements(node.statements)
                    with self.out.suite(f"if {self.condition(node.condition)}"):
                        self.out.emit("break")
                    self.outcome(node, False)
        self.outcome(node, isinstance(node, code.Repeat))

    def _turn(self, loop: code.While | code.For) -> None:
        self.out.emit("run.spend(1)")
        self.outcome(loop, True)
        self.statement(loop.statement)

    def leaves_no_trace(self, condition: Expression) -> bool:
        return not any(isinstance(part, code.Call) for part in condition.walk())

    def _for_one(self, node: code.ForOne) -> None:
        fitting = self.out.fresh("t")
        with self.out.outlined() as search:
            self.out.emit(f"{fitting} = []")
            with self.each(node.variables) as binding, self.out.suite(f"if {self.condition(node.condition)}"):
                self.out.emit(f"{fitting}.append({binding})")
            self.out.emit(f"return {fitting}")
        # The block runs again for each value that fits, so searching each time would be quadratic.
        shared = self.leaves_no_trace(node.condition)
        self.out.emit(f"{fitting} = run.once(lambda: {search})" if shared else f"{fitting} = {search}")
        with self.out.suite(f"if {fitting}"):
            self.bind(node.variables, f"run.choose({self.refer(node.variables)}, {fitting})")
        self.branch(node, fitting, node.statement, node.otherwise)

    def _required_procedure(self, call: code.RequiredCall) -> None:
        match call.name, call.arguments:
            case "new", [pointer]:
                assert isinstance(pointer.type, Pointer)
                self.assign(pointer, f"run.heap.new({self.refer(pointer.type.target)})")
            case "dispose", [pointer]:
                self.out.emit(f"run.heap.dispose({self.value(pointer)}, {self.refer(pointer)})")
            case "assert", [condition]:
                self.out.emit(f"asserted({self.value(condition)}, {self.refer(condition)})")
            case "pack", [loose, index, packed]:
                self.assign(packed, f"load({self._stretch(loose, index, packed.type)}, {packed.type.size})")
            case "unpack", [packed, loose, index]:
                self.out.emit(f"put({self.copy(packed)}, {self._stretch(loose, index, packed.type)})")
            case _:
                texts = [
                    *map(self._written, call.arguments),
                    *([f"10, {self.refer(CHAR)}"] if call.name == "writeln" else []),
                ]
                for text in texts:
                    self.out.emit(f"run.print({text})")

    def _stretch(self, array: Expression, index: Expression, part: Type) -> Address:
        """Where `part` starts in the array, once it is checked to fit there."""
        assert isinstance(array.type, Array)
        assert isinstance(part, Array)
        fitting = f"{self.refer(array.type.index)}, {len(part.index.values)}, {self.refer(index)}"
        return self.address(array).plus(f"stretch({self.value(index)}, {fitting}) * {part.element.size}")

    def _written(self, argument: Expression) -> str:
        formats: list[Expression | None] = []
        if isinstance(argument, code.Formatted):
            formats = [argument.width, argument.digits]
            argument = argument.value
        widths = "".join(f", {self.value(width)}" for width in formats if width)
        return f"{self.value(argument)}, {self.refer(argument.type)}{widths}"

    def _estelle(self, node: Statement) -> str:
        match node:
            case code.Output(point=point, interaction=interaction, arguments=arguments):
                cells = self.flattened(arguments, [field.type for field in interaction.parameters.fields])
                return f"run.output({self.port(point)}, {self.refer(interaction)}, {cells})"
            case code.Init(target=target, body=body, arguments=arguments):
                cells = self.flattened(arguments, [parameter.type for parameter in body.header.parameters])
                label = self.refer(target.span.phrase)
                return f"run.init({self.address(target)}, {label}, {self.refer(body)}, {cells})"
            case code.Release(target=target, terminate=terminate):
                return f"run.release({self.value(target)}, {not terminate})"
            case code.Connect(first=first, second=second):
                return f"links.connect(run.structure, {self.port(first)}, {self.port(second)})"
            case code.Attach(outer=outer, inner=inner):
                return f"run.attach({self.port(outer)}, {self.port(inner)})"
            case code.Disconnect(target=target) | code.Detach(target=target):
                end = self.value(target) if isinstance(target.type, Header) else self.port(target)
                return f"run.{'detach' if isinstance(node, code.Detach) else 'disconnect'}({end})"
        raise AssertionError(f"no translation for {node}")
