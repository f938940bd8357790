"""Any text as an Estelle identifier, and the comment that keeps the text for adapters."""

import json
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress

from estelle.syntax.tables import tables

_LONGEST_STEM = 64
_RECORDED = re.compile(r'\b(\w++)\s*+;\s*+\{\s*+label\s*+("(?:[^"\\\n{}]|\\.)*+")\s*+\}', re.IGNORECASE)


def identifiers(texts: Iterable[str], prefix: str) -> dict[str, str]:
    """A name for each text, no two alike even in lower case. `prefix` goes before a leading digit."""
    stems = {text: _stem(text, prefix) for text in texts}
    taken, repeats, names = set(tables().spellings), Counter[str](), {}
    # A text that is an identifier already has the first claim to it.
    for text in sorted(stems, key=lambda text: stems[text] != text):
        name = stem = stems[text]
        while name.lower() in taken:
            repeats[stem.lower()] += 1
            name = f"{stem}_{repeats[stem.lower()]}"
        taken.add(name.lower())
        names[text] = name
    return {text: names[text] for text in stems}


def _stem(text: str, prefix: str) -> str:
    letters = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    stem = re.sub(r"[^A-Za-z0-9_]+", "_", letters)[:_LONGEST_STEM].strip("_")
    return stem if stem[:1].isalpha() else prefix + stem


def quoted(text: str) -> str:
    """A JSON string that can neither end a comment nor hide anything from a reader."""

    def escaped(character: str) -> str:
        if character in "{}":
            return f"\\u{ord(character):04x}"
        return json.dumps(character, ensure_ascii=not character.isprintable())[1:-1]

    inner = "".join(map(escaped, text)).replace("(*", "(\\u002a").replace("*)", "\\u002a)")
    return f'"{inner}"'


def declaration(name: str, text: str) -> str:
    """Declare an interaction, with its original label in a comment if that differs."""
    return f"{name};" if name == text else f"{name}; {{ label {quoted(text)} }}"


def original_labels(source_text: str) -> dict[str, str]:
    """The text of each interaction that is declared with a label, by its name in lower case."""
    labels = {}
    for name, literal in _RECORDED.findall(source_text):
        with suppress(json.JSONDecodeError):  # Then it is a comment like any other.
            labels[name.lower()] = json.loads(literal)
    return labels
