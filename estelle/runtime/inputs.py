"""The values that the outside world tries as the parameters of an interaction.

If every parameter has few values, all their combinations are listed. Otherwise the cells are left OPEN for
`splitting` to fill in, except for the tags of variants, what `--domain` lists, and reals, which are sampled.
"""

import re
from collections.abc import Iterator, Mapping
from functools import cache
from itertools import product
from math import prod

from estelle.analysis.comparisons import all_values, is_solvable
from estelle.checker.constants import value_of
from estelle.model.code import Name, Variable
from estelle.model.machines import Interaction, Model, PointType, Transition
from estelle.model.types import INTEGER, Ordinal, Real, SetType, Type, Variant, VariantPart
from estelle.runtime.instances import Value
from estelle.runtime.variants import variant_parts
from estelle.support.diagnostics import InputError, did_you_mean
from estelle.support.settings import Settings
from estelle.support.stops import Cause, Stopped

MAX_SAMPLED_COMBINATIONS = 256
MAX_COMBINATIONS = 1_000_000

OPEN: Value = "open"

Cells = tuple[Value, ...]
Columns = list[list[Value]]
"""The values to try in each cell."""


def _samples(scalar: Type, compared: list[Value]) -> list[Value]:
    if isinstance(scalar, SetType):
        assert scalar.member
        members = _samples(scalar.member, [value for value in compared if not isinstance(value, frozenset)])
        sets = [(), *zip(members), members, *(value for value in compared if isinstance(value, frozenset))]
        return list(dict.fromkeys(frozenset(m for m in some if m in scalar.member.values) for some in sets))
    compared = [m for value in compared for m in (value if isinstance(value, frozenset) else [value])]
    near = {value + distance for value in compared for distance in (-1, 0, 1)}
    if isinstance(scalar, Real):
        return sorted(map(float, near | {-1, 0, 1}))
    assert isinstance(scalar, Ordinal)
    bounds = {-1, 0, 1} if scalar is INTEGER else {scalar.low, scalar.high}
    return sorted(bounds | {int(value) for value in near if scalar.low <= value <= scalar.high})


class Inputs:
    """Also notes, as a search goes on, where values were left out."""

    def __init__(self, specification: Model, settings: Settings) -> None:
        self.partial: set[Interaction | Transition] = set()
        """Not all of their values, or of those of their `any` variables, were tried."""
        self.unsolved: set[Interaction | Transition] = set()
        """Nor was one tried for each way that their step can go."""
        self.kept: set[Interaction | Transition] = set()
        """A value that stood for others outlived its step."""
        self.solved_choices = {
            variable
            for transition in specification.transitions
            for variable in transition.choices
            if isinstance(variable.type, Ordinal)
            and len(variable.type.values) > settings.split_above
            and not _names_point(variable, transition)
        }
        self._listed: dict[tuple[Interaction, int], list[Value]] = {}
        for name, text in settings.domains.items():
            self._list(specification, name, text)
        self.is_solved = cache(self._is_solved)
        taken = (each.when.interaction for each in specification.transitions if each.when)
        self.has_wide_inputs = any(map(self.is_solved, taken))
        self.needs_solver = bool(self.solved_choices) or self.has_wide_inputs
        """It might, if such an interaction comes from the outside."""

    def _is_solved(self, interaction: Interaction) -> bool:
        return any(
            is_solvable(scalar) and all_values(scalar) is None and (interaction, offset) not in self._listed
            for offset, (_, scalar) in enumerate(interaction.parameters.cells())
        )

    def _list(self, specification: Model, name: str, text: str) -> None:
        known: set[str] = set()
        for interaction in _interactions(specification):
            for offset, (path, scalar) in enumerate(interaction.parameters.cells()):
                # `--domain` may name a cell by its path, by any tail of that, or by its type.
                parts = [interaction.name, *(part.partition("[")[0] for part in path[1:].split("."))]
                names = {".".join(parts[start:]) for start in range(len(parts))} | {scalar.name}
                names |= {alias for alias, kind in specification.types.items() if kind is scalar}
                known |= names
                if name.lower() in map(str.lower, names):
                    self._listed[interaction, offset] = _listed_values(name, text, scalar)
        if name.lower() not in map(str.lower, known):
            message = f"--domain {name}: no interaction has such a scalar parameter"
            hint = did_you_mean(name, known)
            raise InputError(f"{message}; {hint}" if hint else message)

    def rows(self, interaction: Interaction, compared: Mapping[int, list[Value]]) -> Iterator[Cells]:
        """The cells of each input to try, some perhaps OPEN. `compared` has values to sample, by cell."""
        parts = variant_parts(interaction.parameters)
        tags = {start + part.tag.offset: part for start, part in parts if part.tag}
        columns: Columns = []
        sampled, is_whole = set(), True
        for offset, (_, scalar) in enumerate(interaction.parameters.cells()):
            every, listed = all_values(scalar), self._listed.get((interaction, offset))
            if self.is_solved(interaction) and is_solvable(scalar) and not listed and offset not in tags:
                columns.append([OPEN])
                continue
            if not (column := listed or every):
                labels = [n for each in tags[offset].variants for n in each.labels] if offset in tags else []
                column = _samples(scalar, [*compared.get(offset, []), *labels])
                sampled.add(offset)
            domain = scalar.values if isinstance(scalar, Ordinal) else every
            is_whole &= domain is not None and len(column) == len(domain)
            columns.append(column)
        tried = 0
        for shape in _shapes(columns, parts):
            count, rows = _combinations(shape, sampled)
            if not is_whole or count < prod(map(len, shape)):
                self.partial.add(interaction)
                self.unsolved.add(interaction)
            tried += count
            if tried > MAX_COMBINATIONS:
                raise Stopped(
                    Cause.OTHER,
                    f"{interaction.name} has more than {MAX_COMBINATIONS:,} combinations of values",
                )
            yield from rows


