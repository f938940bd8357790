"""What the layout promises, beyond the direction of imports, which import-linter checks."""

import ast
import re
from collections import defaultdict
from typing import get_type_hints

import pytest

import fcce
from estelle.support.options import options_of
from fcce import keywords
from fcce.results import Result
from tests.support import CASES, ROOT


def modules(*packages):
    return [path for package in packages for path in sorted((ROOT / package).rglob("*.py"))]


def test_no_class_name_means_two_things():
    """A node of the syntax tree shares its name with what it becomes once it is checked."""
    homes = defaultdict(list)
    for path in modules("estelle", "generators", "fcce"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ClassDef):
                homes[node.name].append(path.parent.name)
    shared = {name: sorted(folders) for name, folders in homes.items() if len(folders) > 1}
    assert {name: each for name, each in shared.items() if each != ["model", "syntax"]} == {}


def test_the_generators_name_no_flag():
    assert [path.name for path in modules("generators") if re.search(r"--[a-z]", path.read_text())] == []


@pytest.mark.parametrize(
    ("typed", "groups"),
    [
        (keywords.SettingsKeywords, [fcce.Settings]),
        (keywords.CriterionKeywords, [fcce.Options]),
        (keywords.MutationKeywords, [fcce.MutationOptions]),
        (keywords.SuiteKeywords, [fcce.Options, fcce.MutationOptions]),
        (keywords.RunKeywords, [fcce.Options, fcce.RunOptions]),
    ],
)
def test_typed_keywords_are_the_declared_options(typed, groups):
    assert set(get_type_hints(typed)) == {name for group in groups for name in options_of(group)}


WRONG = [
    ("timeouts", "Sometimes", "--timeouts"),
    ("queue_bound", -1, "--queue-bound"),
    ("max_instances", 0, "--max-instances"),
    ("reductions", ["symmetry"], "--reduce"),
    ("k", 0, "-k"),
    ("granularity", "bit", "--granularity"),
]


@pytest.mark.parametrize(("name", "value", "flag"), WRONG)
def test_a_wrong_option_is_refused_alike_as_a_keyword_a_flag_and_in_a_file(cli, tmp_path, name, value, flag):
    path, is_setting = CASES / "open_points.stl", name in options_of(fcce.Settings)
    with pytest.raises(fcce.InputError, match=f"{name}: it must be") as raised:
        fcce.load(path, **{name: value}) if is_setting else fcce.generate(fcce.load(path), **{name: value})
    wanted = str(raised.value).partition(": ")[2].partition(", not")[0]
    result = cli("gen", path, flag, value[0] if isinstance(value, list) else value)
    assert (result.code, f"{flag}: {wanted}" in result.err) == (2, True)
    text = f'{{"version": 1, "settings": {{"{name}": {value!r}}}, "sequences": []}}'.replace("'", '"')
    with pytest.raises(fcce.InputError, match=f"settings.{name}: {wanted}"):
        fcce.read_suite(fcce.Source("suite.json", text))


@pytest.mark.parametrize(
    "keyword",
    [{"timeouts": "Idle"}, {"queue_bound": "2"}, {"closed": "no"}, {"domains": ["a"]}, {"queue_bond": 1}],
)
def test_a_keyword_of_the_wrong_kind_is_refused(keyword):
    with pytest.raises(fcce.InputError):
        fcce.load(CASES / "open_points.stl", **keyword)


def test_every_result_says_whether_it_is_partial():
    whole, cut = (fcce.load(CASES / "abp.stl", queue_bound=1, limits=fcce.Limits(most)) for most in (0, 40))
    for verb in (fcce.explore, fcce.graph, fcce.requirements, fcce.generate, fcce.report):
        for specification in (whole, cut):
            result = verb(specification)
            keys = result.to_json()
            assert isinstance(result, Result)
            assert (keys["version"], keys["partial"], result.partial) == (1, *[specification is cut] * 2)
            assert ("--max-configurations of 40" in (keys["stopped"] or "")) == (specification is cut)
