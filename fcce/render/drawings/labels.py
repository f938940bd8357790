"""The look that drawings share, and Graphviz's HTML-like labels, in which any text stays text."""

import textwrap
from collections.abc import Iterable
from html import escape
from typing import NewType

from graphviz import Digraph

Label = NewType("Label", str)
"""Markup. Only `text` makes it from a plain string."""

INK, FAINT, LINE, PAPER = "#1f2937", "#5b6573", "#94a3b8", "#f1f5f9"
BLUE, PALE_BLUE = "#1d4ed8", "#dbeafe"
RED, PALE_RED = "#b91c1c", "#fee2e2"
AMBER, PALE_AMBER = "#a34a08", "#fef3c7"
WIDTH = 48
"""Characters in a line of a label."""

_FONT = {"fontname": "Arial", "fontsize": "11", "fontcolor": INK}


def new_graph(title: str, notes: Iterable[str], **attributes: str) -> Digraph:
    heading = [text(title, bold=True, size=15), *(line for n in notes for line in wrapped(n, FAINT, 130, 8))]
    caption = {"label": finished(stack([*heading, text(" ")])), "labelloc": "t", "labeljust": "l"}
    return Digraph(
        graph_attr=_FONT | caption | {"pad": "0.2"} | attributes,
        node_attr=_FONT | {"shape": "plain", "color": LINE},
        edge_attr=_FONT | {"color": LINE, "arrowsize": "0.7"},
    )


def text(words: str, color: str = INK, *, bold: bool = False, size: int = 11) -> Label:
    printable = "".join(c if c.isprintable() else "\ufffd" for c in words) or " "
    # Graphviz expands \N and the like even here.
    escaped = escape(printable).replace("\\", "\\\\")
    return Label(
        f'<font color="{color}" point-size="{size}">{f"<b>{escaped}</b>" if bold else escaped}</font>'
    )


def wrapped(
    words: str, color: str = INK, width: int = WIDTH, most: int = 4, *, bold: bool = False
) -> list[Label]:
    """Wrap into at most `most` lines, and end with an ellipsis if that cuts the text."""
    lines = textwrap.wrap(words[: 2 * width * most], width, max_lines=most, placeholder=" …")
    return [text(line, color, bold=bold) for line in lines]


def cell(content: Label, align: str = "left", **attributes: object) -> Label:
    return _element("td", content, {"align": align} | attributes)


def table(rows: Iterable[Iterable[Label]], **attributes: object) -> Label:
    """Each row is a list of cells."""
    plain: dict[str, object] = {"border": 0, "cellborder": 0, "cellspacing": 0, "cellpadding": 0}
    return _element("table", "".join(f"<tr>{''.join(row)}</tr>" for row in rows), plain | attributes)


def stack(lines: Iterable[Label], align: str = "left", **attributes: object) -> Label:
    return table(([cell(line, align)] for line in lines), **attributes)


def card(heading: Label, parts: Iterable[Label], color: str = LINE, fill: str = PAPER) -> Label:
    """A box with a shaded heading."""
    rows = [[cell(heading, bgcolor=fill)], *([cell(part)] for part in parts)]
    return table(rows, border=1, cellpadding=3, color=color, bgcolor="white")


def finished(label: Label) -> str:
    """Wrap a label in the angle brackets by which Graphviz knows markup."""
    return f"<{label}>"


def _element(tag: str, content: str, attributes: dict[str, object]) -> Label:
    spelled = "".join(f' {name}="{value}"' for name, value in attributes.items())
    return Label(f"<{tag}{spelled}>{content}</{tag}>")
