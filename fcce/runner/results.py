"""The verdict of one test, from which its text, its JSON and its JUnit case are made."""

from typing import Literal

from fcce.formats.suite import Stored
from fcce.wording import printable

TestVerdict = Literal["passed", "failed", "inconclusive", "error", "waived"]
_SHOWN_EXPECTED = 12


class TestRecord(Stored):
    __test__ = False  # Or pytest would try to collect it.

    id: str
    verdict: TestVerdict
    attempts: int
    inputs: int
    """Of the last attempt."""
    seconds: float
    reason: str = ""
    sequence: tuple[str, ...] = ()
    """What led to a verdict other than a pass: the shortest that was found."""
    omitted: int = 0
    """How many lines before those are left out."""
    expected: tuple[str, ...] = ()
    observed: str | None = None
    note: str = ""
    failure: str | None = None
    """An id that like failures share, and that does not depend on the way to them."""
    states: tuple[str, ...] = ()
    """The control states and values that the specification probably had."""
    transitions: tuple[str, ...] = ()
    """Those that could have applied there, with their lines."""

    @property
    def title(self) -> str:
        return printable(f"{self.id} after {self.attempts} attempts" if self.attempts > 1 else self.id)

    def explanation(self) -> str:
        lines = [self.reason]
        if self.omitted:
            lines.append(f"  ({self.omitted:,} earlier lines)")
        lines += [f"  {line}" for line in self.sequence]
        if self.observed and self.expected:
            more = len(self.expected) - _SHOWN_EXPECTED
            expected = [*self.expected[:_SHOWN_EXPECTED], f"{more:,} more"] if more > 0 else self.expected
            lines.append(f"expected: {' or '.join(expected)}")
        if self.observed:
            lines.append(f"observed: {self.observed}")
        if self.states:
            lines.append(f"state: {', '.join(self.states)}")
        if self.transitions:
            lines.append(f"could apply: {', '.join(self.transitions)}")
        if self.failure:
            lines.append(f"failure id: {self.failure}")
        if self.note:
            lines.append(self.note)
        return printable("\n".join(lines))
