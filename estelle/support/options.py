"""Options that are declared once, as the fields of a frozen dataclass.

A field's type says what it takes, and `option` adds its default, its range and a line of help. The check of
an API's keywords, the flags of the command line and the settings in a suite file all follow from that:

    queue_bound: int | None = option(2, "Cut steps that append to a queue this long.", least=1)
"""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from functools import cache, cached_property
from numbers import Integral, Real
from types import NoneType, UnionType
from typing import Any, Literal, Self, get_args, get_origin

from estelle.support.diagnostics import OptionError, did_you_mean

_LARGEST = 2**31 - 1


def option(default: Any, help: str, metavar: str = "N", *, least: float = 0, most: float = _LARGEST) -> Any:
    metadata = {"help": help, "metavar": metavar, "least": least, "most": most}
    if default == {}:
        return field(default_factory=dict, metadata=metadata)
    return field(default=default, metadata=metadata)


@dataclass(frozen=True)
class Option:
    name: str
    annotation: Any
    default: Any
    help: str
    metavar: str
    least: float
    most: float

    @cached_property
    def is_repeated(self) -> bool:
        return get_origin(self.annotation) is tuple

    @cached_property
    def kind(self) -> Any:
        """The type of one value: bool, int, float, str, dict or a Literal."""
        is_wrapped = self.is_repeated or isinstance(self.annotation, UnionType)
        kind = get_args(self.annotation)[0] if is_wrapped else self.annotation
        return dict if get_origin(kind) is dict else kind

    @cached_property
    def choices(self) -> tuple[str, ...]:
        return get_args(self.kind) if get_origin(self.kind) is Literal else ()

    def checked(self, value: object) -> Any:
        """The value in its usual form, such as a tuple for a list. Raises OptionError."""
        if value is None and NoneType in get_args(self.annotation):
            return None
        if not self.is_repeated:
            return self._one(value)
        members = value if isinstance(value, Iterable) and not isinstance(value, str) else [value]
        values = [self._one(member) for member in members]
        return tuple(sorted(set(values)) if self.choices else values)

    def _one(self, value: Any) -> Any:
        if self.choices:
            wanted, fits = f"one of {', '.join(self.choices)}", value in self.choices
        elif self.kind is bool:
            wanted, fits = "true or false", value in (True, False)
        elif self.kind is dict:
            wanted = "a mapping of names to texts"
            fits = isinstance(value, Mapping) and all(isinstance(t, str) for t in (*value, *value.values()))
        elif self.kind is str:
            wanted, fits = "a text", isinstance(value, str | os.PathLike)
        else:
            wanted = f"a {'whole ' if self.kind is int else ''}number from {self.least:,} to {self.most:,}"
            is_number = type(value) is not bool and isinstance(value, Integral if self.kind is int else Real)
            fits = is_number and self.least <= value <= self.most
        if not fits:
            raise OptionError(self.name, f"it must be {wanted}, not {value!r:.60}")
        return value if self.choices else self.kind(value)


class Declared:
    """The base of a dataclass of options. Making one checks every value."""

    def __post_init__(self) -> None:
        for name, declared in options_of(type(self)).items():
            object.__setattr__(self, name, declared.checked(getattr(self, name)))

    @classmethod
    def of(cls, keywords: Mapping[str, Any], *others: type[Declared]) -> Self:
        """From the keywords that it declares. The rest must be those of the `others`."""
        known = [name for group in (cls, *others) for name in options_of(group)]
        for name in keywords:
            if name not in known:
                raise OptionError(name, "there is no such option", did_you_mean(name, known))
        return cls(**{name: value for name, value in keywords.items() if name in options_of(cls)})


def options_of(group: Any) -> dict[str, Option]:
    return dict(_declared_in(group))


@cache
def _declared_in(group: Any) -> dict[str, Option]:
    return {
        each.name: Option(
            each.name, each.type, {} if each.default_factory is dict else each.default, **each.metadata
        )
        for each in fields(group)
    }
