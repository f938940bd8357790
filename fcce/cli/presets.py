"""`fcce.toml`: flags that stand in a file beside the specification.

The file may have come with someone else's specification. So it sets only what is listed here, none of which
runs code, opens a connection or writes a file.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NoReturn
lazy import tomllib

import click

from estelle.support.diagnostics import (
    Diagnostic,
    InputError,
    OptionError,
    Source,
    SourceError,
    Span,
    did_you_mean,
)
from estelle.support.options import options_of
from estelle.support.settings import Limits, Settings, Substitutions
from fcce.files import DEFAULT_ENCODING, read_source
from fcce.wording import flag_of
from fcce_generators.options import MutationOptions, Options, RunOptions, SwarmOptions

FILE_NAME = "fcce.toml"
_MOST_CHARACTERS = 1_000_000
_UNSAFE = ("primitives", "adapter", "command", "cluster", "journal")
_GROUPS = Substitutions, Settings, Limits, Options, MutationOptions, RunOptions, SwarmOptions
_KEYS = {
    *(flag_of(name).lstrip("-") for group in _GROUPS for name in options_of(group)),
    *("criterion", "properties", "property", "encoding", "trace-encoding", "fail-under", "allow-deadlock"),
}.difference(_UNSAFE)


class Presets:
    """What the file beside `spec` says for the running command."""

    def __init__(self, spec: Path, context: click.Context) -> None:
        self.path, self._spec, self._context = spec.with_name(FILE_NAME), spec, context
        self._source: Source = read_source(self.path, DEFAULT_ENCODING, _MOST_CHARACTERS, flag="")
        try:
            table = tomllib.loads(self._source.text)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{self._source.name} is not TOML: {error}") from None
        self.values: dict[str, Any] = {}
        """By the name of each parameter."""
        self.keys: dict[str, str] = {}
        parameters = {name.lstrip("-"): each for each in context.command.params for name in each.opts}
        for written, value, is_general in self._entries(table, is_general=True):
            key = _usual(written)
            # A general `exclude` names requirements, and that of `mutate` names mutants.
            if key in parameters and not (is_general and (key, context.info_name) == ("exclude", "mutate")):
                name = parameters[key].name or ""
                self.values[name] = merged(self.values.get(name), self._read(parameters[key], written, value))
                self.keys[name] = key

    def _entries(self, table: dict[str, Any], *, is_general: bool) -> Iterator[tuple[str, Any, bool]]:
        """Those that apply, the more particular later. A table is for one command or one specification."""
        commands = _commands(self._context)
        later: list[tuple[str, Any, bool]] = []
        for written, value in table.items():
            key = _usual(written)
            if key in _KEYS:
                yield written, value, is_general
            elif key in _UNSAFE:
                self._refuse(written, f"`{key}` cannot stand in this file", f"give it as the flag --{key}")
            elif isinstance(value, dict) and (
                key in commands or self._spec.with_name(Path(written).name or "-").is_file()
            ):
                inner = list(self._entries(value, is_general=is_general and key not in commands))
                later += inner if key == self._context.info_name or written == self._spec.name else []
            else:
                hint = did_you_mean(key, [*_KEYS, *commands])
                tables = 'a table is for a command, as [gen], or for a file here, as ["abp.stl"]'
                self._refuse(
                    written,
                    f"there is no setting `{written}`",
                    hint or (tables if isinstance(value, dict) else ""),
                )
        yield from later

    def _read(self, parameter: click.Parameter, written: str, value: Any) -> Any:
        """As if it had been typed after its flag."""
        if isinstance(value, dict):
            texts = [f"{name}={_typed(each)}" for name, each in value.items()]
        else:
            texts = list(map(_typed, value if isinstance(value, list) else [value]))
        if len(texts) != 1 and not parameter.multiple:
            self._refuse(written, f"`{written}` takes one value")
        if isinstance(parameter.type, click.Path):
            texts = [str(self.path.parent / text) for text in texts]
        try:
            read = parameter.type_cast_value(self._context, texts if parameter.multiple else texts[0])
            return parameter.callback(self._context, parameter, read) if parameter.callback else read
        except (click.BadParameter, OptionError) as error:
            self._refuse(
                written, f"{written}: {error.problem if isinstance(error, OptionError) else error.message}"
            )

    def _refuse(self, key: str, message: str, hint: str = "") -> NoReturn:
        found = re.search(rf"(?m)^[^#\n]*?(?<![\w-])({re.escape(key)})(?![\w-])", self._source.text)
        raise SourceError(
            Diagnostic(Span(self._source, *(found.span(1) if found else (0, 0))), message, hint)
        )


def merged(general: Any, particular: Any) -> Any:
    """Constants, types and domains add up by name. Anything else is replaced."""
    if not (isinstance(general, dict) and isinstance(particular, dict)):
        return particular
    return {
        n: text for n, text in general.items() if n.lower() not in map(str.lower, particular)
    } | particular


def _usual(key: str) -> str:
    return key.lower().replace("_", "-").lstrip("-")


def _typed(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def _commands(context: click.Context) -> list[str]:
    group = context.find_root().command
    return group.list_commands(context) if isinstance(group, click.Group) else []
