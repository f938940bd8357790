"""The formats that a suite can be written in."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, NamedTuple

from estelle.support.diagnostics import InputError

if TYPE_CHECKING:
    from fcce.api.generate import Suite
    from fcce.files import PathLike


class SuiteFormat(NamedTuple):
    suffixes: tuple[str, ...]
    writer: str
    """`module:function`, imported when it is used. It takes a Suite, and yields the text in pieces."""


SUITE_FORMATS = {
    "json": SuiteFormat((".json",), "fcce.api.generate:Suite.json_pieces"),
    "text": SuiteFormat((".txt",), "fcce.render.steps:text_pieces"),
    "mermaid": SuiteFormat((".mmd", ".mermaid"), "fcce.render.mermaid:mermaid_pieces"),
    "csv": SuiteFormat((".csv",), "fcce.render.steps:csv_pieces"),
    "pytest": SuiteFormat((".py",), "fcce.formats.pytest_module:pytest_pieces"),
}


def format_for(path: PathLike) -> str:
    """The format that a file's suffix names, or else JSON, which is the one that can be read back."""
    suffix = Path(path).suffix.lower()
    return next((name for name, each in SUITE_FORMATS.items() if suffix in each.suffixes), "json")


def suite_pieces(suite: Suite, format: str) -> Iterator[str]:
    if format not in SUITE_FORMATS:
        raise InputError(f"a suite has no format {format}; there are: {', '.join(SUITE_FORMATS)}")
    pieces: Iterator[str] = resolve_name(SUITE_FORMATS[format].writer)(suite)
    return pieces
