"""What the modules of `gen --format pytest` call. Only they import this, so only they need pytest."""

import os
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from typing import Any

import pytest

from estelle.support.diagnostics import InputError, Source
from estelle.support.options import options_of
from estelle.support.settings import Settings, Substitutions
from fcce.coverage import coverage_model
from fcce.formats.reading import read_traces
from fcce.runner.runner import Runner, connection_to
from fcce.specification import load
from fcce_generators.options import DEFAULT_CRITERION, MUTATION, Options, RunOptions

_VARIABLES = {"adapter": str, "command": str, "primitives": str, "timeout": float, "time_factor": float}


class OpenSuite:
    def __init__(self, specification_text: str, suite_text: str, options: dict[str, Any]) -> None:
        file = read_traces(Source("SUITE", suite_text))
        assert file.header
        settings = file.header.settings.model_dump(
            include={*options_of(Substitutions), *options_of(Settings)}, exclude_defaults=True
        )
        primitives = options.pop("primitives", None)
        specification = load(Source("SPECIFICATION", specification_text), primitives=primitives, **settings)
        implementation = options.pop("adapter", None), options.pop("command", None)
        if implementation == (None, None):
            raise InputError(
                "name the implementation with FCCE_ADAPTER, FCCE_COMMAND or a fixture fcce_options"
            )
        options.setdefault("unspecified", file.header.settings.unspecified)
        chosen = RunOptions.of(options)
        specification = specification.for_tests([file])
        criteria = [each.name for each in file.header.criteria if each.name != MUTATION] or [
            DEFAULT_CRITERION
        ]
        recorded = Options.of(file.header.settings.model_dump(include=set(options_of(Options))))
        model = coverage_model(specification, criteria, replace(recorded, exclude=()))
        self._runner = Runner(specification, connection_to(*implementation, chosen), chosen, model)
        self._walks = {walk.id: walk for walk in self._runner.walks(file)}

    def check(self, name: str) -> None:
        test = self._runner.reviewed(self._runner.attempt(self._walks[name]))
        if test.verdict == "waived":
            pytest.xfail(test.explanation())
        if test.verdict != "passed":
            pytest.fail(f"{test.verdict}: {test.explanation()}", pytrace=False)

    def close(self) -> None:
        if complaint := self._runner.bench.close():
            pytest.fail(complaint, pytrace=False)


def open_suite(request: pytest.FixtureRequest, specification: str, suite: str) -> Iterator[OpenSuite]:
    try:
        opened = OpenSuite(specification, suite, _options(request))
    except InputError as error:
        raise pytest.fail.Exception(str(error), pytrace=False) from None
    with closing(opened):
        yield opened


def _options(request: pytest.FixtureRequest) -> dict[str, Any]:
    """The options of the fixture `fcce_options`, if any, overridden by the environment."""
    try:
        options = dict(request.getfixturevalue("fcce_options"))
    except pytest.FixtureLookupError as error:
        if error.argname != "fcce_options":
            raise
        options = {}
    if os.environ.get("FCCE_ADAPTER") or os.environ.get("FCCE_COMMAND"):
        options |= {"adapter": None, "command": None}
    for name, kind in _VARIABLES.items():
        if text := os.environ.get(variable := f"FCCE_{name.upper()}"):
            try:
                options[name] = kind(text)
            except ValueError:
                raise InputError(f"{variable} must be a number, not {text}") from None
    return options
