"""Feasible constraints in place of those that no run meets, with the same power to expose faults.

A constraint's *power* is the operands that decide the predicate under it, each with its symbol: a fault in
one of those changes the outcome. For `(a >= 2) and (a <= 5)`, nothing meets `=, >`. But `>, >` has the second
operand decide with the same symbol, and so it takes that one's place.
"""

from collections.abc import Collection

from estelle.model.code import Expression
from estelle.runtime.facts import UNSEEN
from estelle.runtime.predicates import evaluate, is_true, operands
from fcce_generators.criteria.constraints import constraints


def fits(parts: list[Expression], wanted: str, seen: str) -> bool:
    """An operand that could not be looked at has no say in the outcome, so it fits any symbol."""
    return all(
        shown in (want, UNSEEN) or want == "ft"[is_true(part, shown)]
        for part, want, shown in zip(parts, wanted, seen, strict=True)
    )


def truth(predicate: Expression, symbols: str) -> bool:
    remaining = iter(symbols)
    return evaluate(predicate, lambda _: next(remaining))


def feasible_constraints(predicate: Expression, seen: Collection[str], *, relational: bool) -> list[str]:
    """Tai's constraints, given all that the operands are `seen` to be. Some infeasible ones may remain."""
    parts = list(operands(predicate))
    whole = sorted(each for each in seen if UNSEEN not in each)

    def as_truths(symbols: str) -> str:
        return "".join("ft"[is_true(part, symbol)] for part, symbol in zip(parts, symbols, strict=True))

    def power(symbols: str) -> set[tuple[int, str]]:
        truths = as_truths(symbols)
        flipped = (truths[:n] + "tf"[truths[n] == "t"] + truths[n + 1 :] for n in range(len(parts)))
        outcome = truth(predicate, truths)
        return {(n, symbols[n]) for n, other in enumerate(flipped) if truth(predicate, other) != outcome}

    def is_feasible(symbols: str) -> bool:
        return any(fits(parts, symbols, each) for each in seen)

    usual = list(constraints(predicate, relational=relational))
    chosen = list(filter(is_feasible, usual))
    spares = (
        {each: power(each) for each in (whole if relational else map(as_truths, whole))}
        if chosen != usual
        else {}
    )
    left = []
    for symbols in (each for each in usual if each not in chosen):
        lacking, count = power(symbols).difference(*map(power, chosen)), len(chosen)
        while lacking & spares.get(
            best := max(spares, key=lambda each: len(spares[each] & lacking), default=""), set()
        ):
            chosen.append(best)
            lacking -= spares[best]
        left += [symbols] if lacking or count == len(chosen) else []
    # What `bor` asks for is part of what `bro` does.
    for truths in feasible_constraints(predicate, seen, relational=False) if relational else ():
        if is_feasible(truths) and truths not in map(as_truths, chosen):
            chosen.append(next((each for each in whole if as_truths(each) == truths), truths))
    return sorted([*chosen, *left], key=lambda each: usual.index(each) if each in usual else len(usual))