def _names_point(variable: Variable, transition: Transition) -> bool:
    nodes = transition.when.point.walk() if transition.when else ()
    return any(isinstance(node, Name) and node.variable is variable for node in nodes)


def _listed_values(name: str, text: str, scalar: Type) -> list[Value]:
    values: dict[Value, None] = {}
    try:
        for item in re.findall(r"(?:'[^']*'|[^,'])+", text) or [text]:
            low, _, high = item.partition("..")
            first = value_of(low, scalar)
            last = value_of(high, scalar) if high else first
            if not (isinstance(first, int) and isinstance(last, int)):
                values |= dict.fromkeys([first, last])
            elif 0 <= last - first < MAX_COMBINATIONS:
                values |= dict.fromkeys(range(first, last + 1))
            else:
                raise ValueError(f"{item.strip()} must have from 1 to {MAX_COMBINATIONS:,} values")
    except (InputError, ValueError) as error:
        raise InputError(f"--domain {name}: {error}") from None
    return sorted(values)


def _combinations(columns: Columns, sampled: set[int]) -> tuple[int, Iterator[Cells]]:
    count = prod(map(len, columns))
    if count <= MAX_SAMPLED_COMBINATIONS or not sampled:
        return count, product(*columns)
    rounds = [
        [[column[turn % len(column)]] if cell in sampled else column for cell, column in enumerate(columns)]
        for turn in range(max(len(columns[cell]) for cell in sampled))
    ]
    return len(rounds) * prod(map(len, rounds[0])), (row for each in rounds for row in product(*each))


def _shapes(columns: Columns, parts: list[tuple[int, VariantPart]]) -> Iterator[Columns]:
    """The columns for each way to select variants, with the fields of the others undefined."""
    pending = [(columns, 0)]
    while pending:
        columns, done = pending.pop()
        if done == len(parts):
            yield columns
        else:
            pending += [(shape, done + 1) for shape in reversed(_selections(columns, *parts[done]))]


def _selections(columns: Columns, start: int, part: VariantPart) -> list[Columns]:
    selections: dict[Variant | None, list[Value]] = {}
    if part.tag:
        for tag in columns[start + part.tag.offset]:
            selections.setdefault(part.selected_by(tag), []).append(tag)
    else:
        selections = {variant: [] for variant in part.variants}
    shapes: list[Columns] = []
    for selected, tags in selections.items():
        absent = {
            start + cell for variant in part.variants if variant is not selected for cell in variant.cells
        }
        shape = [[None] if cell in absent else column for cell, column in enumerate(columns)]
        if part.tag:
            shape[start + part.tag.offset] = tags
        if shape not in shapes:
            shapes.append(shape)
    return shapes


def _interactions(specification: Model) -> list[Interaction]:
    kinds = (kind for body in specification.bodies for point in body.points for _, kind in point.type.cells())
    channels = dict.fromkeys(kind.channel for kind in kinds if isinstance(kind, PointType))
    return [interaction for channel in channels for interaction in channel.interactions]
