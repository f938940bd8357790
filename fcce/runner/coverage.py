"""What really ran: the requirements that every explanation of a session meets."""

import numpy as np

from estelle.support.stops import Stop
from fcce.coverage import criterion_record
from fcce.formats.suite import CriterionRecord
from fcce.runner.session import Session
from fcce.traces.scoring import Scoring


class Coverage:
    def __init__(self, scoring: Scoring) -> None:
        self.scorer, self.graph, self.subjects = scoring.scorer, scoring.model.graph, scoring.model.subjects
        self.covered = [np.zeros(subject.requirements.count, np.bool_) for subject in self.subjects]
        self.doubt: Stop | None = None
        """Why more may have run than is credited."""

    def credit(self, session: Session) -> None:
        """A session that failed or broke earns nothing: its outputs prove nothing about its path."""
        if session.ending and session.ending.verdict != "inconclusive":
            return
        fit = session.oracle.fit()
        self.doubt = self.doubt or fit.doubt
        for covered, met in zip(self.covered, self.scorer.met(fit), strict=True):
            covered[met] = True

    def records(self) -> list[CriterionRecord]:
        return list(map(criterion_record, self.subjects, self.covered))
