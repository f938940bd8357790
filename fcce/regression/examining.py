"""Each change by itself: the tests that reveal it, or else a sequence that does.

The new version with one change taken back is a mutant of it, so to reveal the change is to kill that mutant.
"""

from collections.abc import Collection, Sequence
from itertools import count
from typing import Literal

from estelle.support.settings import Stopped
from fcce.formats.suite import Record
from fcce.mutation.sequences import Test
from fcce.regression.versions import Versions
from generators.mutation.comparison import Comparison, Verdict, compare
from generators.observable.inclusion.search import Answer
from generators.regression.changes import Change

Status = Literal["revealed", "new sequence", "unobservable", "narrowing", "failing", "unknown", "unexamined"]


class ChangeRecord(Record):
    kind: str
    subject: str
    parts: tuple[str, ...]
    old_line: int | None
    new_line: int | None
    status: Status = "unexamined"
    sequences: tuple[str, ...] = ()
    """The selected or new ones that reveal it."""
    remark: str = ""

    @classmethod
    def of(cls, change: Change) -> "ChangeRecord":
        old, new = (span.line if span else None for span in (change.old, change.new))
        return cls(kind=change.kind, subject=change.subject, parts=change.parts, old_line=old, new_line=new)


class Examiner:
    def __init__(self, versions: Versions, updated: Sequence[Test], revealing: Collection[str]) -> None:
        """`updated` holds the selected tests, as sequences of the new version."""
        self._versions, self._revealing = versions, revealing
        self._words = [(test.id, versions.word(test)) for test in updated]
        taken = {test.id for test in versions.tests}
        self._ids = (name for number in count(1) if (name := f"n{number}") not in taken)
        self.added: list[Test] = []
        self.stopped: str | None = None

    def examine(self, changes: Sequence[Change]) -> list[ChangeRecord]:
        """If it is stopped, the rest are unexamined."""
        records, watch = list(map(ChangeRecord.of, changes)), self._versions.watch
        # A declaration often cannot be taken back alone, and then its users' sequences serve for it too.
        order = sorted(enumerate(changes), key=lambda each: not each[1].subject.startswith("transition "))
        try:
            with watch.interruptible():
                for turn, (number, change) in enumerate(order, 1):
                    watch.announce(f"examining change {turn:,} of {len(changes):,}")
                    watch.poll()
                    if change.undone:
                        records[number] = self._examined(records[number], change.undone(), len(changes) == 1)
        except Stopped as stop:
            self.stopped = str(stop)
        return records

    def _examined(self, record: ChangeRecord, undone: str, is_only: bool) -> ChangeRecord:
        versions = self._versions
        is_old = is_only or undone == versions.old.model.source.text
        variant = None if is_old else versions.variant(undone)
        rival, remarks = variant or versions.older, [] if variant or is_only else ["with the other changes"]
        names = [
            name
            for name, word in self._words
            if (not variant and name in self._revealing) or rival.shows(word) is Answer.REFUTED
        ]
        status: Status = "revealed"
        if not names:
            status, remark = self._judged(compare(versions.newer, rival))
            names = [self.added[-1].id] if status == "new sequence" else []
            remarks += filter(None, [remark])
        elif set(names) <= {test.id for test in self.added}:
            status = "new sequence"
        return record.model_copy(
            update={"status": status, "sequences": tuple(names), "remark": "; ".join(remarks)}
        )

    def _judged(self, found: Comparison) -> tuple[Status, str]:
        if found.verdict is not Verdict.LIVE:
            others: dict[Verdict, Status] = {
                Verdict.EQUIVALENT: "unobservable",
                Verdict.EXTENDING: "narrowing",
            }
            return others.get(found.verdict, "unknown"), ", ".join(found.doubts)
        assert found.witness and found.observer
        space, (start, moves) = found.observer.space, found.witness
        failures = space.failed_starts if start < 0 else [f.failure for step, _ in moves[-1:] for f in step]
        if failure := next(filter(None, failures), None):
            return "failing", f"line {failure.span.line}: {failure.message}"
        self.added.append(test := Test(next(self._ids), space, found.witness))
        self._words.append((test.id, self._versions.word(test)))
        return "new sequence", ""
