"""What the predicates and events of properties say of a space's nodes and steps."""

from functools import cache, partial

import numpy as np
from numpy.typing import NDArray

from estelle.analysis.formulas import Atom, Formula, formula_of, parts_of
from estelle.graph.digraph import Flags, Int64s
from estelle.runtime.inspection import FALSE, TRUE, UNDEFINED, Question
from estelle.runtime.pascal import Failure
from estelle.runtime.steps import Step
from estelle.runtime.store import Void
from estelle.space.kernel.arrays import Machine, Table
from estelle.space.memo.slots import Slot
from estelle.space.space import NodeId, Space
lazy from estelle.space.kernel.predicates import Predicate, evaluate

Answers = NDArray[np.uint8]
"""FALSE, TRUE or UNDEFINED, for each node or step."""
_CACHED_WORDS = 1 << 17
_SLICE = 1 << 20


class NodePredicate:
    """A formula of predicates alone. As in Pascal, `and` and `or` stop as soon as they can."""

    def __init__(self, space: Space, formula: Formula) -> None:
        self._space, self._formula = space, formula
        self._code: list[int] = []
        self._start = self._compile(formula, ~FALSE, ~TRUE)
        self._branches = np.array(self._code or [0], np.int64)
        self._layout_key: object = None

    def _compile(self, formula: Formula, if_false: int, if_true: int) -> int:
        """Gives where its evaluation starts."""
        if isinstance(formula, Atom):
            self._code += [self._space.forest.root(Question(formula)), if_false, if_true, ~UNDEFINED]
            return len(self._code) - 4
        operator, operands, _ = formula
        if operator == "not":
            return self._compile(operands[0], if_true, if_false)
        if operator == "implies":
            return self._compile(operands[0], if_true, self._compile(operands[1], if_false, if_true))
        for operand in reversed(operands):
            start = self._compile(operand, if_false, if_true)
            if_false, if_true = (if_false, start) if operator == "and" else (start, if_true)
        return start

    def at(self, first: NodeId, end: NodeId) -> Answers:
        answers = np.empty(end - first, np.uint8)

        def kernel(progress: Int64s, stop: NodeId, machine: Machine, table: Table) -> int:
            return evaluate(machine, table, self._predicate(progress), first, stop, answers)

        for start in range(first, end, _SLICE):
            self._space.consult(partial(kernel, np.array([start]), min(start + _SLICE, end)))
        return answers

    def _predicate(self, progress: Int64s) -> Predicate:
        """The cache is emptied when the trees read more, or rows are packed anew."""
        layout = self._space.layout
        read: set[Slot] = self._space.forest.asked
        key = layout.words, len(read), layout.widenings
        if key != self._layout_key:
            self._layout_key, self._mask = key, layout.pack({slot: slot.mask for slot in read})
            self._entries = 1 << max(4, (_CACHED_WORDS // (layout.words + 1)).bit_length())
            self._cache = np.zeros((self._entries + 1) * (layout.words + 1), np.int64)
        return Predicate(self._branches, self._start, self._mask, self._cache, self._entries, progress)

    def failure_at(self, node: NodeId) -> Failure | None:
        """Why it is UNDEFINED there."""
        program, configuration = self._space.program, self._space.configuration(node)
        atoms = (part for part in parts_of(self._formula) if isinstance(part, Atom))
        outcomes = (Question(atom).outcome(program, configuration) for atom in atoms)
        return next((each for each in outcomes if isinstance(each, Failure)), None)


class StepEvent:
    """A formula of events alone. Attachments are taken to be those of the first initial configuration."""

    def __init__(self, space: Space, formula: Formula) -> None:
        self._space, self._formula = space, formula
        self._links = space.configuration(0) if space.initial_count else Void()
        self._happens = cache(
            lambda atom, firing: Question(atom).answer(space.program, self._links, (firing,))
        )

    def after(self, step: Step, part: Formula | None = None) -> bool:
        if isinstance(part := part or self._formula, Atom):
            return any(self._happens(part, firing) == TRUE for firing in step)
        first, *others = (self.after(step, each) for each in part.operands)
        if part.operator in ("not", "implies"):
            return not first or any(others)
        return (all if part.operator == "and" else any)([first, *others])


def final_nodes(space: Space, nodes: Int64s) -> Flags:
    """For each of the nodes, whether a `final` line says that it is right to stop there."""
    is_final = np.zeros(len(nodes), np.bool_)
    for each in space.program.properties if len(nodes) else ():
        if each.kind == "final":
            answers = NodePredicate(space, formula_of(each.parts[0])).at(0, int(nodes.max()) + 1)
            is_final |= answers[nodes] == TRUE
    return is_final
