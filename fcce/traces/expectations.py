"""Turns a file's steps and interactions into predicates on the engine's steps and labels."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cache, partial
from typing import Any

from estelle.model.types import Type
from estelle.runtime.instances import Hint, Message, Offer
from estelle.runtime.steps import Choice, Step
from estelle.runtime.values import Cells, from_data, normalised, to_data
from estelle.support.diagnostics import squeezed
from fcce.formats.suite import ChoiceRecord, MessageRecord, StepRecord
from fcce.formats.traces import LogRecord
from fcce_generators.observable.following import Expected
from fcce_generators.observable.interface import Interface
from fcce_generators.observable.labels import Label, values_match
from fcce_generators.observable.logs import Logged

_OUTPUTS_AHEAD = 4
"""The lines of a log in which a step's choices are looked for."""


def _is_value(data: Any, cells: Cells, kind: Type, *, is_real: bool = False) -> bool:
    """With `is_real`, the data is what a real system showed. Otherwise it must name the very value."""
    try:
        given = from_data(normalised(data, kind), kind)
        return values_match(given, cells) if is_real else given == tuple(cells)
    except ValueError:
        # An instance or a pointer is written down, but cannot be read back.
        return squeezed(str(data)) == squeezed(str(to_data(cells, kind))) and kind.size == 1


def _gives_values(record: MessageRecord) -> bool:
    return "parameters" in record.model_fields_set


