"""Keys in JSON that fcce does not know. One that is near a known key is a slip; others are ignored."""

import logging
from collections.abc import Collection, Iterator
from difflib import get_close_matches
from functools import cache
from typing import Any, get_args

from pydantic import BaseModel

_NEAR = 0.75
_MOST_WARNINGS = 10


class UnknownKey(ValueError):
    def __init__(self, key: str, near: str) -> None:
        super().__init__(f"there is no key `{key}`; did you mean `{near}`?")
        self.key = key


class KeyCheck:
    """For one file or stream, which is warned of each key once."""

    def __init__(self, name: str) -> None:
        self._name, self._told = name, set[str]()

    def read[Record: BaseModel](self, kind: type[Record], data: Any, also: Collection[str] = ()) -> Record:
        """Raises ValueError."""
        self._walk(kind, data, also)
        return kind.model_validate(data)

    def check(self, keys: Collection[str], known: Collection[str]) -> None:
        """Raises ValueError."""
        for key in keys:
            if key in known or key in self._told:
                continue
            longer = [each for each in known if len(key) > 2 and each.startswith(key.lower())]
            if near := get_close_matches(key.lower(), known, 1, _NEAR) or longer:
                raise UnknownKey(key, near[0])
            self._told.add(key)
            if len(self._told) <= _MOST_WARNINGS:
                logging.getLogger("estelle").warning(
                    "%s: warning: the key %a is ignored", self._name, key[:60]
                )

    def _walk(self, kind: type[BaseModel], data: Any, also: Collection[str] = ()) -> None:
        if isinstance(data, list):
            for member in data:
                self._walk(kind, member, also)
        elif isinstance(data, dict):
            known, inner = _layout(kind)
            if not data.keys() <= known:
                self.check(data, sorted({*known, *also}))
            for key in inner.keys() & data.keys():
                self._walk(inner[key], data[key])


@cache
def _layout(kind: type[BaseModel]) -> tuple[frozenset[str], dict[str, type[BaseModel]]]:
    """A record's keys, and the records that some of them hold."""
    fields = kind.model_fields
    inner = {name: record for name, field in fields.items() for record in _records_in(field.annotation)}
    return frozenset([*fields, *getattr(kind, "also_written", ())]), inner


def _records_in(annotation: Any) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in get_args(annotation):
        yield from _records_in(argument)
