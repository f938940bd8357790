"""The comparisons that are made on random specifications, on the written ones."""

import pytest

from estelle.support.settings import Settings
from tests.random_specs import RandomSpec
from tests.space.comparisons import check_fast_paths, check_reductions, check_scheduling
from tests.support import CASES

# One needs options, and the other runs a million statements in every search.
LEFT_OUT = ("partial_specification", "failing_steps")
PATHS = [path for path in sorted(CASES.glob("*.stl")) if path.stem not in LEFT_OUT]


@pytest.mark.parametrize("path", PATHS, ids=lambda path: path.stem)
def test_case(path):
    spec = RandomSpec(path.read_text(), Settings())
    assert check_fast_paths(spec, limit=100)
    if check_scheduling(spec, limit=100):
        assert check_reductions(spec)
