"""Pascal means here what it means to Free Pascal, whose results are stored beside each program."""

import re

import pytest

from estelle.runtime.start import starts
from tests.support import ROOT, from_text


def printed(text):
    (start,) = starts(from_text(text).program(prints=True))
    assert start.failure is None, str(start.failure)
    return "".join(start.journal.printed)


@pytest.mark.parametrize(
    "path", sorted((ROOT / "tests" / "pascal").glob("*.pas")), ids=lambda path: path.stem
)
def test_program_prints_what_free_pascal_does(path):
    text = re.sub(r"(?m)^program (\w+)\(output\);", r"specification \1;", path.read_text())
    declarations, _, block = text.rpartition("\nbegin")
    text = f"{declarations}\ninitialize begin{block.replace('end.', 'end; end.')}"
    assert printed(text) == path.with_suffix(".out").read_text()
