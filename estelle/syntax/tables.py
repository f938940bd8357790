"""The LALR tables that Lark makes of the grammar, kept as JSON so that a later run need not import Lark."""

import json
import zlib
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

lazy from lark import Lark
lazy from lark.parsers.lalr_analysis import Shift

from estelle.support.cache import cached
from estelle.support.data import GRAMMARS

END = "$END"
INLINE = "_"
"""What a rule builds if its parts go straight into the rule around it."""
ONLY_PART = "?"
"""What a rule builds if it stands for its one part."""
ABSENT = -1
_STARTS = ["specification", "type", "property"]


class Rule(NamedTuple):
    origin: str
    length: int
    builds: str
    parts: list[tuple[int, bool]]
    """For each part that is kept, its position or ABSENT, and whether it is a list to be spliced in."""


class Tables(NamedTuple):
    actions: list[dict[str, int]]
    """By state and symbol: the state to go to, or the complement of the rule to reduce."""
    rules: list[Rule]
    starts: dict[str, tuple[int, int]]
    """The first and the accepting state for each start symbol."""
    spellings: list[str]
    """Every keyword and punctuation mark. Each is its own symbol."""


@cache
def tables() -> Tables:
    text = "\n".join(path.read_text(encoding="utf-8") for path in GRAMMARS)
    version = zlib.crc32(text.encode() + Path(__file__).read_bytes())
    stored = cached(f"grammar-{version:08x}.tables", lambda: json.dumps(_build(text)).encode())
    actions, rules, starts, spellings = json.loads(stored)
    return Tables(actions, [Rule(*rule) for rule in rules], starts, spellings)


def _build(text: str) -> Tables:
    lark = Lark(text, parser="lalr", lexer="basic", start=_STARTS)
    table = lark.parse_interactive("", _STARTS[0]).parser_state.parse_conf.parse_table
    spellings = {terminal.name: terminal.pattern.value for terminal in lark.terminals}
    numbers = {rule: number for number, rule in enumerate(lark.rules)}

    def symbol(name: str) -> str:
        # Brackets keep the rule `type` apart from the keyword `type`.
        return spellings.get(name) or (name if name.isupper() else f"<{name}>")

    actions = [
        {
            symbol(name): target if action is Shift else ~numbers[target]
            for name, (action, target) in table.states[state].items()
        }
        for state in range(len(table.states))
    ]
    rules = [_rule(symbol(rule.origin.name), rule) for rule in lark.rules]
    starts = {start: (table.start_states[start], table.end_states[start]) for start in _STARTS}
    return Tables(actions, rules, starts, sorted(spellings.values()))


def _rule(origin: str, rule: Any) -> Rule:
    parts = []
    symbols = enumerate(rule.expansion)
    for absent in rule.options.empty_indices or [False] * len(rule.expansion):
        if absent:
            parts.append((ABSENT, False))
            continue
        position, symbol = next(symbols)
        if rule.options.keep_all_tokens or not (symbol.is_term and symbol.filter_out):
            parts.append((position, symbol.name.startswith("_")))
    builds = str(rule.alias or rule.origin.name)
    if builds.startswith("_"):
        builds = INLINE
    elif rule.options.expand1 and not rule.alias:
        builds = ONLY_PART
    return Rule(origin, len(rule.expansion), builds, parts)
