"""The manual's commands and Python examples run, and print what it says that they print."""

import re
import shlex

import pytest

import fcce
from tests.support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def shown_commands(block):
    """Each command with the output that is shown for it. A trailing `# exits with N` gives its code."""
    for entry in re.split(r"(?m)^\$ ", block.replace("\\\n", ""))[1:]:
        command, _, output = entry.partition("\n")
        code = re.search(r"# exits with (\d)", command)
        yield shlex.split(command, comments=True), int(code[1]) if code else 0, output


def as_pattern(output):
    """A line of three dots stands for any lines."""
    return "".join(
        r"(?:.*\n)*?" if line.strip() == "..." else re.escape(line) + "\n" for line in output.splitlines()
    )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page(page, cli, tmp_path, monkeypatch):
    for folder in ("specs", "tests", "examples", "benchmarks"):
        (tmp_path / folder).symlink_to(ROOT / folder)
    monkeypatch.chdir(tmp_path)
    text, names = page.read_text(), {}
    for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", text):
        assert (page.parent / target).exists(), target
    for language, name, block in re.findall(r'(?ms)^```(\w+)(?: title="(.*?)")?\n(.*?)^```', text):
        if language == "diff":
            lines = block.splitlines(keepends=True)
            old, new = ("".join(line[1:] for line in lines if line[0] != sign) for sign in "+-")
            (tmp_path / name).write_text((tmp_path / name).read_text().replace(old, new))
        elif name:
            (tmp_path / name).write_text(block)
        elif language == "python" and ("import fcce" in block or names):
            exec(block, names)
        elif language == "console":
            for (program, *arguments), code, output in shown_commands(block):
                assert program == "fcce"
                result = cli(*arguments)
                assert result.code == code, (arguments, result.err)
                printed = re.sub(r"(?m)^compiling the engine.*\n", "", result.err) + result.out
                assert (
                    not output
                    or re.fullmatch(as_pattern(output), printed)
                    or re.fullmatch(as_pattern(output), result.out)
                ), printed


def test_the_api_page_names_all_that_is_exported():
    page = (ROOT / "docs" / "api.md").read_text()
    assert [name for name in fcce.__all__ if getattr(fcce, name) and not re.search(rf"`{name}\b", page)] == []
