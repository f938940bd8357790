"""A copy of the original that is made into each mutant in turn. What they share is worked out once."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace

from estelle.runtime.program import Program
from estelle.runtime.start import known_instances
from estelle.support.watch import Watch
from fcce.specification import Specification
from fcce_generators.mutation.likeness import Conduct
from fcce_generators.mutation.mutants import Mutant
from fcce_generators.observable.inclusion.contender import Contender
from fcce_generators.observable.interface import Tester

_LESSON = 5000
"""The configurations whose trees are learnt beforehand, at most."""


class Workbench:
    """Every mutant starts from the same lesson, so no verdict depends on the mutants before it."""

    def __init__(
        self, specification: Specification, lender: Program, tester: Tester, watch: Watch, size: int
    ) -> None:
        """The `lender` is the original's program, and `size` that of its graph."""
        self._text = specification.revisable()
        self._program = replace(specification, model=self._text.model, lender=lender).program(watch=watch)
        self._specification = replace(specification, lender=self._program)
        self.primers = Contender(self._program, tester, watch, _LESSON).learnt(min(size, _LESSON))
        self.conduct = Conduct(self._program, watch)
        self._instances = set(known_instances(self._program))

    @contextmanager
    def holding(self, mutant: Mutant | None, watch: Watch) -> Iterator[Specification]:
        """With None, the original."""
        try:
            with mutant.model(self._text) if mutant else nullcontext(self._text.model) as model:
                yield replace(self._specification, model=model, watcher=lambda _: watch)
        finally:
            self._program.root.forget_all_but(self._instances)
