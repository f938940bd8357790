"""What really ran: the requirements that every explanation of a session meets."""

from collections import Counter
from typing import Literal

import numpy as np

from estelle.support.stops import Stop
from fcce.coverage import criterion_record
from fcce.formats.suite import CriterionRecord
from fcce.runner.session import Session
from fcce.traces.scoring import Scoring

Goal = tuple[int, int]
"""A criterion and one of its requirements."""
Excuse = Literal["declined", "unforceable", "unknown"]

_REASONS: dict[Excuse, str] = {
    "declined": "it needs a choice that the implementation was offered, and made otherwise",
    "unforceable": "it needs a race or a hidden choice, which no tester can cause or see",
    "unknown": "its plan was followed, but there were too many hidden steps to tell whether it was met",
}


class Coverage:
    def __init__(self, scoring: Scoring) -> None:
        self.scorer, self.graph, self.subjects = scoring.scorer, scoring.model.graph, scoring.model.subjects
        self.covered = [np.zeros(subject.requirements.count, np.bool_) for subject in self.subjects]
        self.doubt: Stop | None = None
        """Why more may have run than is credited."""
        self.excuses: dict[Goal, Excuse] = {
            (n, number): "unforceable" for n, subject in enumerate(self.subjects) for number in subject.races
        }

        self.why_unseen: Excuse = "unforceable"
        """Why the latest session is not credited with all of a plan that it kept to."""

    def lacks(self, goal: Goal) -> bool:
        return not self.covered[goal[0]][goal[1]]

    def goals(self) -> set[Goal]:
        flags = (subject.feasible & ~subject.excluded for subject in self.subjects)
        return {(n, number) for n, wanted in enumerate(flags) for number in np.flatnonzero(wanted).tolist()}

    def credit(self, session: Session) -> None:
        """A session that failed or broke earns nothing: its outputs prove nothing about its path."""
        if session.ending and session.ending.verdict != "inconclusive":
            return
        fit = session.oracle.fit()
        self.doubt, self.why_unseen = self.doubt or fit.doubt, "unknown" if fit.doubt else "unforceable"
        for covered, met in zip(self.covered, self.scorer.met(fit), strict=True):
            covered[met] = True

    def records(self) -> list[CriterionRecord]:
        return list(map(self._record, range(len(self.subjects))))

    def _record(self, place: int) -> CriterionRecord:
        subject = self.subjects[place]
        record = criterion_record(subject, self.covered[place])
        own = {goal[1]: why for goal, why in self.excuses.items() if goal[0] == place and self.lacks(goal)}
        by_id = dict(zip(subject.ids(own), own.values(), strict=True))
        uncovered = [
            each.model_copy(update={"status": why, "reason": _REASONS[why]})
            if (why := by_id.get(each.id))
            else each
            for each in record.uncovered
        ]
        tally = Counter(own.values())
        counts: dict[str, int] = {why: tally[why] + (getattr(record, why) or 0) for why in _REASONS}
        return record.model_copy(
            update={**counts, "missed": (record.missed or 0) - len(own), "uncovered": uncovered}
        )
