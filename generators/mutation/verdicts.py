"""What a search can say of a mutant."""

from dataclasses import dataclass, replace
from enum import StrEnum, auto

from estelle.space.walks import Walk
from fcce_generators.observable.inclusion import kernel
from fcce_generators.observable.inclusion.contender import Contender
from fcce_generators.observable.inclusion.search import Gap

_ENDINGS = {kernel.SILENCE: "silence", kernel.DEADLOCK: "deadlock", kernel.TICK: "too long a silence"}


class Verdict(StrEnum):
    KILLED = auto()
    LIVE = auto()
    EQUIVALENT = auto()
    EXTENDING = auto()
    UNKNOWN = auto()


@dataclass(frozen=True)
class Difference:
    verdict: Verdict
    """Never KILLED."""
    remarks: tuple[str, ...] = ()
    """Why it is UNKNOWN, or else the bounds within which it holds."""
    witness: Walk | None = None
    """If LIVE, a sequence of the original that kills the other. If EXTENDING, one that only the other has."""
    ending: str = ""
    """The silence or deadlock that makes the witness one."""

    @classmethod
    def by(cls, gap: Gap, verdict: Verdict, *remarks: str) -> Difference:
        return cls(verdict, remarks, gap.walk, _ENDINGS.get(gap.label, ""))

    @classmethod
    def unknown(cls, reason: str) -> Difference:
        return cls(Verdict.UNKNOWN, (reason,))

    def within(self, *contenders: Contender) -> Difference:
        """With the bounds of their graphs, within which it holds."""
        cuts = [f"with {each.bounded.exploration.bounds}" for each in contenders if each.bounded.is_cut]
        conditions = contenders[0].bounded.exploration.conditions()
        return replace(self, remarks=(*self.remarks, *cuts[:1], *conditions))
