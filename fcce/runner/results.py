"""What a run found. The text, the JSON and the JUnit report are all made from this."""

from typing import Literal

from fcce.formats.suite import CriterionRecord, Stored

TestVerdict = Literal["passed", "failed", "inconclusive", "error"]
_SHOWN_EXPECTED = 12


def printable(text: str) -> str:
    """What an implementation printed must neither command a terminal nor break XML."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)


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

    @property
    def title(self) -> str:
        return printable(self.id) + f" after {self.attempts} attempts" * (self.attempts > 1)

    def explanation(self) -> str:
        lines = [self.reason, *[f"  ({self.omitted:,} earlier lines)"] * bool(self.omitted)]
        lines += [f"  {line}" for line in self.sequence]
        if self.observed:
            more = len(self.expected) - _SHOWN_EXPECTED
            expected = [*self.expected[:_SHOWN_EXPECTED], *[f"{more:,} more"] * (more > 0)]
            lines += [f"expected: {' or '.join(expected)}"] * bool(expected) + [f"observed: {self.observed}"]
        return printable("\n".join(lines + [self.note] * bool(self.note)))


class RunRecord(Stored):
    version: Literal[1] = 1
    specification: str
    passed: int
    failed: int
    inconclusive: int
    errors: int
    not_run: list[str]
    tests: list[TestRecord]
    criteria: list[CriterionRecord]
    open_points: list[str]
    caveats: list[str]
    partial: bool = False
    stopped: str | None = None
