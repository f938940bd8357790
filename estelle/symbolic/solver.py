"""Finding values that meet conditions, with Z3, which is imported when it is first needed.

Of all solutions, the one that is given is the first in a fixed order: variable by variable, the preferred
value if that can be, or else the one nearest to zero. So it does not depend on how Z3 searches. The budget
counts Z3's own steps, and not seconds.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache, lru_cache
from threading import Lock

lazy import z3

from estelle.symbolic.linear import turning_points
from estelle.symbolic.terms import AND, CONSTANT, NOT, VARIABLE, Evaluation, Term, Values, in_order, plainest
from estelle.symbolic.tracing import ADD, EQUAL, FLOOR_DIVIDE, LESS, MULTIPLY, REMAINDER, SUBTRACT

BUDGET = 300_000
"""For each question, in Z3's resource units."""

# Pascal divides only by positive numbers once signs are dealt with, and there SMT-LIB and Python agree.
_OPERATORS = {
    LESS: "<",
    EQUAL: "=",
    ADD: "+",
    SUBTRACT: "-",
    MULTIPLY: "*",
    FLOOR_DIVIDE: "div",
    REMAINDER: "mod",
    NOT: "not",
    AND: "and true",
}
_lock = Lock()


class GaveUp(Exception):
    """The budget ran out before it was known whether there is a solution."""


def solve(
    goals: Sequence[Term], context: Iterable[Term] = (), preferred: Values | None = None
) -> Values | None:
    """Values that meet the goals and the context, or None if there are none. Raises GaveUp.

    The context is taken to be met by some values already. Only the variables that it ties to the goals are
    solved for, and the others can stay as they are.
    """
    tied, rest = frozenset[Term]().union(*(goal.variables for goal in goals)), list(context)
    relevant = list(goals)
    while joining := [each for each in rest if not each.variables.isdisjoint(tied)]:
        rest = [each for each in rest if each.variables.isdisjoint(tied)]
        tied = tied.union(*(each.variables for each in joining))
        relevant += joining
    wishes = tuple((each, (preferred or {}).get(each)) for each in in_order(tied))
    found = _first_solution(tuple(dict.fromkeys(relevant)), wishes)
    if isinstance(found, GaveUp):
        raise GaveUp
    return found


@lru_cache(maxsize=1 << 14)
def _first_solution(
    conditions: tuple[Term, ...], wishes: tuple[tuple[Term, int | None], ...]
) -> Values | GaveUp | None:
    if len(wishes) == 1 and (points := turning_points(conditions)) is not None:
        return _first_among(points, conditions, *wishes[0])
    with _lock:
        # What Z3 learnt from earlier questions can help or hinder it, so it gives up only from a fresh start.
        for preamble in ("", f"(reset){_OPTIONS}"):
            _session()(f"{preamble}(push){_script(conditions, [each for each, _ in wishes])}")
            try:
                return _Search([each for each, _ in wishes]).first([wish for _, wish in wishes])
            except GaveUp:
                continue
            finally:
                _session()("(pop)")
    return GaveUp()


def _first_among(points: set[int], conditions: Sequence[Term], only: Term, wish: int | None) -> Values | None:
    """For one variable, between whose turning points nothing changes."""
    _, low, high = only.operands
    for value in (wish, *sorted({plainest(only), *points}, key=lambda each: (abs(each), each < 0))):
        if (
            value is not None
            and low <= value <= high
            and all(map(Evaluation({only: value}).__getitem__, conditions))
        ):
            return {only: value}
    return None


_OPTIONS = f"(set-option :rlimit {BUDGET})(set-option :ctrl_c false)"


@cache
def _session() -> Callable[[str], str]:
    """Runs SMT-LIB commands. Text is far quicker than building terms through Z3's Python classes."""
    context = z3.Context()

    def run(commands: str) -> str:
        return str(z3.Z3_eval_smtlib2_string(context.ref(), commands))

    run(_OPTIONS)
    return run


def _number(value: int) -> str:
    return str(value) if value >= 0 else f"(- {-value})"


def _script(conditions: Iterable[Term], variables: list[Term]) -> str:
    names = {each: f"x{number}" for number, each in enumerate(variables)}
    lines = []
    for each, name in names.items():
        low, high = map(_number, each.operands[1:])
        lines.append(f"(declare-const {name} Int)(assert (<= {low} {name} {high}))")

    def name_of(part: Term) -> str:
        if part.operation == CONSTANT:
            return _number(part.operands[0])
        if part not in names:
            assert part.operation != VARIABLE
            body = " ".join([_OPERATORS[part.operation], *map(name_of, part.operands)])
            sort = "Bool" if part.operation in (LESS, EQUAL, NOT, AND) else "Int"
            names[part] = f"t{len(names)}"
            lines.append(f"(define-fun {names[part]} () {sort} ({body}))")
        return names[part]

    claims = [f"(assert {name_of(each)})" for each in conditions]
    return "".join(lines + claims)


class _Search:
    """For the first solution of what has been asserted."""

    def __init__(self, variables: list[Term]) -> None:
        self._variables = variables
        self._model: list[int] = []

    def first(self, wishes: list[int | None]) -> Values | None:
        if not self._can("true"):
            return None
        for number, (variable, wish) in enumerate(zip(self._variables, wishes, strict=True)):
            if not any(
                self._can_be(number, value) for value in (wish, plainest(variable)) if value is not None
            ):
                self._minimise(number)
            _session()(f"(assert (= x{number} {_number(self._model[number])}))")
        return dict(zip(self._variables, self._model, strict=True))

    def _can_be(self, number: int, value: int) -> bool:
        return self._model[number] == value or self._can(f"(= x{number} {_number(value)})")

    def _minimise(self, number: int) -> None:
        """Bisect, but every other time just below the last solution, which is often the least already."""
        too_small, bisects = 0, False
        while (size := abs(self._model[number])) - too_small > 1:
            limit = (too_small + size) // 2 if bisects else size - 1
            if not self._can(f"(<= (- {limit}) x{number} {limit})"):
                too_small = limit
            bisects = not bisects
        if self._model[number] < 0:
            self._can_be(number, size)

    def _can(self, claim: str) -> bool:
        """If so, the model becomes one in which the claim holds."""
        run = _session()
        answer = run(f"(push)(assert {claim})(check-sat)").strip()
        if answer == "sat" and self._variables:
            values = run(f"(get-value ({' '.join(f'x{n}' for n in range(len(self._variables)))}))")
            self._model = [
                int(sign + digits) for sign, digits in re.findall(r"x\d+\s+\(?(-?)\s*(\d+)", values)
            ]
        run("(pop)")
        if answer not in ("sat", "unsat"):
            raise GaveUp
        return answer == "sat"
