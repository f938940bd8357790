"""Ways to run fewer mutants, and what each costs in strength."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from estelle.support.diagnostics import InputError
from fcce_generators.mutation.mutants import Mutant
from fcce_generators.mutation.operators import FAMILIES, OPERATORS, operators_named

Kills = Mapping[str, Collection[int]]
"""For a mutant's id, the places in a suite of the sequences that kill it."""

_LISTS = {
    "all": ",".join(FAMILIES),
    "essential": "SWDD,SMTC,SSDL,OLBN,ORRN,VTWD,VDTR,Cccr,Ccsr",
    "wong": "VDTR,VTWD,SSDL,SMVB,Vprr,Vtrr,CRCR,OLLN,OLNG,ORRN",
}
COMPARED = (
    "all",
    *(f"random:{percent}" for percent in (10, 20, 40)),
    *(f"selective:{dropped}" for dropped in (5, 10, 20)),
    *("restricted", "essential", "wong"),
)


@dataclass(frozen=True)
class Strategy:
    name: str
    kind: Literal["list", "random", "selective", "restricted"]
    amount: int = 0
    operators: frozenset[str] = frozenset()

    @classmethod
    def named(cls, text: str) -> Strategy:
        """Raises InputError."""
        name = "".join(text.lower().split())
        kind, _, amount = name.partition(":")
        number = int(amount.removesuffix("%")) if re.fullmatch(r"[0-9]{1,3}%?", amount) else -1
        if kind == "random":
            if not 1 <= number <= 100:
                raise InputError(f"strategy {text}: give a percentage from 1 to 100, as in random:10")
            return cls(name, "random", number)
        if kind == "selective":
            if number < 0:
                raise InputError(f"strategy {text}: give the number of operators to drop, as in selective:5")
            return cls(name, "selective", number)
        if name == "restricted":
            return cls(name, "restricted")
        members = re.findall(r"[^\s,;]+", text) or [repr(text)]
        members = [each for member in members for each in _LISTS.get(member.lower(), member).split(",")]
        operators = (found for member in members for found in operators_named(member, *COMPARED))
        return cls(text.strip(), "list", operators=frozenset(operators))

    def operators_kept(self, mutants: Sequence[Mutant], kills: Kills) -> list[str]:
        """Among the operators that made a mutant. Only `restricted` looks at the kills."""
        counts = Counter(operator for mutant in mutants for operator in mutant.operators)
        present = [name for name in OPERATORS if name in counts]
        match self.kind:
            case "list":
                return [name for name in present if name in self.operators]
            case "selective":
                dropped = sorted(present, key=lambda name: -counts[name])[: self.amount]
                return [name for name in present if name not in dropped]
            case "restricted":
                kept = {name: effective_tests(_made_by([name], mutants), kills) for name in present}
                merits = {
                    name: (killed_by(tests, mutants, kills), -counts[name]) for name, tests in kept.items()
                }
                families = ([name for name in present if OPERATORS[name].family == f] for f in FAMILIES)
                return [max(members, key=merits.__getitem__) for members in families if members]
        return present

    def select(self, mutants: Sequence[Mutant], kills: Kills) -> list[Mutant]:
        """By their operators. A random sample is drawn before mutants are made, by their pool."""
        return _made_by(self.operators_kept(mutants, kills), mutants)


def _made_by(operators: Collection[str], mutants: Sequence[Mutant]) -> list[Mutant]:
    return [mutant for mutant in mutants if any(name in operators for name in mutant.operators)]


def effective_tests(mutants: Sequence[Mutant], kills: Kills) -> list[int]:
    """The tests that, in order, kill a mutant which no earlier one does."""
    return sorted({min(killers) for mutant in mutants if (killers := kills.get(mutant.id))})


def killed_by(tests: Collection[int], mutants: Sequence[Mutant], kills: Kills) -> int:
    chosen = set(tests)
    return sum(not chosen.isdisjoint(kills.get(mutant.id, ())) for mutant in mutants)
