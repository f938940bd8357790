import re

from tests.runner.systems import EXAMPLES
from tests.support import ROOT

TUTORIAL = (ROOT / "docs" / "conformance-tutorial.md").read_text(encoding="utf-8")


def test_the_excerpts_are_those_of_the_examples():
    files = {"estelle": "http_server.stl", "python": "h11_adapter.py"}
    excerpts = re.findall(r"```(estelle|python)\n(.*?)```", TUTORIAL, re.DOTALL)
    assert len(excerpts) == len(files)
    for language, excerpt in excerpts:
        assert excerpt in (EXAMPLES / files[language]).read_text(encoding="utf-8")
