"""Properties as they are written, to properties of one checked specification."""

from collections.abc import Iterable
from contextlib import suppress

from estelle.analysis.reach import reachable_from
from estelle.checker import denoters, events, expressions
from estelle.checker.mentions import Mentions
from estelle.checker.property_names import Names
from estelle.checker.scopes import Context, Refused, Scope
from estelle.model import code
from estelle.model import properties as nodes
from estelle.model.machines import Header, Model, PointType
from estelle.model.properties import Property, is_predicate
from estelle.model.types import BOOLEAN, INTEGER, Type
from estelle.support.diagnostics import Diagnostic, SourceError
from estelle.syntax import tree

_PREFIXES = ("always", "eventually", "next", "possibly")
_INFIXES = ("implies", "until", "unless")
_MOST_COPIES = 4096
"""Of a formula that is not a predicate, as its quantifiers are written out."""


def check_properties(
    model: Model, trees: Iterable[tree.Property], mentions: Mentions | None = None
) -> tuple[list[Property], list[Diagnostic]]:
    """The properties and any warnings. Raises SourceError with every error found."""
    checker = _Checker(model)
    checker.context.mentions = mentions
    properties = []
    for node in trees:
        with suppress(Refused):
            properties.append(checker.property(node))
    diagnostics = list(checker.context.diagnostics)
    if any(diagnostic.severity == "error" for diagnostic in diagnostics):
        raise SourceError(*diagnostics)
    return properties, diagnostics


