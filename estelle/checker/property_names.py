"""The names that a property sees: from outside the specification, everything in every instance."""

from collections.abc import Iterable
from functools import cached_property

from estelle.analysis.reach import reachable
from estelle.checker import expressions
from estelle.checker.compatibility import host, same
from estelle.checker.scopes import STATES, Context, Scope
from estelle.checker.specification import required_names
from estelle.model import code
from estelle.model import properties as nodes
from estelle.model.machines import Body, Header, Model, Point
from estelle.model.types import BOOLEAN, Ordinal, Type
from estelle.support.diagnostics import Span, did_you_mean
from estelle.syntax import tree


class Names:
    def __init__(self, model: Model, context: Context) -> None:
        self.model, root = model, model.root
        inner = required_names(context, root, root.span).inner()
        self._ambiguous = set[str]()
        for body in model.bodies[1:]:
            for name, meaning in body.declared.items():
                earlier = inner.entries.get(name.lower())
                if earlier and not _is_alike(earlier.meaning, meaning):
                    self._ambiguous.add(name.lower())
                inner.admit(name, meaning)
        self.scope = inner.inner()
        for name, meaning in root.declared.items():
            self.scope.admit(name, meaning)
            self._ambiguous.discard(name.lower())
        owned: list[code.Variable | Point | code.Routine] = [*root.variables, *root.points, *root.routines]
        for own in owned:
            self.scope.admit(own.name, own)
            self._ambiguous.discard(own.name.lower())

    def require_one_meaning(self, scope: Scope, word: tree.Word, wanted: Type | None) -> code.Constant | None:
        """Bodies may give one name different meanings. The type that is wanted then picks the constant."""
        if word.key not in self._ambiguous or scope.find(word.key) is not self.scope.find(word.key):
            return None
        meanings = [
            (body, meaning)
            for body in self.model.bodies
            for name, meaning in body.declared.items()
            if name.lower() == word.key
        ]
        fitting = [
            m for _, m in meanings if isinstance(m, code.Constant) and wanted and m.type is host(wanted)
        ]
        if len({each.value for each in fitting}) == 1:
            return code.Constant(word.span, fitting[0].type, fitting[0].value)
        bodies = " and ".join(f"`{body.name}`" for body, _ in meanings)
        return scope.refuse(word.span, f"`{word.text}` has different meanings in {bodies}")

    @cached_property
    def _creations(self) -> list[code.Init]:
        every = self.model.all_transitions
        return [node for node in reachable(every) if isinstance(node, code.Init)]

    def bodies_of(self, instance: code.Expression | None) -> list[Body]:
        """Those that the instance can have. None stands for the specification itself."""
        if instance is None:
            return [self.model.root]
        named = _variables(instance.owner if isinstance(instance, nodes.Numbered) else instance)
        made = [init.body for init in self._creations if named & _variables(init.target)]
        every = [body for body in self.model.bodies if body.header is instance.type]
        return list(dict.fromkeys(made)) or every

    def member(self, scope: Scope, span: Span, owner: code.Expression, word: tree.Word) -> code.Expression:
        """A variable, a child or a point of an instance."""
        bodies = self.bodies_of(owner)
        declared = {body: found for body in bodies if (found := scope.member(word, body.variables))}
        if declared:
            first, kind = next(iter(declared.values())), _common_type(v.type for v in declared.values())
            if not kind:
                problem = f"the bodies of `{owner.span.phrase}` give `{word.text}` different types"
                scope.refuse(word.span, problem)
            return nodes.Inner(span, kind, owner, first, declared)
        if point := point_named(scope, bodies, word):
            return nodes.PointOf(span, point.type, owner, point.name)
        names = [v.name for body in bodies for v in body.variables]
        names += [point.name for body in bodies for point in body.points]
        hint = did_you_mean(word.text, names)
        if word.key in (state.lower() for body in bodies for state in body.states):
            hint = f"for its control state, write `{owner.span.phrase} = {word.text}`"
        if word.key in (each.name.lower() for body in bodies for each in body.transitions):
            hint = f"for the transition, write `fires {span.phrase}`"
        return scope.refuse(word.span, f"`{owner.span.phrase}` has no variable or point `{word.text}`", hint)

    def instance(self, scope: Scope, node: tree.Expression) -> code.Expression | None:
        if self.is_root(scope, node):
            return None
        found = expressions.known(scope, node)
        if not isinstance(found.type, Header):
            scope.refuse(node.span, f"`{node.span.phrase}` is not an instance")
        return found

    def is_root(self, scope: Scope, node: tree.Expression) -> bool:
        name = self.model.name.lower()
        return isinstance(node, tree.Name) and node.name.key == name and not scope.find(name)

    def in_state(
        self, scope: Scope, span: Span, owner: code.Expression | None, words: Iterable[tree.Word]
    ) -> nodes.InState:
        """Each word names a control state or a set of them. `alive` is any."""
        bodies = self.bodies_of(owner)
        states = dict.fromkeys(bodies, frozenset[int]())
        for word in words:
            named = {body: some for body in bodies if (some := _states_named(body).get(word.key)) is not None}
            scope.offer(word, (name for body in bodies for name in _states_named(body)))
            scope.note_use(word, next(iter(named), None), STATES)
            if not named:
                names = list(dict.fromkeys(name for body in bodies for name in _states_named(body)))
                hint = did_you_mean(word.text, names) or f"there are: {', '.join(names[:12])}"
                whose = owner.span.phrase if owner else self.model.name
                scope.refuse(word.span, f"`{whose}` has no control state `{word.text}`", hint)
            states |= {body: states[body].union(some) for body, some in named.items()}
        return nodes.InState(span, BOOLEAN, owner, states)


def point_named(scope: Scope, bodies: Iterable[Body], word: tree.Word) -> Point | None:
    return scope.member(word, [point for body in bodies for point in body.points])


def _states_named(body: Body) -> dict[str, Iterable[int]]:
    single = {name.lower(): (number,) for number, name in enumerate(body.states)}
    return {**single, **body.state_sets, **({} if "alive" in single else {"alive": body.state_numbers})}


def _variables(designator: code.Expression) -> set[code.Variable]:
    root = code.root_of(designator)
    if isinstance(root, nodes.Inner):
        return set(root.declared.values())
    return {root.variable} if isinstance(root, code.Name) else set()


def _common_type(kinds: Iterable[Type]) -> Type | None:
    first, *others = kinds
    if all(same(first, each) for each in others):
        return first
    return (
        first.host
        if isinstance(first, Ordinal) and all(host(each) is first.host for each in others)
        else None
    )


def _is_alike(one: object, other: object) -> bool:
    are_constants = isinstance(one, code.Constant) and isinstance(other, code.Constant)
    return are_constants and vars(one) | {"span": None} == vars(other) | {"span": None}
