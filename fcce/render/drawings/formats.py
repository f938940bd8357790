"""The formats that a drawing can be written in."""

from pathlib import Path

from estelle.support.diagnostics import InputError
from fcce.files import PathLike

PICTURES = ("svg", "png", "pdf")
"""Graphviz makes these."""
FORMATS = (*PICTURES, "dot", "text")
_SUFFIXES = {"txt": "text", "gv": "dot"}


def format_of(path: PathLike, formats: tuple[str, ...] = FORMATS) -> str:
    suffix = Path(path).suffix.lower().removeprefix(".")
    if (format := _SUFFIXES.get(suffix, suffix)) in formats:
        return format
    suffixes = ", ".join(f".{'txt' if name == 'text' else name}" for name in formats)
    raise InputError(
        f"cannot tell a format from the name {path}; end it in one of {suffixes}, or use --format"
    )
