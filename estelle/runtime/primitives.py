"""Routines that Python supplies. They exchange plain data, and one that yields is a choice."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from copy import deepcopy
from typing import TYPE_CHECKING, Any

from estelle.model.code import Routine, Storage, Variable
from estelle.model.types import Field, Record, is_structured
from estelle.runtime import pascal, values
from estelle.runtime.heap import plain
from estelle.runtime.instances import Value
from estelle.runtime.steps import Choice
from estelle.support.diagnostics import Diagnostic, SourceError

if TYPE_CHECKING:
    from estelle.runtime.run import Execution

_REPEATS = 20
"""A primitive's first call is repeated this often, to catch one that is random or keeps state."""


class Primitives:
    """A function returns its result. A procedure returns its `var` parameters, in a tuple if several."""

    def __init__(self, functions: Mapping[str, Callable[..., Any]], needed: list[Routine]) -> None:
        self._functions = {name.lower(): function for name, function in functions.items()}
        self._results = {routine: _results(routine) for routine in needed}
        self._answers: dict[tuple[Routine, str], list[tuple[Value, ...] | None]] = {}
        self._tested: set[Routine] = set()
        missing = [
            Diagnostic(
                routine.span,
                f"{routine.name} has no Estelle body",
                "define it in Python, and name that file with --primitives FILE.py",
            )
            for routine in needed
            if routine.name.lower() not in self._functions
        ]
        if missing:
            raise SourceError(*missing)

    def call(self, run: Execution, routine: Routine, arguments: list[Any]) -> Value:
        data, references = [], []
        for formal, argument in zip(routine.parameters, arguments, strict=True):
            if not isinstance(formal, Variable):
                raise SourceError(Diagnostic(formal.span, "a primitive cannot take a routine as a parameter"))
            if formal.storage is Storage.REFERENCE:
                references.append(argument)
                argument = pascal.load(argument[0], argument[1], formal.type.size)
            data.append(values.to_data(plain(argument), formal.type))
        if routine not in self._tested:
            self._tested.add(routine)
            for _ in range(_REPEATS):
                next(self._outcomes(routine, deepcopy(data)), None)
        cells, is_choice = run.journal.chooser.choose(lambda: self._outcomes(routine, data))
        results = self._results[routine]
        if is_choice:
            kind = results.fields[0].type if len(results.fields) == 1 else results
            run.journal.choices.append(Choice(routine.name, kind, cells))
        if routine.result:
            return cells if is_structured(routine.result.type) else cells[0]
        for field, (memory, offset) in zip(results.fields, references, strict=True):
            pascal.put(cells[field.offset : field.offset + field.type.size], memory, offset)
        return None

    def _outcomes(self, routine: Routine, data: list[Any]) -> Iterator[tuple[tuple[Value, ...], bool]]:
        results = self._results[routine]
        names = [field.name for field in results.fields]
        seen: set[tuple[Value, ...]] = set()
        call = f"{routine.name}({', '.join(map(repr, data))})"
        try:
            returned = self._functions[routine.name.lower()](*data)
            is_choice = isinstance(returned, Iterator)
            for outcome in returned if is_choice else [returned]:
                parts = outcome if len(names) > 1 else [outcome][: len(names)]
                cells = values.from_data(dict(zip(names, parts, strict=True)), results)
                if cells not in seen:
                    self._require_as_before(routine, call, len(seen), cells)
                    seen.add(cells)
                    yield cells, is_choice
            self._require_as_before(routine, call, len(seen), None)
        except SourceError:
            raise
        except (Exception, SystemExit) as error:
            message = f"the primitive {call} went wrong: {type(error).__name__}: {error}"
            raise SourceError(Diagnostic(routine.span, message)) from error

    def _require_as_before(
        self, routine: Routine, call: str, position: int, cells: tuple[Value, ...] | None
    ) -> None:
        """The search remembers what a transition did, so a call must always give the same. None ends it."""
        answers = self._answers.setdefault((routine, call), [])
        if position == len(answers):
            answers.append(cells)
        elif answers[position] != cells:
            hint = "to let it choose, `yield` every possible result, always in the same order"
            raise SourceError(Diagnostic(routine.span, f"the primitive {call} changed its answer", hint))


def _results(routine: Routine) -> Record:
    members: list[Field] = []
    for variable in [routine.result] if routine.result else routine.var_parameters:
        members.append(Field(variable.name, variable.type, sum(member.type.size for member in members)))
    return Record(routine.name, members)
