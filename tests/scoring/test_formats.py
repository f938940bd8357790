import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fcce
from fcce.formats.log import log_text
from fcce.formats.traces import LogRecord
from tests.support import CASES, SPECS

STORED = Path(__file__).parent / "stored"
PAPER = SPECS / "paper_abp.stl"
TEXT = (CASES / "paper_abp.traces").read_text()
BARE = "\n".join(line.strip("()") for line in TEXT.splitlines() if not line.startswith("#"))
SPELLINGS = {
    "crlf and bom": "\ufeff" + TEXT.replace("\n", "\r\n"),
    "old mac": TEXT.replace("\n", "\r"),
    "upper case": TEXT.upper(),
    "no brackets": BARE,
    "spaces": BARE.replace(",", ""),
    "tight": TEXT.replace(", ", ","),
    "loose": TEXT.replace(", ", " \t,\u00a0 ").replace("(", "  ( ").replace("\n", " \n\n"),
    "semicolons": BARE.replace(",", ";").replace("\n", ";;\n"),
    "arrows": BARE.replace(", ", "->"),
    "spreadsheet": "\n".join('"' + line.replace(", ", '","') + '",,' for line in BARE.split("\n")),
    "square": TEXT.replace("(", "[").replace(")", "]"),
    "wrapped": TEXT.replace("req1, ", "req1,  # and on:\n   "),
    "one line": " ".join(f"({line})" for line in BARE.split("\n")),
    "nested": json.dumps([line.split(", ") for line in BARE.split("\n")]),
    "labelled": "\n".join(f"case{n}: {line} # why" for n, line in enumerate(BARE.split("\n"))),
}


def read(text):
    return fcce.read_traces(fcce.Source("file", text))


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_typed_sequences_score_alike_however_they_are_saved(tmp_path, spelling):
    (tmp_path / "traces").write_bytes(SPELLINGS[spelling].encode())
    result = fcce.score(fcce.load(PAPER), tmp_path / "traces", ["all-configurations", "all-transitions"])
    assert (len(result.sequences), [criterion.covered for criterion in result.criteria]) == (4, [16, 15])


def test_a_step_may_have_instances_choices_partners_and_interactions():
    file = read("ab [1] . send, w#2.body#3 + pick(i = 1, j = red) ?u.put((1, 'a,)'), [2]) #4")
    assert [step.fired for step in file.steps] == [["ab [1] . send"], ["w#2.body#3", "pick"]]
    assert [(choice.name, choice.value) for choice in file.steps[1].choices] == [("i", 1), ("j", "red")]
    assert file.steps[1].inputs[0].parameters == {"1": {"1": 1, "2": "a,)"}, "2": [2]}


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("", "holds no sequence"),
        ("# only this\n", "holds no sequence"),
        ("sendit\n(sendit, send", "file:2:1: error: this bracket is never closed"),
        ("sendit, 3", "file:1:9: error: expected the name of a transition but found '3'"),
        ("sendit)", "file:1:7"),
        ("sendit\n\nsendit, snd", "file:3: there is no transition snd; did you mean send?"),
        ("?u.put(1)\nsendit", "file:2:1: error: expected ?point.interaction"),
        ("?u.put(1 2)", "file:1:1: error: expected a comma"),
        ("?u.put(" + "[" * 5000 + ")", "nested too deeply"),
        (
            '{"point": "u", "interaction": "a"}\n{"point": "u"}',
            "file:2:1: error: interaction: field required",
        ),
        ('{\n "sequences": [', "file:2:16: error: this is not JSON"),
        ('{"sequences": [{"id": "t", "steps": [{"fired": 3}]}]}', "sequences[0].steps[0].fired"),
        ('{"sequences": [{"id": "t", "steps": [0]}]}', "sequences[0].steps[0]"),
        ('{"sequences": ' + "[" * 100_000, "nested too deeply"),
        ('{"version": 2, "sequences": []}', "needs a newer fcce"),
        ('{"version": 1, "configurations": 16}', "is not a suite: sequences: field required"),
        ('{"settings": {"queue_bound": -1}, "sequences": []}', "settings.queue_bound"),
        ('{"settings": {"k": 0}, "sequences": []}', "settings.k"),
    ],
    ids=lambda text: text[:30],
)
def test_a_wrong_file_is_refused_with_its_place_and_cause(cli, tmp_path, text, told):
    (tmp_path / "file").write_text(text)
    result = cli("score", PAPER, tmp_path / "file")
    assert result.code == 2
    assert told in result.err


@pytest.mark.parametrize(("name", "sequences"), [("suite-1.json", 1), ("traces-1.json", 2)])
def test_files_of_version_1_still_open_and_score_what_they_recorded(cli, name, sequences):
    suite = fcce.read_suite(STORED / name)
    assert (suite.version, len(suite.sequences)) == (1, sequences)
    result = cli("score", STORED / "relay.stl", STORED / name, "--json")
    assert (result.code, result.json["criteria"][0]["covered"]) == (0, suite.criteria[0].covered)


@pytest.mark.parametrize("indent", [None, 1, 3])
def test_a_suite_is_the_same_in_any_layout(indent):
    suite = fcce.generate(fcce.load(STORED / "relay.stl"))
    text = "".join(suite.json_pieces())
    assert list(read(json.dumps(json.loads(text), indent=indent)).sequences()) == list(suite)
    assert list(read(text).sequences()) == list(suite)


NAMES = st.from_regex(r"[a-z][a-z0-9_]{0,4}", fullmatch=True)
SCALARS = (
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text()
)
VALUES = st.recursive(SCALARS, lambda some: st.lists(some) | st.dictionaries(NAMES, some), max_leaves=6)
RECORDS = st.builds(
    LogRecord,
    direction=st.sampled_from(["input", "output"]),
    point=st.sampled_from(["u", "ab[1].n", "a.b#2.p[red]"]),
    interaction=NAMES,
    parameters=st.dictionaries(NAMES, VALUES, max_size=2),
)


@settings(derandomize=True, deadline=None, max_examples=100)
@given(st.lists(st.lists(RECORDS, min_size=1, max_size=2), min_size=1, max_size=2), st.booleans(), st.text())
def test_a_log_reads_back_as_it_was_written(runs, as_json, title):
    file = read("".join(log_text([(title, run) for run in runs], as_json=as_json)))
    assert [[file.interactions[entry] for entry in trace.entries] for trace in file.traces] == runs
