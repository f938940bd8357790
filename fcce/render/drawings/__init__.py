"""Trees, graphs, architectures and state machines. This module has what `--help` needs, so it stays light."""

from shutil import which

from estelle.support.diagnostics import InputError
from fcce.files import PathLike, suffix_of

MOST_NODES = 200
"""Roughly how many nodes a tree has by default."""
PICTURES = ("svg", "png", "pdf")
"""Graphviz makes these."""
FORMATS = (*PICTURES, "dot", "text")
_SUFFIXES = {"txt": "text", "gv": "dot"}
NO_DOT = (
    "pictures need Graphviz's `dot`, which is not on PATH; install it with `apt install graphviz`, "
    "`brew install graphviz` or `winget install graphviz`"
)


def has_dot() -> bool:
    return which("dot") is not None


def require_dot(format: str) -> None:
    if format in PICTURES and not has_dot():
        raise InputError(f"{NO_DOT}. DOT and text need nothing")


def format_of(path: PathLike, formats: tuple[str, ...] = FORMATS) -> str:
    suffix = suffix_of(path).removeprefix(".")
    if (format := _SUFFIXES.get(suffix, suffix)) in formats:
        return format
    suffixes = ", ".join(f".{'txt' if name == 'text' else name}" for name in formats)
    raise InputError(
        f"cannot tell a format from the name {path}; end it in one of {suffixes}, or use --format"
    )