class Expectations:
    def __init__(self, interface: Interface) -> None:
        self._interface = interface
        self._observed, self._logged = cache(self._observe), cache(Logged)

    # Messages.

    def _is_message(self, record: MessageRecord, message: Message) -> bool:
        if record.interaction.lower() != message.interaction.name.lower():
            return False
        if squeezed(record.point) not in map(
            squeezed, (self._interface.name(message.port), repr(message.port))
        ):
            return False
        kind, is_real = message.interaction.parameters, isinstance(record, LogRecord)
        return not _gives_values(record) or _is_value(record.parameters, message.cells, kind, is_real=is_real)

    def _are_messages(self, records: Sequence[MessageRecord], messages: list[Message]) -> bool:
        return len(records) == len(messages) and all(map(self._is_message, records, messages, strict=True))

    def message(self, record: MessageRecord, *, is_input: bool) -> Message:
        """A ValueError says what the specification lacks."""
        message = self._interface.read(record.point, record.interaction, record.parameters, is_input=is_input)
        kind = message.interaction.parameters
        given = normalised(record.parameters, kind)
        for field in kind.fields if _gives_values(record) else ():
            if field.name not in given:
                raise ValueError(f"{record.interaction} needs a value for {field.name}")
        return message

    def _offer(self, records: Sequence[MessageRecord]) -> Offer:
        """The inputs to offer the specification, or None if the usual samples must be tried."""
        if self._interface.is_closed:
            return None
        offered = []
        for record in records:
            try:
                offered.append(self.message(record, is_input=True))
            except ValueError:
                continue
            if offered[-1].cells and not _gives_values(record):
                return None
        return tuple(dict.fromkeys(offered))

    def _hinted(self, offered: Offer, outputs: Iterable[MessageRecord], chosen: Hint | None = None) -> Offer:
        """With what tells the values of the choices that are solved for."""
        if not self._interface.space.program.inputs.solved_choices:
            return offered
        hints = [chosen] if chosen else []
        for record in filter(_gives_values, outputs):
            with suppress(ValueError):
                message = self.message(record, is_input=False)
                hints.append(Hint(message.cells, message.interaction))
        return (*((None,) if offered is None else offered), *hints) if hints else offered

    def objection(self, record: StepRecord | LogRecord, *, is_typed: bool = False) -> str:
        """Why no configuration could fit the record, such as an unknown point; or nothing."""
        if isinstance(record, LogRecord):
            ways = {"input": [True], "output": [False], None: [True, False]}[record.direction]
            objections = [self._lacking(record, is_input) for is_input in ways]
            return objections[0] if all(objections) else ""
        record = self._qualified(record) if is_typed else record
        objections = [self._lacking(message, True) for message in record.inputs]
        objections += [self._lacking(message, False) for message in record.outputs]
        return next(filter(None, objections), "")

    def _lacking(self, record: MessageRecord, is_input: bool) -> str:
        try:
            self.message(record, is_input=is_input)
        except ValueError as error:
            return str(error)
        return ""

    # Steps.

    def _qualified(self, record: StepRecord) -> StepRecord:
        """Steps are printed as `east.call ?u.dial`, where the point may need its instance: `east.u`."""
        if not any(self._lacking(message, True) for message in record.inputs):
            return record
        owners = [name[:end] for name in record.fired for end in range(len(name)) if name[end] == "."]
        inputs: list[MessageRecord] = []
        for message in record.inputs:
            forms = (message.model_copy(update={"point": f"{owner}.{message.point}"}) for owner in owners)
            fitting = (
                each for each in (message, *forms) if each not in inputs and not self._lacking(each, True)
            )
            inputs.append(next(fitting, message))
        return record.model_copy(update={"inputs": tuple(inputs)})

    def step(self, record: StepRecord, *, is_typed: bool = False) -> Expected:
        record = self._qualified(record) if is_typed else record
        offered = self._offer(record.inputs) if "inputs" in record.model_fields_set else None
        values = tuple(choice.value for choice in record.choices if isinstance(choice.value, int))
        offered = self._hinted(offered, record.outputs, Hint(values) if values else None)
        names = [squeezed(name) for name in record.fired]
        return Expected(partial(self._is_step, record, names, is_typed), offered, is_refusal=not names)

    def _is_step(self, record: StepRecord, names: list[str], is_typed: bool, step: Step) -> bool:
        given, interface = record.model_fields_set, self._interface
        return (
            len(names) == len(step)
            and _are_named(names, step)
            and ("choices" not in given or _has_choices(record.choices, step, may_omit=is_typed))
            and ("inputs" not in given or self._are_messages(record.inputs, interface.inputs(step)))
            and ("outputs" not in given or self._are_messages(record.outputs, interface.outputs(step)))
        )

    # Logs.

    def log_reader(self, interactions: Sequence[LogRecord]) -> Callable[[Sequence[int]], list[Logged]]:
        """Runs are read backwards, as a step may also take inputs that follow, at other points."""
        points = [None if record.direction == "output" else squeezed(record.point) for record in interactions]
        rows: dict[tuple[int, ...], dict[int, Any]] = defaultdict(dict)
        """For the inputs ahead and an entry: its meaning, the inputs from it on, and their row."""

        def learn(ahead: tuple[int, ...], entry: int) -> tuple[Logged, tuple[int, ...], dict[int, Any]]:
            later = (*(points[each] for each in ahead), points[entry])
            inputs = () if points[entry] is None else (entry, *ahead[: later.index(points[entry])])
            texts = (interactions[each].model_dump_json(exclude_unset=True) for each in (entry, *inputs))
            rows[ahead][entry] = known = self._observed(*texts), inputs, rows[inputs]
            return known

        def read(entries: Sequence[int]) -> list[Logged]:
            ahead: tuple[int, ...] = ()
            log, row = [], rows[ahead]
            for entry in reversed(entries):
                symbol, ahead, row = row.get(entry) or learn(ahead, entry)
                log.append(symbol)
            return log[::-1]

        def read_with_hints(entries: Sequence[int]) -> list[Logged]:
            log = read(entries)
            for position, symbol in enumerate(log):
                ahead = (interactions[each] for each in entries[position : position + _OUTPUTS_AHEAD])
                offered = self._hinted(symbol.offered, (each for each in ahead if each.direction != "input"))
                log[position] = self._logged(symbol.fits, offered)
            return log

        return read_with_hints if self._interface.space.program.inputs.solved_choices else read

    def _observe(self, *texts: str) -> Logged:
        """Takes records as JSON, so that equal ones in different files share a cache entry."""
        record, *inputs = map(LogRecord.model_validate_json, texts)

        @cache
        def fits(label: Label) -> bool:
            message = self._interface.message(label)
            is_its_way = record.direction in (None, label.sign.name.lower())
            return bool(is_its_way and message and self._is_message(record, message))

        return Logged(fits, self._offer(inputs))


def _answers_to(name: str, full: str) -> bool:
    """A transition may go without its instance, or without the first parts of that instance's name."""
    return f".{squeezed(full)}".endswith(f".{name}")


def _are_named(names: list[str], step: Step) -> bool:
    """Match names to firings, in any order. Longer names fit fewer firings, so they choose first."""
    left = [firing.name for firing in step]
    for name in sorted(names, key=len, reverse=True):
        fitting = [full for full in left if _answers_to(name, full)]
        if not fitting:
            return False
        left.remove(min(fitting, key=len))
    return True


def _has_choices(records: Sequence[ChoiceRecord], step: Step, may_omit: bool) -> bool:
    left = [(firing.name, choice) for firing in step for choice in firing.choices]
    for record in records:
        made = next((each for each in left if _is_about(record, *each)), None)
        if made is None or not _is_value(record.value, made[1].cells, made[1].type):
            return False
        left.remove(made)
    return may_omit or not left


def _is_about(record: ChoiceRecord, firing: str, choice: Choice) -> bool:
    return squeezed(record.name) == squeezed(choice.name) and _answers_to(squeezed(record.transition), firing)
