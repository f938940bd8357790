"""The statements and predicates that a body can run, and what people call them."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from estelle.analysis.reach import called, own_code, reachable, reachable_from
from estelle.analysis.regions import Site
from estelle.model import code
from estelle.model.code import Expression, Node, Routine, Statement
from estelle.model.machines import Body, Model, Transition
from estelle.model.types import BOOLEAN

_LONGEST_SLUG = 40
_LONGEST_QUOTATION = 70
_WITH_CONDITION = (code.If, code.While, code.Repeat, code.ForOne, code.Exist)
_WORDS = {
    code.If: ("false", "true"),
    code.While: ("exit", "again"),
    code.For: ("exit", "again"),
    code.Repeat: ("again", "exit"),
    code.ForOne: ("none", "some"),
}
_PHRASES = {
    "false": "is false",
    "true": "is true",
    "exit": "ends",
    "again": "takes a turn",
    "none": "finds no value",
    "some": "finds a value",
}

Branch = tuple[Statement, bool | int]


class CodeName(NamedTuple):
    id: str
    """Unique in the body that declares it, and made from its text, not its position."""
    text: str
    line: int


def slug(text: str) -> str:
    return "-".join(re.findall(r"\w+", text.lower()))[:_LONGEST_SLUG].rstrip("-") or "_"


def outcomes(node: Node) -> list[bool | int]:
    if isinstance(node, code.Case):
        return list(range(len(node.arms) + bool(node.otherwise)))
    return [True, False] if type(node) in _WORDS else []


def _heading(node: Node) -> str:
    """Its text without the statements inside it."""
    if isinstance(node, code.Repeat):
        return f"repeat ... until {node.condition.span.phrase}"
    inner = (part.span.start for part in node.parts() if isinstance(part, Statement | code.Arm))
    end = min((start for start in inner if start > node.span.start), default=node.span.end)
    text = re.sub(r"\{.*?\}|\(\*.*?\*\)|('[^']*')", r"\1", node.span._replace(end=end).phrase)
    return re.sub(r" (then|do|of|then else)$", "", " ".join(text.split()), flags=re.IGNORECASE)


def _is_logical(node: Node) -> bool:
    return isinstance(node, code.Unary | code.Binary) and node.operator in ("not", "and", "or")


def computed_predicates(nodes: Iterable[Node]) -> Iterator[Expression]:
    """The whole Boolean expressions with an operator that are assigned, passed or sent, and no conditions."""
    for node in nodes:
        if isinstance(node, code.RequiredCall) and node.name in ("write", "writeln"):
            continue
        for part in () if _is_logical(node) else node.parts():
            has_operator = isinstance(part, code.Unary | code.Binary) and part.type is BOOLEAN
            if has_operator and not (isinstance(node, _WITH_CONDITION) and part is node.condition):
                assert isinstance(part, Expression)
                yield part


def short_name(transition: Transition) -> str:
    return transition.name.removeprefix(f"{transition.body.name}#" if transition.is_initial else "")


def _shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_QUOTATION else text[:_LONGEST_QUOTATION] + "..."


def _routines(routines: Iterable[Routine]) -> Iterator[Routine]:
    for routine in routines:
        if routine.block:
            yield routine
            yield from _routines(routine.block.routines)


def _guards(transitions: Iterable[Transition]) -> Iterator[Expression]:
    return (guard for t in transitions for guard in t.guards)


class CodeNames:
    def __init__(self, specification: Model) -> None:
        self._names: dict[Site, CodeName] = {}
        self._homes: dict[Site, Body] = {}
        self._declared: dict[Body, list[Routine]] = {}
        everything = specification.all_transitions
        self._called = called(reachable(everything))
        in_guards = (node for guard in _guards(everything) for node in guard.walk())
        self.guards_call = any(isinstance(node, code.Call) for node in in_guards)
        for body in specification.bodies:
            self._name_all(body)

    def _name_all(self, body: Body) -> None:
        transitions, taken = body.all_transitions, Counter[str]()
        local = (routine for transition in transitions for routine in transition.block.routines)
        self._declared[body] = list(_routines([*body.routines, *local]))
        units: list[tuple[str, list[Node]]] = [(short_name(t), own_code(t)) for t in transitions]
        units += [(r.name, [r.block.statement]) for r in self._declared[body] if r.block]
        guards = set(_guards(transitions))
        for unit, roots in units:
            nodes = [node for root in roots for node in root.walk()]
            predicates = guards | {node.condition for node in nodes if isinstance(node, _WITH_CONDITION)}
            predicates.update(computed_predicates(nodes))
            for node in nodes:
                is_statement = isinstance(node, Statement) and not isinstance(node, code.Compound)
                if (is_statement or node in predicates) and node not in self._names:
                    heading = _heading(node)
                    taken[name := f"{unit}.{slug(heading)}"] += 1
                    if taken[name] > 1:
                        name += f"~{taken[name]}"
                    self._names[node] = CodeName(name, f"`{_shortened(heading)}` in {unit}", node.span.line)
                    self._homes[node] = body
        for transition in transitions:
            name = short_name(transition)
            self._names[transition] = CodeName(name, name, transition.span.line)

    def __getitem__(self, site: Site) -> CodeName:
        return self._names[site]

    def seen_from(self, site: Site, body: Body) -> CodeName:
        """The site's name, qualified by the body that declares it if that is another."""
        name, home = self[site], self._homes.get(site, body)
        if home is body:
            return name
        return CodeName(f"{home.name}.{name.id}", f"{name.text} of {home.name}", name.line)

    def branch(self, node: Statement, outcome: bool | int) -> CodeName:
        name = self[node]
        if not isinstance(node, code.Case):
            word = _WORDS[type(node)][outcome]
            return CodeName(f"{name.id}:{word}", f"{name.text} {_PHRASES[word]}", name.line)
        arm = node.arms[outcome] if outcome < len(node.arms) else None
        labels = ", ".join(dict.fromkeys(label.span.phrase for label in arm.labels)) if arm else "otherwise"
        word = arm.labels[0].type.spell(arm.labels[0].value) if arm else labels  # type: ignore[attr-defined]
        word = word if re.fullmatch(r"-?\w+", word) else str(arm and arm.labels[0].value)
        return CodeName(f"{name.id}:{word}", f"{name.text} takes the arm {labels}", (arm or node).span.line)

    def _code(self, body: Body) -> list[Node]:
        """What its transitions can run, and its routines that nothing calls, in the order of the text."""
        roots = [part for t in body.all_transitions for part in own_code(t)]
        roots += [r.block.statement for r in self._declared[body] if r.block and r not in self._called]
        return sorted(dict.fromkeys(reachable_from(roots)), key=lambda node: node.span.start)

    def statements(self, body: Body) -> list[Statement]:
        return [node for node in self._code(body) if isinstance(node, Statement) and node in self._names]

    def branches(self, body: Body) -> list[Branch]:
        return [(node, outcome) for node in self.statements(body) for outcome in outcomes(node)]

    def predicates(self, body: Body) -> list[Expression]:
        """Each predicate of the text once, though a clause may be checked for several transitions."""
        nodes = self._code(body)
        conditions = (node.condition for node in nodes if isinstance(node, _WITH_CONDITION))
        written: dict[tuple[int, int], Expression] = {}
        for predicate in (*_guards(body.all_transitions), *conditions, *computed_predicates(nodes)):
            written.setdefault(predicate.span[1:], predicate)
        return [written[place] for place in sorted(written)]


sites_of = lru_cache(maxsize=4)(CodeNames)
