"""The options as keywords, for type checkers, which cannot derive these from the declarations."""

from collections.abc import Iterable, Mapping
from os import PathLike
from typing import TypedDict

from estelle.support.settings import InputTimes, Reduction, Timeouts
from fcce_generators.options import Granularity, Unspecified


class SettingsKeywords(TypedDict, total=False):
    queue_bound: int | None
    max_instances: int | None
    timeouts: Timeouts
    inputs: InputTimes
    split_above: int
    closed: bool
    components: Iterable[str]
    domains: Mapping[str, str]
    reductions: Iterable[Reduction]


class ReplayKeywords(TypedDict, total=False):
    unspecified: Unspecified
    max_hidden: int


class CriterionKeywords(ReplayKeywords, total=False):
    k: int
    limit: int
    max_length: int | None
    view: Iterable[str]
    exclude: Iterable[str]
    per_instance: bool
    granularity: Granularity


class MutationKeywords(ReplayKeywords, total=False):
    strategy: str
    seed: int
    weak: bool
    observe: Iterable[str]
    budget: int
    timeout: float
    jobs: int | None
    cluster: str | None
    journal: str | PathLike[str] | None


class SwarmKeywords(TypedDict, total=False):
    swarm: int
    seed: int
    cluster: str | None


class SuiteKeywords(CriterionKeywords, MutationKeywords, total=False):
    """Where mutation may be among the criteria."""


class ScoreKeywords(CriterionKeywords, total=False):
    time_factor: float
    tolerance: float | None


class RunKeywords(ScoreKeywords, total=False):
    timeout: float
    retries: int
    shrink_time: float
    steps: int
    seed: int
    duration: float
    keep_going: bool
    waive: Iterable[str]
