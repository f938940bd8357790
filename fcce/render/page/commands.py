"""Commands that a reader of the page can paste, to go on with the same graph."""

import shlex
from collections.abc import Iterator, Mapping
from typing import Any

from estelle.support.settings import Settings
from fcce.files import DEFAULT_ENCODING
from fcce.specification import FOR_TESTERS, Specification
from fcce.user_code import PrimitivesFile
from fcce.wording import flag_of

_PLANS_FOR_TESTERS = ("gen", "mutate")
"""These have other defaults than the report, so those settings are always spelled out."""


def command(name: str, specification: Specification, *arguments: str, **options: Any) -> str:
    usual, always = vars(Settings()), FOR_TESTERS if name in _PLANS_FOR_TESTERS else {}
    settings = {n: v for n, v in vars(specification.settings).items() if v != usual[n] or n in always}
    settings |= {"constants": specification.constants, "types": specification.types}
    if isinstance(specification.primitives, PrimitivesFile):
        settings["primitives"] = specification.primitives.path
    if specification.encoding != DEFAULT_ENCODING:
        settings["encoding"] = specification.encoding
    flags = (word for option, value in (settings | options).items() for word in _words(option, value))
    return shlex.join(["fcce", name, specification.model.source.name, *arguments, *flags])


def _words(option: str, value: Any) -> Iterator[str]:
    if isinstance(value, Mapping):
        value = [f"{name}={text}" for name, text in value.items()]
    for each in value if isinstance(value, tuple | list) else [value]:
        if each is not None and each is not False:
            yield from [flag_of(option)] if each is True else [flag_of(option), str(each)]
