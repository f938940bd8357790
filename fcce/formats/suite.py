"""The suite file, which is also the trace file. Every version that was released must stay readable."""

from collections.abc import Iterable, Iterator
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

_Positive = Annotated[int, Field(ge=1, lt=2**31)]


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class MessageRecord(Record):
    point: str
    interaction: str
    parameters: dict[str, Any] = {}


class ChoiceRecord(Record):
    transition: str
    name: str
    value: Any


class StepRecord(Record):
    fired: list[str]
    choices: list[ChoiceRecord] = []
    inputs: list[MessageRecord] = []
    outputs: list[MessageRecord] = []
    target: int | None = None
    """The number of the configuration, in the graph that the suite's settings give."""


class SequenceRecord(Record):
    id: str
    start: int | None = None
    outcome: int = Field(default=0, ge=0)
    """Which of the outcomes of initialisation that give `start` is meant, in their order."""
    steps: list[StepRecord]


class RunRecord(SequenceRecord):
    """A sequence that `simulate` made."""

    ending: str | None = None
    printed: str = ""


class SettingsRecord(Record):
    """All that decides the graph and the requirements."""

    constants: dict[str, str] = {}
    types: dict[str, str] = {}
    queue_bound: _Positive | None = 2
    max_instances: _Positive | None = 4
    timeouts: Literal["any", "idle"] = "any"
    closed: bool = False
    components: tuple[str, ...] = ()
    domains: dict[str, str] = {}
    reductions: tuple[Literal["stubborn", "dead-values"], ...] = ()
    k: _Positive = 2
    limit: _Positive = 100_000
    max_length: Annotated[int, Field(ge=0, lt=2**31)] | None = None
    view: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    per_instance: bool = False
    granularity: Literal["variable", "field", "element", "cell"] = "variable"
    unspecified: Literal["ignore", "block"] = "ignore"


class RequirementRecord(Record):
    id: str
    text: str
    lines: tuple[int, ...] = ()
    status: Literal["feasible", "covered", "missed", "infeasible", "unknown", "excluded"]
    reason: str = ""


class CriterionRecord(Record):
    """A count that is not known is left out."""

    name: str
    requirements: int | None = None
    covered: int | None = None
    missed: int | None = None
    infeasible: int | None = None
    unknown: int | None = None
    excluded: int | None = None
    extent: str | None = None
    """In place of counts, such as `infinite` or `more than 100,000`."""
    notes: list[str] = []
    uncovered: list[RequirementRecord] = []
    """The first thousand that are not covered, with the reason."""

    @property
    def coverage(self) -> float:
        """Covered, as a percentage of those that are neither infeasible nor excluded."""
        return self._share((self.missed or 0) + (self.unknown or 0))

    @property
    def coverage_without_unknown(self) -> float:
        return self._share(self.missed or 0)

    def _share(self, lacking: int) -> float:
        covered = self.covered or 0
        return 100 * covered / (covered + lacking) if lacking else 100.0


class CompletenessRecord(Record):
    """Every implementation with at most `states + extra_states` states that differs on these inputs fails."""

    states: int
    extra_states: int
    inputs: list[str]
    left_out: dict[str, str] = {}
    """Inputs whose response is somewhere undefined, with the reason."""
    claim: str


class SuiteHeader(Record):
    version: Literal[1] = 1
    specification: str = ""
    digest: str = ""
    """Of the specification's text."""
    settings: SettingsRecord = SettingsRecord.model_construct()
    open_points: list[str] = []
    criteria: list[CriterionRecord] = []
    complete: CompletenessRecord | None = None
    optimal: bool | None = None
    cost: int | None = None
    lower_bound: int | None = None
    seed: int | None = None
    extends: list[str] | None = None
    """The files whose coverage is counted in with the suite's own."""
    partial: bool = False
    stopped: str | None = None
    caveats: list[str] = []


class SuiteFile(SuiteHeader):
    sequences: list[SequenceRecord]


def step_opening(step: StepRecord) -> str:
    """A step's JSON up to where its target goes, so that equal steps are serialised once."""
    return step.model_dump_json(exclude={"target"})[:-1] + ',"target":'


def suite_text(
    header: SuiteHeader, sequences: Iterable[tuple[SequenceRecord, Iterable[str]]]
) -> Iterator[str]:
    """A SuiteFile in pieces, a step a line. Each sequence comes without steps, and then with their JSON."""
    yield header.model_dump_json(indent=1, exclude_none=True)[:-2] + ',\n "sequences": ['
    for number, (sequence, steps) in enumerate(sequences):
        opening = sequence.model_dump_json(exclude={"steps"} if sequence.outcome else {"steps", "outcome"})
        yield "," * bool(number) + "\n  " + opening[:-1] + ',"steps":['
        for position, text in enumerate(steps):
            yield "," * bool(position) + "\n   " + text
        yield "]}"
    yield "\n ]\n}\n"


STEP_SEPARATOR = ",\n   "
"""What may join the JSON of several steps into one piece."""
