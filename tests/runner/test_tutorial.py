import re
import shlex

from tests.runner.systems import EXAMPLES
from tests.support import ROOT

TUTORIAL = (ROOT / "docs" / "conformance-tutorial.md").read_text(encoding="utf-8")


def test_the_commands_print_what_is_shown(cli, tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(EXAMPLES)
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"```console\n\$ fcce (.*?)\n(.*?)```", TUTORIAL, re.DOTALL)
    assert len(blocks) == TUTORIAL.count("$ fcce")
    for command, shown in blocks:
        result = cli(*shlex.split(command, comments=True))
        assert result.code == ("FAILED" in shown)
        assert result.out == (shown or result.out)


def test_the_excerpts_are_those_of_the_examples():
    files = {"estelle": "http_server.stl", "python": "h11_adapter.py"}
    excerpts = re.findall(r"```(estelle|python)\n(.*?)```", TUTORIAL, re.DOTALL)
    assert len(excerpts) == len(files)
    for language, excerpt in excerpts:
        assert excerpt in (EXAMPLES / files[language]).read_text(encoding="utf-8")
