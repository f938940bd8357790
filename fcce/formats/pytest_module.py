"""A suite as a pytest module that needs no other file: the specification and the sequences are in it."""

from collections.abc import Iterable, Iterator

from fcce.api.generate import Suite
from fcce.runner.behaviour import require_open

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


def _literal(name: str, pieces: Iterable[str]) -> Iterator[str]:
    yield f"\n{name} = (\n"
    for piece in pieces:
        yield from (f"    {line!r}\n" for line in piece.splitlines(keepends=True))
    yield ")\n"


def pytest_pieces(suite: Suite) -> Iterator[str]:
    require_open(suite.specification, suite.graph.space)
    yield _OPENING
    for number in range(1, len(suite) + 1):
        yield f'\n\ndef test_t{number}(suite):\n    suite.check("t{number}")\n'
    yield "\n"
    yield from _literal("SPECIFICATION", [suite.specification.model.source.text])
    yield from _literal("SUITE", ["".join(suite.json_pieces())])