class _Checker:
    def __init__(self, model: Model) -> None:
        self.context = Context({}, {}, frozenset(), extension=self._expression)
        self._names = Names(model, self.context)
        self._scope = self._names.scope
        self._titles = Scope(self.context, model.root)

    def property(self, node: tree.Property) -> Property:
        scope = self._scope
        if isinstance(node, tree.Fair):
            named: list[code.Expression] = [events.fires(self._names, scope, n) for n in node.transitions]
            return Property("fair", "", node.span, named)
        if isinstance(node, tree.Final):
            if not is_predicate(predicate := self._formula(node.predicate)):
                scope.refuse(predicate.span, "`final` takes a predicate, with no event or temporal word")
            return Property("final", "", node.span, [predicate])
        assert isinstance(node, tree.Require | tree.Cover)
        self._titles.declare(node.name, BOOLEAN)
        if isinstance(node, tree.Cover):
            stages = [self._of_one_moment(self._formula(each), "a stage of `cover`") for each in node.stages]
            return Property("cover", node.name.text, node.span, stages)
        if is_predicate(formula := self._formula(node.formula)):
            hint = "write `always (...)` if it is to hold everywhere"
            scope.warn(formula.span, "this is required only of the initial configurations", hint)
        return Property("require", node.name.text, node.span, [formula])

    def _formula(self, node: tree.Expression) -> code.Expression:
        formula = expressions.condition(self._scope, node)
        self._require_logic(formula, 1)
        for part in reachable_from([formula]):
            if isinstance(part, code.Dereference):
                self._scope.refuse(formula.span, "a property cannot follow a pointer")
            if isinstance(part, code.ForOne) or (isinstance(part, code.Call) and part.routine.primitive):
                self._scope.refuse(
                    formula.span, "a property cannot call a primitive, or a function that chooses"
                )
        return formula

    def _require_logic(self, node: code.Node, copies: int) -> None:
        """Events and temporal words may stand only under logical operators and quantifiers."""
        if is_predicate(node) or isinstance(node, nodes.Event):
            return
        if isinstance(node, code.Exist):
            for variable in node.variables:
                if not isinstance(values := getattr(variable.type, "values", None), range):
                    hint = "range over the index of the module variable"
                    self._scope.refuse(node.span, "only a predicate can range over instances", hint)
                copies *= len(values)
            if copies > _MOST_COPIES:
                self._scope.refuse(node.span, f"this has more than the limit of {_MOST_COPIES:,} cases")
        elif not (
            isinstance(node, nodes.Connective) or getattr(node, "operator", "") in ("not", "and", "or")
        ):
            hint = "put each comparison in parentheses"
            self._scope.refuse(node.span, "an event or a temporal formula has no value to compute with", hint)
        for part in node.parts():
            self._require_logic(part, copies)

    def _of_one_moment(self, formula: code.Expression, what: str, *also: str) -> code.Expression:
        for part in formula.walk():
            if isinstance(part, nodes.Connective) and part.operator not in ("implies", *also):
                self._scope.refuse(
                    part.span, f"{what} is about one moment, so it cannot use `{part.operator}`"
                )
        return formula

    def _expression(self, scope: Scope, node: tree.Expression, wanted: Type | None) -> code.Expression | None:
        """The forms that only a property has. None leaves the node to Estelle's rules."""
        names = self._names
        match node:
            case tree.Name():
                return names.require_one_meaning(scope, node.name, wanted)
            case tree.Event():
                return events.event(names, scope, node)
            case tree.Unary(operator=tree.Word(key=key)) if key in _PREFIXES:
                return self._prefixed(scope, node)
            case tree.Binary(operator=tree.Word(key=key)) if key in _INFIXES:
                operands = [expressions.condition(scope, each) for each in (node.left, node.right)]
                return nodes.Connective(node.span, BOOLEAN, key, operands)
            case tree.Binary(operator=tree.Word(key="=" | "<>" | "in")):
                return self._state_test(scope, node)
            case tree.Forall():
                variables = denoters.bind(inner := scope.inner(), node.domains, "forall")
                breach = _negated(expressions.condition(inner, node.condition))
                return _negated(code.Exist(node.span, BOOLEAN, variables, breach))
            case tree.Selection():
                owner = expressions.known(scope, node.owner)
                if isinstance(owner.type, Header):
                    return names.member(scope, node.span, owner, node.name)
                return expressions.selection(scope, node, owner)
            case tree.Numbered() if first := names.instance(scope, node.owner):
                return nodes.Numbered(node.span, first.type, first, int(node.number.text[1:10]))
            case tree.Call(name=name) if name.key == "length":
                return self._length(scope, node)
            case tree.Call(name=name) if not scope.find(name.key):
                scope.meaning(name)
        return None

    def _prefixed(self, scope: Scope, node: tree.Unary) -> code.Expression:
        word, inner = node.operator.key, node.operand
        if word != "always" and isinstance(inner, tree.Binary) and inner.operator.key in _INFIXES:
            problem = f"`{word}` reaches over this `{inner.operator.key}`"
            scope.warn(inner.operator.span, problem, "add parentheses to show what is meant")
        operand = expressions.condition(scope, inner)
        if word == "possibly":
            self._of_one_moment(operand, "what is possible", "possibly")
        return nodes.Connective(node.span, BOOLEAN, word, [operand])

    def _state_test(self, scope: Scope, node: tree.Binary) -> code.Expression | None:
        """`s = idle`, `s <> idle`, `s in [idle, waiting]`, or `s in` a set of states."""
        right = (
            [each.low for each in node.right.members] if isinstance(node.right, tree.SetOf) else [node.right]
        )
        words = [each.name for each in right if isinstance(each, tree.Name)]
        if len(words) < len(right) or not isinstance(
            node.left, tree.Name | tree.Element | tree.Selection | tree.Numbered
        ):
            return None
        owner = None if self._names.is_root(scope, node.left) else expressions.known(scope, node.left)
        other = words and (entry := scope.find(words[0].key)) and getattr(entry.meaning, "type", None)
        if owner and (not isinstance(owner.type, Header) or other is owner.type):
            return None
        test = self._names.in_state(scope, node.span, owner, words)
        return _negated(test) if node.operator.key == "<>" else test

    def _length(self, scope: Scope, node: tree.Call) -> code.Expression | None:
        point = expressions.known(scope, node.arguments[0]) if len(node.arguments) == 1 else None
        if point and isinstance(point.type, PointType):
            return nodes.QueueLength(node.span, INTEGER, point)
        if not scope.find("length"):
            scope.refuse(node.span, "`length` takes one interaction point, as in `length(r.incoming)`")
        return None


def _negated(operand: code.Expression) -> code.Expression:
    return code.Unary(operand.span, BOOLEAN, "not", operand)
