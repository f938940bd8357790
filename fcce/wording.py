"""Figures, options and stops in words, the same on a terminal, in a picture and on a page."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import islice

from estelle.support.stops import Cause, Stop

_FLAGS = {
    "constants": "const",
    "types": "type",
    "components": "component",
    "domains": "domain",
    "reductions": "reduce",
    "criteria": "criterion",
    "configurations": "max-configurations",
    "branching": "max-branching",
    "memory": "max-memory",
    "seconds": "max-time",
    "suite_steps": "max-steps",
}
_ADVICE = {
    Cause.PATHS: "raise --limit, or see less of the graph with --view control or --component",
    Cause.WORDS: "raise --limit, or lower --extra-states, --const or --domain",
    Cause.SUITE: (
        "for a smaller one, try --criterion all-transition-pairs or all-potential-uses, --view control, "
        "--component or smaller constants; or raise --max-steps"
    ),
    Cause.HIDDEN_STEPS: "see --max-hidden and --timeouts idle",
}
_UNUSUAL = re.compile(r"[^ -~\n\t]")

SELECTED_EARLIER = "selected earlier"


def flag_of(option: str) -> str:
    return "-k" if option == "k" else f"--{_FLAGS.get(option, option.replace('_', '-'))}"


def spell_stop(stop: Stop) -> str:
    cause, detail, limit = stop
    if limit is not None:
        size = {Cause.MEMORY: f"{limit / 2**20:,.0f} MB", Cause.TIME: f"{limit:g} s"}.get(cause, f"{limit:,}")
        return f"{flag_of(cause.value)} of {size} was reached" + (detail and f"; {detail}")
    if cause is Cause.BRANCHING:
        return f"{flag_of(cause.value)}: {detail}"
    return f"{stop}; {_ADVICE[cause]}" if cause in _ADVICE else str(stop)


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listed(names: Collection[str], most: int) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(islice(names, most)) + more


def numbered(steps: Sequence[tuple[str, str]], first: int = 1) -> Iterator[str]:
    """A numbered line for each step, in two columns: what fired, and the details."""
    width = min(40, max((len(fired) for fired, _ in steps), default=0))
    for number, (fired, details) in enumerate(steps, first):
        yield f"  {number:>3}. {fired:<{width}}  {details}".rstrip()


def spell_window(window: tuple[int, int | None]) -> str:
    least, most = window
    return str(least) if least == most else f"{least}..{'*' if most is None else most}"


def remarked(text: str, remark: str | None) -> str:
    return f"{text} [{remark}]" if remark else text


def percentage(value: float | None) -> str:
    """To one decimal, but never rounded up to 100% or down to 0%. None is a share of nothing."""
    if value is None:
        return "-"
    return f"{value if value in (0, 100) else min(max(value, 0.1), 99.9):.1f}%"


def under_mark(value: float, mark: float) -> str:
    """With as many decimals as it takes to show that the value is the lower."""
    shown = next((text for n in range(1, 16) if float(text := f"{value:.{n}f}") < mark), str(value))
    return f"{shown}% is under the mark of {mark:.15g}%"


def printable(text: str) -> str:
    """With escapes for what could command a terminal, break XML, or not be written as UTF-8."""
    return text if text.isprintable() else _UNUSUAL.sub(_escaped, text)


def _escaped(match: re.Match[str]) -> str:
    return match[0] if match[0].isprintable() else ascii(match[0])[1:-1]


def spell_contents(contents: dict[str, str]) -> str:
    return ", ".join(f"{name} = {text}" for name, text in contents.items())
