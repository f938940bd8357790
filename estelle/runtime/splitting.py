"""Splitting a wide input, or a wide `any` variable, by what the specification does with it.

In one configuration, every transition that could take the input is run on traced numbers, guard, block and
run-time checks alike. Each path gets a value, and so does each side of each boundary. If no traced number
outlives the step, the values of one path all lead to the same configurations, and the split is exact.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from itertools import islice, product
from typing import NamedTuple

from estelle.analysis.comparisons import MAX_EXHAUSTIVE_VALUES
from estelle.model.machines import Interaction, Transition
from estelle.model.types import Ordinal
from estelle.runtime.facts import Judged, Observed
from estelle.runtime.firing import Attempt, Outcome
from estelle.runtime.inputs import OPEN, Cells
from estelle.runtime.inspection import Question
from estelle.runtime.instances import OFFERED, Hint, Instance, Kind, Message, Place, Value, hints_in
from estelle.runtime.program import Program
from estelle.runtime.run import Binding, any_values
from estelle.runtime.store import Reader, Store
from estelle.runtime.unknowns import ByReads, Unknowns, WithHead, extremes, mapped, traced_in
from estelle.symbolic.terms import AND, CONSTANT, Term, Values, constant, term
from estelle.symbolic.tracing import ADD, REMAINDER, SUBTRACT, Traced
lazy from estelle.symbolic.paths import Course, PathFinder, PathTape

MOST_PATHS = 512
_MOST_GUESSES = 64


class Effects(NamedTuple):
    """What one run of some transitions did with its traced numbers."""

    takers: frozenset[Transition]
    events: frozenset[Hashable]
    """What fired, failed or was sent, and how predicates came out, without any values."""
    kept: frozenset[Term]
    """The variables that what it stored or queued depends on."""
    outputs: tuple[Message, ...]
    """What left by a gate."""
    results: Hashable
    """All that it changed and noted, but for how predicates came out."""


class Split(NamedTuple):
    values: list[tuple[Cells, frozenset[Transition]]]
    """Each with the transitions that it enables."""
    is_solved: bool
    is_kept: bool


class Cases(NamedTuple):
    """What all the splits of one interaction have asked of its values, and shown of them."""

    unknowns: Unknowns
    conditions: dict[Term, None]
    shown: dict[tuple[str, int], dict[Term, None]]
    """By the name of an output and the place of a cell in it."""


class _Target(NamedTuple):
    """What a firing leads to, but for its queues, whose lengths depend on no traced number."""

    store: Store

    def read(self, place: Place) -> Value:
        return () if place.kind is Kind.QUEUE else self.store.read(place)

    def head(self, queue: Place) -> Message | None:
        return None


def unknowns_of(message: Message, name: tuple[int, ...] = (0,)) -> Unknowns:
    return Unknowns.of(message.cells, (kind for _, kind in message.interaction.parameters.cells()), name)


def choices_of(attempt: Attempt, name: tuple[int, ...]) -> Unknowns:
    row = tuple(OPEN if value is None else value for value in attempt.values or ())
    return Unknowns.of(row, (each.type for each in attempt.transition.choices), name)


def usual_values(program: Program, interaction: Interaction) -> Iterator[Cells]:
    """The values of an input that need no configuration: all of them, or some extremes."""
    for row in program.inputs.rows(interaction, {}):
        unknowns = Unknowns.of(row, (kind for _, kind in interaction.parameters.cells()))
        if variables := unknowns.variables:
            program.inputs.partial.add(interaction)
        yield from dict.fromkeys(map(unknowns.filled, extremes(variables))) if variables else [row]


def effects_of(outcomes: Iterable[Outcome | None]) -> Effects:
    """A number that is stored or shown, and has few values, is made to take each of them."""
    events, kept, outputs, takers = set[Hashable](), set[Term](), list[Message](), set[Transition]()
    results = list[Hashable]()
    for (firing,), store, _ in filter(None, outcomes):
        takers.add(firing.transition)
        events.add((firing.transition, firing.failure and firing.failure.span.start))
        events.update((firing.transition, sent.message.interaction) for sent in firing.outputs)
        events.update(fact for fact in firing.facts if isinstance(fact, Judged))
        if not firing.failure:
            stored = (*store.written.values(), *store.appended.values())
            shown = tuple(sent.message for sent in firing.outputs if sent.gate)
            few = [
                each for each in traced_in((stored, shown)) if each.high - each.low < MAX_EXHAUSTIVE_VALUES
            ]
            for number in few if len(few) <= MAX_EXHAUSTIVE_VALUES else ():
                int(number)
            kept.update(*(number.register.variables for number in traced_in(stored)))
            outputs += shown
            facts = frozenset(fact for fact in firing.facts if not isinstance(fact, Judged))
            results.append((firing.transition, facts, *store.written, mapped((stored, shown), _as_term)))
    return Effects(frozenset(takers), frozenset(events), frozenset(kept), tuple(outputs), tuple(results))


def _as_term(number: Traced) -> Term | int:
    return number.value if number.low == number.high else number.register


def novelties(course: Course[Effects]) -> set[Hashable]:
    return course.ways | course.effect.events


class Splitter:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._splits = ByReads()
        self.cases: dict[tuple[Interaction, Cells], Cases] = {}
        self.learnt_inputs: dict[tuple[Instance, int, Interaction], dict[Cells, None]] = defaultdict(dict)
        """Values that matter in a later step, by where they are taken: an instance and its control state."""
        self._learnt_choices: dict[Hashable, dict[Binding, None]] = defaultdict(dict)
        self.hiding: set[Transition] = set()
        """Those that keep a solved choice which their own outputs do not show."""

    @cached_property
    def program(self) -> Program:
        """The one that is run on traced numbers. Printing and timers would need their exact values."""
        quiet = self._program.with_settings(replace(self._program.settings, timeouts="any"))
        quiet.prints = False
        return quiet

    def attempts(self, reader: Reader, instance: Instance, interaction: Interaction | None) -> list[Attempt]:
        """Those from the instance's control state that take the interaction, or with None, all."""
        state, solved = reader.read(instance.state), self.program.inputs.solved_choices
        return [
            Attempt(instance, each, values)
            for each in instance.body.transitions
            if (each.sources is None or state in each.sources)
            and (not interaction or (each.when and each.when.interaction is interaction))
            for values in any_values(each, solved)
        ]

    def joint_run(
        self, attempts: list[Attempt], given: Message | None, reader_for: Callable[[PathTape], Reader]
    ) -> tuple[Callable[[PathTape], Effects], list[Term]]:
        """The function that runs them all on one input, and its variables."""
        cells = unknowns_of(given) if given else Unknowns(())
        choices = [choices_of(attempt, (1, number)) for number, attempt in enumerate(attempts)]

        def effects(tape: PathTape, *, only_guard: bool) -> Effects:
            reader = WithHead(reader_for(tape), given and given._replace(cells=cells.traced(tape)))
            traced = (
                each._replace(values=own.traced(tape), only_guard=only_guard)
                for each, own in zip(attempts, choices, strict=True)
            )
            outcomes = [outcome for each in traced for outcome in each.outcomes(self.program, reader)]
            found = effects_of(outcomes)
            return found if only_guard else found._replace(events=found.events | self._answers(outcomes))

        def run(tape: PathTape) -> Effects:
            found = effects(tape, only_guard=False)
            if Observed.PREDICATES not in self.program.observed:
                return found
            # A guard that fails gives no outcome, but how it failed counts too.
            probed = effects(PathTape(tape.values), only_guard=True).events
            return found._replace(events=found.events | {each for each in probed if isinstance(each, Judged)})

        return run, [variable for each in (cells, *choices) for variable in each.variables]

    def _answers(self, outcomes: Iterable[Outcome | None]) -> set[Hashable]:
        """What the properties' atoms say after each outcome. Their tests become part of the path."""
        return {
            (atom, step[0].transition, Question(atom).answer(self.program, _Target(store), step))
            for step, store, _ in filter(None, outcomes)
            for atom in self.program.atoms
            if not step[0].failure
        }

    def _split(self, finder: PathFinder[Effects], unknowns: Unknowns) -> Split:
        """In two cases only the values that do something new are kept.

        Where not every path was found, nothing is proved anyway. And where predicates are observed, each of
        their operands forks the path, though most of their combinations end alike.
        """
        judges = Observed.PREDICATES in self.program.observed
        courses, seen = finder.representatives, set[Hashable]()
        values: dict[Cells, frozenset[Transition]] = {}
        for course in courses:
            news = novelties(course) | ({course.effect.results} if finder.is_complete else set())
            is_needed = (finder.is_complete or course in finder.landmarks) and not judges
            if is_needed or not news <= seen:
                cells = unknowns.filled(course.values)
                values[cells] = values.get(cells, frozenset()) | course.effect.takers
            seen |= news
        is_kept = any(not course.effect.kept.isdisjoint(unknowns.variables) for course in courses)
        return Split(sorted(values.items(), key=lambda item: _rank(item[0])), finder.is_complete, is_kept)

    # Inputs.

    def inputs(
        self, program: Program, source: Reader, rows: Iterable[Message], taker: Attempt | None
    ) -> Iterator[Cells]:
        """The values to try for messages with OPEN cells. What is left out is noted for the `program`."""
        values: dict[Cells, None] = {}
        for row in rows:
            split = self._splits.get(row, source, lambda reader, row=row: self._split_input(reader, row))  # type: ignore[misc]
            _note(program, row.interaction, split)
            tries_all = not taker or taker.only_guard
            values |= {
                c: None for c, takers in split.values if tries_all or (taker and taker.transition in takers)
            }
            instance = row.port.instance
            values |= self.learnt_inputs.get(
                (instance, int(source.read(instance.state)), row.interaction), {}
            )
        return iter(values)

    def _split_input(self, reader: Reader, row: Message) -> Split:
        attempts, unknowns = self.attempts(reader, row.port.instance, row.interaction), unknowns_of(row)
        finder = _explored(*self.joint_run(attempts, row, lambda _: reader))
        split = self._split(finder, unknowns)
        cases = self.cases.setdefault((row.interaction, row.cells), Cases(unknowns, {}, defaultdict(dict)))
        for course, *_ in finder.paths.values():
            cases.conditions[term(AND, *course.conditions)] = None
            for _, interaction, cells in course.effect.outputs:
                for place, cell in enumerate(cells):
                    cases.shown[interaction.name.lower(), place] |= dict.fromkeys(_terms_of(cell))
        return split

    # Choices.

    def choices(
        self, program: Program, source: Reader, attempt: Attempt, taken: Message | None
    ) -> list[Binding]:
        """The values to try for an attempt that leaves some None, with those that the hints suggest."""
        plain = attempt._replace(only_guard=False)
        split = self._splits.get(
            (plain, taken), source, lambda reader: self._split_choice(reader, plain, taken)
        )
        _note(program, attempt.transition, split)
        values = [cells for cells, takers in split.values if takers or attempt.only_guard]
        if hints := hints_in(source.read(OFFERED)):
            values += self._splits.get(
                (plain, taken, hints), source, lambda reader: self._bound(reader, plain, taken, hints)
            )
        return list(dict.fromkeys([*values, *self.learnt_choices(plain)]))

    def learnt_choices(self, attempt: Attempt) -> dict[Binding, None]:
        """Those that matter in a later step. They go by names, so that another text can adopt them."""
        kinds = (each.type for each in attempt.transition.choices)
        ranges = tuple(kind.values for kind in kinds if isinstance(kind, Ordinal))
        return self._learnt_choices[attempt.instance.name, attempt.transition.name, attempt.values, ranges]

    def adopt_choices(self, other: Splitter) -> None:
        for key, values in other._learnt_choices.items():
            self._learnt_choices[key] |= values

    def _split_choice(self, reader: Reader, attempt: Attempt, taken: Message | None) -> Split:
        finder = _explored(*self.joint_run([attempt], taken, lambda _: reader))
        for course, *_ in finder.paths.values():
            shown = {_shown_variable(each.register) for each in traced_in(course.effect.outputs)}
            if course.effect.kept - shown:
                self.hiding.add(attempt.transition)
        return self._split(finder, choices_of(attempt, (1, 0)))

    def _bound(
        self, reader: Reader, attempt: Attempt, taken: Message | None, hints: tuple[Hint, ...]
    ) -> list[Binding]:
        """The values that the hints hold, and if none of those gives the hinted outputs, values that do."""
        run, variables = self.joint_run([attempt], taken, lambda _: reader)
        seen = [cell for hint in hints for cell in hint.cells if isinstance(cell, int)]
        columns = ([n for n in dict.fromkeys(seen) if v.operands[1] <= n <= v.operands[2]] for v in variables)
        guesses: list[Values] = [
            dict(zip(variables, each, strict=True)) for each in islice(product(*columns), _MOST_GUESSES)
        ]
        finder = PathFinder(lambda tape: _agree(run(tape).outputs, hints), MOST_PATHS)
        if any(hint.output for hint in hints):
            courses = map(finder.attempt, [*guesses, extremes(variables)[0]])
            agreeing = next(
                (each for some in (courses, finder.further_courses()) for each in some if each.effect), None
            )
            guesses += [agreeing.values] if agreeing else []
        return list(map(choices_of(attempt, (1, 0)).filled, guesses))


