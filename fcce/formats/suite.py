"""The suite file, which is also the trace file. Every version that was released must stay readable."""

from collections.abc import Iterable
from typing import Annotated, Any, ClassVar, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, create_model

from estelle.support.diagnostics import OptionError
from estelle.support.options import Option, options_of
from estelle.support.settings import Settings, Substitutions
from fcce_generators.options import Options


class Stored(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


def as_data(records: Iterable[Stored], *omitted: str) -> list[dict[str, Any]]:
    """Records as JSON data, without the `omitted` fields and those that are None."""
    return [record.model_dump(mode="json", exclude_none=True, exclude=set(omitted)) for record in records]


class MessageRecord(Stored):
    point: str
    interaction: str
    parameters: dict[str, Any] = {}


class ChoiceRecord(Stored):
    transition: str
    name: str
    value: Any


class StepRecord(Stored):
    fired: list[str]
    choices: list[ChoiceRecord] = []
    inputs: list[MessageRecord] = []
    outputs: list[MessageRecord] = []
    target: int | None = None
    """The number of the configuration, in the graph that the suite's settings give."""


def _is_none(value: object) -> bool:
    return value is None


class SequenceRecord(Stored):
    also_written: ClassVar = "ending", "printed"
    """The keys that a SimulatedRecord adds."""

    id: str
    start: int | None = None
    outcome: int = Field(default=0, ge=0)
    """Which of the outcomes of initialisation that give `start` is meant, in their order."""
    waits: list[tuple[int, int | None]] | None = Field(default=None, exclude_if=_is_none)
    """With exact timeouts: for each step, the least and the most time since the one before."""
    times: list[int] | None = Field(default=None, exclude_if=_is_none)
    """One time for each step that works."""
    early: list[int] | None = Field(default=None, exclude_if=_is_none)
    """The steps, from 1, that were selected before an arrival hid them."""
    cycle: int | None = Field(default=None, exclude_if=_is_none)
    """In a counterexample whose last steps repeat for ever: how many come before those."""
    steps: list[StepRecord]


class SimulatedRecord(SequenceRecord):
    """A sequence that `simulate` made."""

    ending: str | None = None
    printed: str = ""


def _stored(option: Option) -> tuple[Any, Any]:
    def checked(value: object) -> Any:
        try:
            return option.checked(value)
        except OptionError as error:
            raise ValueError(error.problem) from None

    return Annotated[option.annotation, BeforeValidator(checked)], option.default


RECORDED = options_of(Substitutions) | options_of(Settings) | options_of(Options)
"""All that decides the graph and the requirements."""
del RECORDED["max_hidden"]
_FIELDS: dict[str, Any] = {name: _stored(option) for name, option in RECORDED.items()}
_FIELDS["purposes"] = tuple[str, ...], Field(default=(), exclude_if=lambda lines: not lines)
SettingsRecord: Any = create_model("SettingsRecord", __base__=Stored, __module__=__name__, **_FIELDS)


class RequirementRecord(Stored):
    id: str
    text: str
    lines: tuple[int, ...] = ()
    status: Literal[
        "feasible", "covered", "missed", "declined", "unforceable", "infeasible", "unknown", "excluded"
    ]
    reason: str = ""


class CriterionRecord(Stored):
    """A count that is not known is left out."""

    name: str
    requirements: int | None = None
    covered: int | None = None
    missed: int | None = None
    declined: int | None = None
    unforceable: int | None = None
    """These two only in a run."""
    infeasible: int | None = None
    unknown: int | None = None
    excluded: int | None = None
    extent: str | None = None
    """In place of counts, such as `infinite` or `more than 100,000`."""
    notes: list[str] = []
    uncovered: list[RequirementRecord] = []
    """The first thousand that are not covered, with the reason."""

    @property
    def coverage(self) -> float | None:
        """Covered, as a percentage of those that are neither infeasible nor excluded, if there are any."""
        return self._share((self.missed or 0) + (self.unknown or 0))

    @property
    def coverage_without_unknown(self) -> float | None:
        return self._share(self.missed or 0)

    def _share(self, lacking: int) -> float | None:
        covered, lacking = self.covered or 0, lacking + (self.declined or 0) + (self.unforceable or 0)
        return 100 * covered / (covered + lacking) if covered + lacking else None


class CompletenessRecord(Stored):
    """Every implementation with at most `states + extra_states` states that differs on these inputs fails."""

    states: int
    extra_states: int
    inputs: list[str]
    left_out: dict[str, str] = {}
    """Inputs whose response is somewhere undefined, with the reason."""
    claim: str


class SuiteHeader(Stored):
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
