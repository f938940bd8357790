"""A suite as a pytest module that needs no other file: the specification and the sequences are in it."""

import json
from collections.abc import Iterable, Iterator

_OPENING = '''"""Conformance tests, written by `fcce gen --format pytest`.

Name the implementation in the environment, as FCCE_ADAPTER=file.py:Class or FCCE_COMMAND='program args',
or with a fixture `fcce_options` that returns keywords, such as {"adapter": Server, "timeout": 5}.
"""

import pytest

from fcce.runner.fixtures import open_suite


@pytest.fixture(scope="module")
def suite(request):
    yield from open_suite(request, SPECIFICATION, SUITE)
'''


def _literal(name: str, text: str) -> Iterator[str]:
    yield f"\n{name} = (\n"
    yield from (f"    {line!r}\n" for line in text.splitlines(keepends=True))
    yield ")\n"


def pytest_pieces(ids: Iterable[str], specification: str, suite: str) -> Iterator[str]:
    yield _OPENING
    for number, name in enumerate(ids, 1):
        yield f"\n\ndef test_t{number}(suite):\n    suite.check({json.dumps(name)})\n"
    yield "\n"
    yield from _literal("SPECIFICATION", specification)
    yield from _literal("SUITE", suite)
