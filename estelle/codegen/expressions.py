"""Expressions as Python.

A variable is a run of cells in some memory: `m` for the instance's, and a list of its own for each local
one. A scalar value is its cell, and a structured value is a tuple of cells.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from estelle.codegen.listing import Listing
from estelle.model import code
from estelle.model.code import Expression, Routine, Storage, Variable
from estelle.model.machines import Header
from estelle.model.types import (
    CHAR,
    INTEGER,
    LONG,
    Array,
    Ordinal,
    Pointer,
    Real,
    Record,
    SetType,
    Type,
    is_structured,
)
from estelle.runtime.variants import only_selected, variant_parts

# Python's own limits on nesting are far below Pascal's.
_MAX_EXPRESSION_DEPTH = 24
_EQUALITIES = {"=": "==", "<>": "!="}
_SET_OPERATORS = {"+": "|", "-": "-", "*": "&"}
_DIVISIONS = {"/": "divide", "div": "div", "mod": "mod"}
_MATHEMATICAL = {"sin": "sin", "cos": "cos", "exp": "exp", "ln": "log", "sqrt": "sqrt", "arctan": "atan"}
_ROUNDINGS = {"trunc": "math.trunc", "round": "nearest"}


class Address(NamedTuple):
    memory: str
    offset: str = "0"

    def plus(self, distance: str) -> Address:
        terms = [term for term in (self.offset, distance) if term != "0"]
        return Address(self.memory, " + ".join(terms) or "0")

    @property
    def cell(self) -> str:
        return f"{self.memory}[{self.offset}]"

    def __str__(self) -> str:
        return f"{self.memory}, {self.offset}"


class Expressions:
    def __init__(self, listing: Listing, is_long: bool) -> None:
        self._is_long = is_long
        self.out = listing
        self.refer = listing.refer
        self._depth = 0

    def local(self, variable: Variable) -> str:
        return self.out.name("v", variable)

    def function(self, routine: Routine) -> str:
        return self.out.name("f", routine)

    def allocate(self, variable: Variable) -> None:
        self.out.declare(f"{self.local(variable)} = [None] * {variable.type.size}")

    def address(self, node: Expression) -> Address:
        match node:
            case code.Name(variable=variable) if variable.storage is Storage.MODULE:
                return Address("m", str(variable.offset))
            case code.Name(variable=variable) if variable.storage is Storage.REFERENCE:
                return Address(f"{self.local(variable)}[0]", f"{self.local(variable)}[1]")
            case code.Name(variable=variable):
                return Address(self.local(variable))
            case code.Exported(owner=owner, variable=variable):
                return Address(f"run.exports({self.value(owner)})", str(variable.offset))
            case code.PointName(owner=owner, point=point):
                return Address(f"{self.value(owner) if owner else 'run.instance'}.ports", str(point.offset))
            case code.Element(array=array, index=index):
                assert isinstance(array.type, Array)
                position = (
                    f"position({self.value(index)}, {self.refer(array.type.index)}, {self.refer(index)})"
                )
                return self.address(array).plus(f"{position} * {node.type.size}")
            case code.FieldOf(record=record, field=field):
                assert isinstance(record.type, Record)
                start = self.address(record)
                if record.type.variant_parts:
                    start = Address(f"run.variants({start}, {self.refer(record.type)})")
                return start.plus(str(field.offset))
            case code.Dereference(pointer=pointer):
                return Address(f"run.heap.follow({self.value(pointer)}, {self.refer(pointer)})")
        return Address(self.copy(node))

    def port(self, node: Expression) -> str:
        return self.address(node).cell

    def load(self, address: Address, kind: Type) -> str:
        return f"load({address}, {kind.size})" if is_structured(kind) else address.cell

    def copy(self, node: Expression) -> str:
        """The value as assignment copies it: it may be undefined."""
        if isinstance(node, code.DESIGNATORS):
            value = self.load(self.address(node), node.type)
            # A variable bound by `all` or `forone` can outlive its instance.
            return f"run.alive({value})" if isinstance(node.type, Header) else value
        if self._depth < _MAX_EXPRESSION_DEPTH:
            with self._nested(self._depth + 1):
                return self._computed(node)
        with self.out.outlined() as call, self._nested(0):
            self.out.emit(f"return {self._computed(node)}")
        return call

    @contextmanager
    def _nested(self, depth: int) -> Iterator[None]:
        outer, self._depth = self._depth, depth
        yield
        self._depth = outer

    def value(self, node: Expression) -> str:
        """The value as an operator, an index or a condition uses it."""
        value = self.copy(node)
        if not isinstance(node, (*code.DESIGNATORS, code.Call)):
            return value
        if isinstance(node.type, Pointer):
            value = f"run.pointer({value}, {self.refer(node)})"
        return f"{'all_defined' if is_structured(node.type) else 'defined'}({value}, {self.refer(node)})"

    def condition(self, node: Expression) -> str:
        """A whole `provided`, `if`, `while`, `until` or `suchthat`."""
        return self.value(node)

    def converted(self, node: Expression, target: Type) -> str:
        """The value, checked and made fit for a variable of the target type."""
        value = self.copy(node)
        match target:
            case Ordinal():
                return f"within({value}, {self.refer(target)}, {self.refer(node)})"
            case Real():
                return f"real({value}, {self.refer(node)})"
            case SetType(member=Ordinal() as member) if not (
                isinstance(node, code.DESIGNATORS) and node.type is target
            ):
                return f"members_within({value}, {self.refer(member)}, {self.refer(node)})"
        if tagged := [(start, part) for start, part in variant_parts(target) if part.tag]:
            return f"{self.refer(only_selected)}({value}, {self.refer(tagged)})"
        return value

    def flattened(self, arguments: list[Expression], targets: list[Type]) -> str:
        """A tuple of the cells of several values."""
        cells = (
            f"{'*' if is_structured(target) else ''}{self.converted(argument, target)}, "
            for argument, target in zip(arguments, targets, strict=True)
        )
        return f"({''.join(cells)})"

    def _computed(self, node: Expression) -> str:
        match node:
            case code.Constant(value=value):
                return f"({value!r})"
            case code.Unary(operator=operator, operand=operand):
                return f"({operator} {self.value(operand)})"
            case code.Binary():
                return self._binary(node)
            case code.SetOf():
                return f"set_of({self._ranges(node)}, {self.refer(node)})"
            case code.Call():
                return self.call(node)
            case code.RequiredCall():
                return self._required(node)
            case code.Exist():
                return self._exist(node)
        raise AssertionError(f"no value for {node}")

    def _binary(self, node: code.Binary) -> str:
        operator, left = node.operator, self.value(node.left)
        if operator == "in" and isinstance(node.right, code.SetOf):
            return f"among({left}, {self._ranges(node.right)})"
        right = self.value(node.right)
        if operator == "in":
            return f"member_of({left}, {right})"
        if operator in ("and", "or", *code.RELATIONS):
            return f"({left} {_EQUALITIES.get(operator, operator)} {right})"
        if operator in _DIVISIONS:
            return f"{_DIVISIONS[operator]}({left}, {right}, {self.refer(node)})"
        if isinstance(node.type, SetType):
            return f"({left} {_SET_OPERATORS[operator]} {right})"
        return self._number(f"{left} {operator} {right}", node)

    def _number(self, value: str, node: Expression) -> str:
        if self._is_long and not isinstance(node.type, Real):
            return f"within({value}, {self.refer(LONG)}, {self.refer(node)})"
        return f"{'real' if isinstance(node.type, Real) else 'whole'}({value}, {self.refer(node)})"

    def _ranges(self, node: code.SetOf) -> str:
        ranges = (
            f"({self.value(m.low)}, {self.value(m.high)})" if m.high else f"({self.value(m.low)},) * 2"
            for m in node.members
        )
        return f"[{', '.join(ranges)}]"

    def _required(self, node: code.RequiredCall) -> str:
        value, site = self.value(node.arguments[0]), self.refer(node)
        match node.name:
            case "ord":
                return f"({value} + 0)"
            case "odd":
                return f"({value} % 2 == 1)"
            case "abs":
                return f"abs({value})"
            case "sqr":
                return self._number(f"square({value})", node)
            case "trunc" | "round":
                return self._number(f"{_ROUNDINGS[node.name]}(float({value}))", node)
            case "chr":
                return f"within({value}, {self.refer(CHAR)}, {site})"
            case "succ" | "pred":
                assert isinstance(node.type, Ordinal)
                stride = "+ 1" if node.name == "succ" else "- 1"
                host = LONG if self._is_long and node.type.host is INTEGER else node.type.host
                return f"within({value} {stride}, {self.refer(host)}, {site})"
        return f"mathematical(math.{_MATHEMATICAL[node.name]}, {value}, {site})"

    def call(self, node: code.Call) -> str:
        pairs = zip(node.arguments, node.routine.parameters, strict=True)
        arguments = "".join(f", {self._argument(argument, formal)}" for argument, formal in pairs)
        return f"{self.function(node.routine)}(run, m{arguments})"

    def _argument(self, argument: Expression, formal: Variable | Routine) -> str:
        if isinstance(formal, Routine):
            assert isinstance(argument, code.RoutineName)
            return self.function(argument.routine)
        if formal.storage is Storage.REFERENCE:
            return f"({self.address(argument)})"
        return f"list({self.flattened([argument], [formal.type])})"

    def bind(self, variables: list[Variable], binding: str) -> None:
        self.out.emit(f"{''.join(f'{self.local(variable)}[0], ' for variable in variables)}= {binding}")

    @contextmanager
    def each(self, variables: list[Variable]) -> Iterator[str]:
        """A loop through the values of quantified variables. Gives the name of the current binding."""
        for variable in variables:
            self.allocate(variable)
        binding = self.out.fresh("t")
        with self.out.suite(f"for {binding} in run.bindings({self.refer(variables)})"):
            self.out.emit("run.spend(1)")
            self.bind(variables, binding)
            yield binding

    def _exist(self, node: code.Exist) -> str:
        with self.out.outlined() as call, self._nested(0):
            with self.each(node.variables), self.out.suite(f"if {self.condition(node.condition)}"):
                self.out.emit("return True")
            self.out.emit("return False")
        return call