def _note(program: Program, subject: Interaction | Transition, split: Split) -> None:
    program.inputs.partial.add(subject)
    if not split.is_solved:
        program.inputs.unsolved.add(subject)
    if split.is_kept:
        program.inputs.kept.add(subject)


def _explored(run: Callable[[PathTape], Effects], variables: list[Term]) -> PathFinder[Effects]:
    finder = PathFinder(run, MOST_PATHS)
    finder.explore(extremes(variables), lambda effects: sum(bool(each.guard) for each in effects.takers))
    # One value might be what the variable holds anyway, and then nothing would show that it was stored.
    if finder.is_complete:
        finder.vary(lambda effects: effects.kept, extremes(variables)[1])
    return finder


def _rank(cells: Cells) -> list[list[Value]]:
    return [sorted(cell) if isinstance(cell, frozenset) else [cell or 0] for cell in cells]


def _terms_of(cell: Value) -> list[Term]:
    if isinstance(cell, int):
        return [constant(int(cell))]
    return [cell.register] if isinstance(cell, Traced) else [each.register for each in traced_in(cell)]


def _shown_variable(shown: Term) -> Term | None:
    """The variable that can be read back from the term, as from `k`, `k + 1` or `(k + 1) mod size`."""
    modulus = None
    if shown.operation == REMAINDER and shown.operands[1].operation == CONSTANT:
        shown, modulus = shown.operands[0], shown.operands[1].operands[0]
    while shown.operation in (ADD, SUBTRACT) and not all(each.variables for each in shown.operands):
        shown = max(shown.operands, key=lambda each: len(each.variables))
    if shown not in shown.variables or (modulus and shown.operands[2] - shown.operands[1] >= modulus):
        return None
    return shown


def _agree(outputs: tuple[Message, ...], hints: tuple[Hint, ...]) -> bool:
    """Whether there are outputs that were heard, and each has the values of the hint in its turn."""
    heard, compared = [hint for hint in hints if hint.output], False
    for _, interaction, cells in outputs:
        if hint := next((each for each in heard if each.output is interaction), None):
            heard.remove(hint)
            compared = True
            if not all(cell is None or cell == other for cell, other in zip(cells, hint.cells, strict=True)):
                return False
    return compared
