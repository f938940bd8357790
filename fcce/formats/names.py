"""Sequences as people type them: the names of transitions, a sequence a line."""

import re
from typing import Any

from estelle.support.diagnostics import Source
from fcce.formats.errors import error_at
from fcce.formats.notation import (
    ARGUMENTS,
    GAP,
    QUALIFIED,
    read_arguments,
    read_interaction,
    spell_data,
    spell_record,
)
from fcce.formats.suite import ChoiceRecord, SequenceRecord, StepRecord
from fcce.formats.traces import LogRecord, Trace, TraceFile

_CHOICES = rf"(?=\({GAP}{QUALIFIED}{GAP}=){ARGUMENTS}"
_INTERACTION = rf"[?!]{GAP}{QUALIFIED}(?:{GAP}{ARGUMENTS})?"
_FIRING = rf"{QUALIFIED}(?:{GAP}{_CHOICES})?(?:{GAP}{_INTERACTION})*+"
_TOKEN = re.compile(
    # A bare name before a comma is by far the commonest token, and is tried first for speed.
    rf"""(?:[^\S\n]|[,;"']|->|→)*+([a-zA-Z][\w.]*+(?=,)|[\w-]++{GAP}:|{_FIRING}(?:{GAP}\+{GAP}{_FIRING})*+"""
    r"|#.*|.|\n|\Z)"
)
_PART = re.compile(rf"({_INTERACTION})|({QUALIFIED})(?:{GAP}({_CHOICES}))?")
_BRACKETS = {"(": ")", "[": "]", "<": ">", "{": "}"}
_SYNTAX = "write the names of transitions between commas or spaces, a sequence a line; JSON begins with {"


def read_names(source: Source) -> TraceFile:
    return _NameReader(source).read()


def spell_sequence(sequence: SequenceRecord) -> str:
    """One line that `read_names` reads back."""

    def firing(name: str, step: StepRecord) -> str:
        choices = [f"{c.name} = {spell_data(c.value)}" for c in step.choices if c.transition == name]
        return name + (f"({', '.join(choices)})" if choices else "")

    def spelled(step: StepRecord) -> str:
        inputs = (spell_record(LogRecord(direction="input", **dict(each))) for each in step.inputs)
        return " ".join([" + ".join(firing(name, step) for name in step.fired), *inputs])

    return ", ".join(map(spelled, sequence.steps))


class _NameReader:
    """A sequence ends with its line, or if it is in brackets, with them."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._steps: list[StepRecord] = []
        self._traces: list[Trace] = []
        self._entries: list[int] = []
        self._lines: list[int] = []
        self._line = 1
        self._label = ""
        self._open: list[tuple[str, int]] = []

    def read(self) -> TraceFile:
        numbers: dict[str, int] = {}
        for position, token in enumerate(_TOKEN.findall(self._source.text)):
            if (number := numbers.get(token)) is None:
                try:
                    if not self._punctuate(token, position):
                        self._steps.append(_step(token))
                        number = numbers[token] = len(self._steps) - 1
                except ValueError as error:
                    raise self._error(position, str(error)) from None
            if number is not None:
                self._entries.append(number)
        if self._open:
            raise self._error(self._open[-1][1], "this bracket is never closed")
        return TraceFile(self._source.name, self._traces, self._steps, is_typed=True)

    def _punctuate(self, token: str, position: int) -> bool:
        """Act on a token, unless it is a step."""
        if token in ("\n", ""):
            self._end_line(ends_sequence=not self._open)
            self._line += 1
        elif token in _BRACKETS:
            if self._entries:
                raise ValueError("a bracket may only surround a whole sequence, or choices such as (n = 1)")
            self._open.append((_BRACKETS[token], position))
        elif self._open and token == self._open[-1][0]:
            self._open.pop()
            self._end_line(ends_sequence=True)
        elif token.endswith(":") and len(token) > 1 and not token.startswith("#") and not self._entries:
            self._label = token[:-1].strip()
        elif not token.startswith("#"):
            if token.endswith(":") or not token[0].isidentifier():
                raise ValueError(f"expected the name of a transition but found {token!r}")
            return False
        return True

    def _end_line(self, ends_sequence: bool) -> None:
        self._lines += [self._line] * (len(self._entries) - len(self._lines))
        if ends_sequence and self._entries:
            name = self._label or f"t{len(self._traces) + 1}"
            self._traces.append(Trace(name, self._entries, lines=self._lines))
            self._entries, self._lines, self._label = [], [], ""

    def _error(self, position: int, message: str) -> Exception:
        match = next(m for n, m in enumerate(_TOKEN.finditer(self._source.text)) if n == position)
        return error_at(self._source, *match.span(1), message, _SYNTAX)


def _step(text: str) -> StepRecord:
    fields: dict[str, list[Any]] = {"fired": []}
    for interaction, name, choices in _PART.findall(text):
        if interaction:
            record = read_interaction(interaction)
            fields.setdefault(f"{record.direction}s", []).append(record)
            continue
        fields["fired"].append(name)
        for key, value in read_arguments(choices) if choices else ():
            fields.setdefault("choices", []).append(ChoiceRecord(transition=name, name=key, value=value))
    return StepRecord.model_validate(fields)
