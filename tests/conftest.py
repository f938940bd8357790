import gc
import json
import os
from typing import NamedTuple

import pytest

from fcce.cli import execute

os.environ["FCCE_TRACEBACK"] = "1"
gc.set_threshold(200_000, 20, 20)  # As the command line does.


def pytest_xdist_auto_num_workers():
    """One more than there are cores, since the tests of timers mostly sleep."""
    return min(os.cpu_count() or 1, 8) + 1


class Result(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def brief_proofs(monkeypatch):
    """For tests that need many suites, but no proof that each is the least possible."""
    monkeypatch.setattr("fcce_generators.sequences.a_star.STATE_BUDGETS", [2**10])


@pytest.fixture
def cli(capsys):
    """Runs the command line in this process."""

    def invoke(*arguments):
        code = execute([str(argument) for argument in arguments])
        return Result(code, *capsys.readouterr())

    return invoke
