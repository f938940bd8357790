"""The settings and criteria that files recorded, as the defaults of a command's flags."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from estelle.support.diagnostics import InputError
from fcce.cli.options import Flags
from generators.options import MUTATION

if TYPE_CHECKING:
    from fcce.formats.traces import TraceFile
    from fcce.specification import Specification


class Recorded(NamedTuple):
    specification: Specification
    files: list[TraceFile]
    criteria: Sequence[str]
    options: dict[str, Any]


def load_with_traces(flags: Flags, spec: str, paths: Sequence[str]) -> Recorded:
    from fcce.formats.reading import read_traces

    files = [read_traces(path, flags.encoding) for path in paths]
    settings = _settings(flags, files)
    named = list(dict.fromkeys(c.name for file in files if file.header for c in file.header.criteria))
    named = [name for name in named if name != MUTATION]  # Mutants run only when they are asked for.
    criteria = flags.criteria(named)
    if not set(named) <= {name.lower() for name in criteria}:
        settings.pop("exclude", None)  # Its ids may be those of a criterion that is not asked for.
    return Recorded(flags.load(spec, settings), files, criteria, flags.options(settings))


def _settings(flags: Flags, files: Sequence[TraceFile]) -> dict[str, Any]:
    """A setting that a file left at its default gives way to another file's."""
    settings: dict[str, Any] = {}
    origins: dict[str, str] = {}
    for file in files:
        recorded = file.header.settings.model_dump(exclude_defaults=True) if file.header else {}
        for name, value in recorded.items():
            first = origins.setdefault(name, file.name)
            if settings.setdefault(name, value) != value and name not in flags.given:
                both = f"{first} has {settings[name]} and {file.name} has {value}"
                raise InputError(
                    f"the files differ in {name.replace('_', ' ')}: {both}; choose with its flag"
                )
    return settings
