"""Each change by itself: the tests that reveal it, or else a sequence that does.

The new version with one change taken back is a mutant of it, so to reveal the change is to kill that mutant.
"""

from collections.abc import Collection, Sequence
from itertools import count
from typing import Literal

from estelle.space.walks import Walk
from estelle.support.stops import Stop, Stopped
from fcce.formats.suite import Stored
from fcce.regression.versions import Versions
from fcce_generators.mutation.comparison import CONFORMS, Contest, compare
from fcce_generators.mutation.verdicts import Verdict
from fcce_generators.observable.inclusion.contender import Contender
from fcce_generators.observable.inclusion.search import Answer, Gap
from fcce_generators.observable.prediction import Prediction
from fcce_generators.regression.changes import Change

Effect = Literal[
    "revealed", "new sequence", "unobservable", "narrowing", "widening", "failing", "unknown", "unexamined"
]


class ChangeRecord(Stored):
    kind: str
    subject: str
    parts: tuple[str, ...]
    old_line: int | None
    new_line: int | None
    status: Effect = "unexamined"
    sequences: tuple[str, ...] = ()
    """The selected or new ones that reveal it."""
    remark: str = ""

    @classmethod
    def of(cls, change: Change) -> ChangeRecord:
        old, new = (span.line if span else None for span in (change.old, change.new))
        return cls(kind=change.kind, subject=change.subject, parts=change.parts, old_line=old, new_line=new)


class Examiner:
    def __init__(self, versions: Versions, updated: Sequence[Walk], revealing: Collection[str]) -> None:
        """`updated` holds the selected tests, as sequences of the new version."""
        self._versions, self._revealing = versions, revealing
        self._probes = [(test.id, versions.probe(test)) for test in updated]
        taken = {test.id for test in versions.tests}
        self._ids = (name for number in count(1) if (name := f"n{number}") not in taken)
        self.added: list[Walk] = []
        self.stop: Stop | None = None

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
        except Stopped as stopped:
            self.stop = stopped.stop
        return records

    def _examined(self, record: ChangeRecord, undone: str, is_only: bool) -> ChangeRecord:
        versions = self._versions
        is_old = is_only or undone == versions.old.model.source.text
        variant = None if is_old else versions.variant(undone)
        rival, remarks = variant or versions.older, [] if variant or is_only else ["with the other changes"]
        names = [
            name
            for name, probe in self._probes
            if (not variant and name in self._revealing)
            or rival.fails(probe, versions.newer) is Prediction.FAILS
        ]
        status: Effect = "revealed"
        if not names:
            status, remark = self._judged(rival)
            names = [self.added[-1].id] if status == "new sequence" else []
            remarks += filter(None, [remark])
        elif set(names) <= {test.id for test in self.added}:
            status = "new sequence"
        return record.model_copy(
            update={"status": status, "sequences": tuple(names), "remark": "; ".join(remarks)}
        )

    def _judged(self, rival: Contender) -> tuple[Effect, str]:
        newer = self._versions.newer
        found = compare(Contest.of(newer, rival))
        remark = ", ".join(each for each in found.remarks if each != CONFORMS)
        added = None if found.verdict is Verdict.LIVE else rival.matches(newer.bounded, is_specified=True)
        if isinstance(added, Gap) and (failure := added.walk.failure):
            return "failing", f"line {failure.span.line}: {failure.message}"
        if found.verdict is Verdict.EQUIVALENT:
            effects: dict[object, Effect] = {Answer.SHOWN: "unobservable", Answer.UNDECIDED: "unknown"}
            return "widening" if isinstance(added, Gap) else effects[added], remark
        if found.verdict is not Verdict.LIVE:
            return "narrowing" if found.verdict is Verdict.EXTENDING else "unknown", remark
        assert found.witness
        self.added.append(test := found.witness._replace(id=next(self._ids)))
        self._probes.append((test.id, self._versions.probe(test)))
        return "new sequence", ""
