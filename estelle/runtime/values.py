"""Runs of cells as text for people, and as the plain data that JSON and Python adapters exchange."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from estelle.model.types import BOOLEAN, CHAR, OPAQUE, Array, Ordinal, Pointer, Real, Record, SetType, Type
from estelle.runtime.instances import Message, Value
from estelle.runtime.steps import Firing, Refusal, Step
from estelle.support.diagnostics import did_you_mean

Cells = Sequence[Value]
UNDEFINED = "?"


def _elements(cells: Cells, array: Array) -> list[Cells]:
    size = array.element.size
    return [cells[number * size : (number + 1) * size] for number in range(len(array.index.values))]


def fields(cells: Cells, record: Record) -> list[tuple[str, Cells, Type]]:
    """The name, cells and type of each field, leaving out the undefined ones of variants."""
    varying = [variant.cells for part in record.variant_parts for variant in part.variants]
    found = []
    for field in record.fields:
        own = cells[field.offset : field.offset + field.type.size]
        if any(cell is not None for cell in own) or not any(field.offset in span for span in varying):
            found.append((field.name, own, field.type))
    return found


def spell(cells: Cells, kind: Type) -> str:
    if all(cell is None for cell in cells) and cells:
        return UNDEFINED
    match kind:
        case Array(is_string=True) if all(cell is not None and chr(cell).isprintable() for cell in cells):
            return "'" + "".join(map(chr, cells)).replace("'", "''") + "'"
        case Array():
            return f"[{', '.join(spell(element, kind.element) for element in _elements(cells, kind))}]"
        case Record():
            return f"({', '.join(f'{name}: {spell(own, of)}' for name, own, of in fields(cells, kind))})"
        case Ordinal():
            return kind.spell(cells[0])
        case SetType(member=Ordinal() as member):
            return f"[{', '.join(map(member.spell, sorted(cells[0])))}]"
        case Pointer():
            return f"^{cells[0]}" if cells[0] else "nil"
    return str(cells[0])


def spell_interaction(message: Message) -> str:
    """Such as `datarequest((id: data, seq: 0))`."""
    arguments = [spell(own, kind) for _, own, kind in fields(message.cells, message.interaction.parameters)]
    return message.interaction.name + (f"({', '.join(arguments)})" if arguments else "")


def spell_firing(firing: Firing, *, with_input: bool = True) -> str:
    """Its name and all that it chose, such as `net.lose(line = 2) ?u.request(1)`."""
    choices = ", ".join(f"{choice.name} = {spell(choice.cells, choice.type)}" for choice in firing.choices)
    text = f"{firing.name}({choices})" if choices else firing.name
    return text + _spell_input(firing.input) if firing.input and with_input else text


def _spell_input(message: Message) -> str:
    return f" ?{message.port.name}.{spell_interaction(message)}"


def spell_step(step: Step, *, with_input: bool = True) -> str:
    if isinstance(step, Refusal):
        return "(refused)" + (_spell_input(step.message) if with_input else "")
    return " + ".join(spell_firing(firing, with_input=with_input) for firing in step)


def to_data(cells: Cells, kind: Type, case: Callable[[str], str] = str) -> Any:
    """Enumerations are their names, records are dicts, arrays and sets are lists, undefined is None."""
    match kind:
        case Array(is_string=True) if all(cell is not None for cell in cells):
            return "".join(map(chr, cells))
        case Array():
            return [to_data(element, kind.element, case) for element in _elements(cells, kind)]
        case Record():
            return {case(name): to_data(own, of, case) for name, own, of in fields(cells, kind)}
        case _ if cells[0] is None:
            return None
        case Ordinal(host=host):
            if host is BOOLEAN:
                return bool(cells[0])
            if host.labels:
                return case(host.labels[cells[0]])
            return chr(cells[0]) if host is CHAR else int(cells[0])
        case SetType(member=Ordinal() as member):
            return [to_data([value], member, case) for value in sorted(cells[0])]
        case Real() | Pointer():
            return cells[0]
    return str(cells[0])


def normalised(data: Any, kind: Type) -> Any:
    """Data as people and real systems give it, made fit for `from_data`. Raises ValueError.

    Fields may go by their positions, from `1`. Anything stands for the one value of a type left as `...`.
    """
    if isinstance(kind, Ordinal) and kind.is_opaque and data is not None:
        return OPAQUE
    if isinstance(kind, Array) and isinstance(data, list):
        return [normalised(element, kind.element) for element in data]
    if not (isinstance(kind, Record) and isinstance(data, dict)):
        return data
    known = {key: field for n, field in enumerate(kind.fields, 1) for key in (str(n), field.name.lower())}
    named = {}
    for key, value in data.items():
        if field := known.get(str(key).lower()):
            named[field.name] = normalised(value, field.type)
        elif str(key).isdigit():
            raise ValueError(
                f"{len(data)} {'value is' if len(data) == 1 else 'values are'} too many for {kind.name}"
            )
        else:
            named[key] = value
    return named


def from_data(data: Any, kind: Type) -> tuple[Value, ...]:
    """The inverse of `to_data`. Names ignore case. A ValueError says what does not fit."""
    match kind, data:
        case _, None:
            return (None,) * kind.size
        case Array(is_string=True), str() if len(data) <= kind.size:
            return from_data(list(data.ljust(kind.size)), kind)
        case Array(), list() | tuple() if len(data) == len(kind.index.values):
            return tuple(cell for element in data for cell in from_data(element, kind.element))
        case Record(), dict():
            return _record(data, kind)
        case SetType(member=Ordinal() as member), list() | tuple() | set() | frozenset() if None not in data:
            return (frozenset(from_data(element, member)[0] for element in data),)
        case Real(), int() | float() if (
            not isinstance(data, bool) and abs(data) < 1e308 and math.isfinite(data)
        ):
            return (float(data),)
        case Ordinal(), _ if (value := _ordinal(data, kind)) is not None and value in kind.values:
            return (value,)
    hint = did_you_mean(data, kind.host.labels) if isinstance(kind, Ordinal) and isinstance(data, str) else ""
    raise ValueError(f"{data!r:.80} is not a value of {kind.name}" + (f"; {hint}" if hint else ""))


def _ordinal(data: Any, kind: Ordinal) -> int | None:
    host = kind.host
    if isinstance(data, bool):
        return int(data) if host is BOOLEAN else None
    if host is CHAR:
        return ord(data) if isinstance(data, str) and len(data) == 1 else None
    if host.labels:
        names = [label.lower() for label in host.labels]
        return names.index(data.lower()) if isinstance(data, str) and data.lower() in names else None
    if isinstance(data, float) and data.is_integer():
        return int(data)
    return data if isinstance(data, int) else None


def _record(data: dict[Any, Any], record: Record) -> tuple[Value, ...]:
    given = {str(name).lower(): value for name, value in data.items()}
    cells = tuple(cell for f in record.fields for cell in from_data(given.pop(f.name.lower(), None), f.type))
    for name in given:
        hint = did_you_mean(name, (field.name for field in record.fields))
        raise ValueError(f"{record.name} has no {name!r:.80}" + (f"; {hint}" if hint else ""))
    return cells
