"""Nothing that a user wrote is dropped or misread without a word."""

import json

import pytest

import fcce
from tests.support import FAULTS, ROOT, from_text

TURNSTILE = ROOT / "examples" / "turnstile.stl"


@pytest.mark.parametrize(
    ("arguments", "code", "told"),
    [
        (["check", "open_comment.stl"], 0, "open_comment.stl:32:5: warning: this stands inside a comment"),
        (["check", "mixed.stl"], 0, "mixed.stl:3:41: warning: this `*)` ends a comment that began with `{`"),
        (["gen", "early_end.stl"], 0, "early_end.stl:37:1: warning: the text from here on is ignored"),
        (
            ["score", TURNSTILE, "misspelt_key.jsonl"],
            2,
            "jsonl:4:1: error: there is no key `params`; did you",
        ),
        (["import", "slashes.dot"], 2, "slashes.dot:2:2: error: this label is ambiguous"),
        (["import", "slashes.dot", "--split", "last"], 0, 'label "GET /b"'),
        (["explore", "for_variable.stl"], 2, "`p` changes `i`, the variable of a `for`"),
        (["explore", "write_fails.stl"], 1, "index 3 is outside 1..2"),
        (["check", "partial.stl"], 0, "no errors, 0 warnings"),
        (["draw", "partial.stl"], 0, "connect us[2].u to bx[2].u\nnote: drawn with lo = 1, hi = 2"),
        (["draw", "partial.stl", "--kind", "interactions"], 0, "box_b.store1 enables box_b.give"),
        (["explore", "partial.stl"], 2, "`lo` has no value"),
    ],
)
def test_cases(cli, monkeypatch, arguments, code, told):
    monkeypatch.chdir(FAULTS)
    result = cli(*arguments)
    assert (result.code, told in result.out + result.err) == (code, True), result


def small(declarations, statements):
    return f"specification s systemactivity; {declarations} initialize begin {statements} end; end."


@pytest.mark.parametrize("comment", ["{ a *)", "(* a }"])
def test_either_bracket_ends_a_comment(comment):
    specification = from_text(small("var x: 0..1;", f"x := 0; {comment} x := 1; {{ b }} (* c *)"))
    assert (fcce.graph(specification).configuration(0), len(specification.warnings)) == ({"x": "1"}, 1)


def test_a_comment_that_ends_early_is_named_with_the_error_that_follows():
    with pytest.raises(fcce.InputError, match=r"(?s)warning: this `\*\)` ends a comment.*error"):
        from_text(small("{ as in delay(1, *) below }", ""))


def test_comments_after_the_end_are_no_text():
    assert not from_text(small("", "") + " { fine }\n\x1a").warnings


@pytest.mark.parametrize(
    ("routines", "is_legal"),
    [
        ("procedure q; begin i := 1 end; procedure p; begin q end;", False),
        ("procedure p; begin for i := 1 to 2 do end;", False),
        ("procedure q(var n: integer); begin n := 1 end; procedure p; begin q(i) end;", False),
        ("procedure p; var i: integer; begin for i := 1 to 2 do end;", True),
        ("procedure p; begin write(i) end;", True),
    ],
)
@pytest.mark.parametrize("is_local", [False, True])
def test_no_routine_changes_the_variable_of_a_running_for(routines, is_legal, is_local):
    declarations, loop = f"var i: integer; {routines}", "for i := 1 to 2 do p"
    text = (
        small(f"procedure r; {declarations} begin {loop} end;", "r")
        if is_local
        else small(declarations, loop)
    )
    if is_legal:
        assert not fcce.explore(from_text(text)).errors
    else:
        with pytest.raises(fcce.InputError, match="the variable of a `for`"):
            from_text(text)


@pytest.mark.parametrize("written", ["1 div x", "y", "1:x-1", "1.5:1:x-1"])
@pytest.mark.parametrize("reductions", [[], ["dead-values"]])
def test_write_fails_as_any_statement(written, reductions):
    text = small("var x, y: 0..1;", "x := 0").replace("end.", f"trans begin writeln({written}) end; end.")
    assert len(fcce.explore(from_text(text, reductions=reductions)).errors) == 1


def test_a_partial_specification_is_blamed_only_for_what_no_value_mends():
    def checked(statements):
        declarations = "const n = any integer; b = any boolean; var x: 0..n; a: array[1..n] of char;"
        return from_text(small(declarations, statements), needs_values=False)

    assert not checked("x := 500; a[7] := 'a'; if b then").warnings
    with pytest.raises(fcce.InputError) as raised:
        checked("x := 500; x := true")
    assert len(raised.value.diagnostics) == 1
    with pytest.raises(fcce.InputError, match="n, b must have a value"):
        fcce.explore(checked(""))


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("key", ["outputs", "parameters", "queue_bound", "digest", "start"])
def test_keys_of_a_suite(cli, tmp_path, key, indent):
    text, file = cli("gen", TURNSTILE, "--json").out, tmp_path / "suite.json"
    text = json.dumps(json.loads(text), indent=indent) if indent else text
    file.write_text(text.replace(f'"{key}"', f'"{key[:-1]}"'))
    refused = cli("score", TURNSTILE, file)
    assert (refused.code, f"error: there is no key `{key[:-1]}`; did you mean `{key}`?" in refused.err) == (
        2,
        True,
    )
    file.write_text(text.replace(f'"{key}"', f'"remark": 1, "{key}"'))
    warned = cli("score", TURNSTILE, file)
    assert (warned.code, warned.err.count("the key 'remark' is ignored")) == (0, 1)


def test_what_fcce_writes_has_no_unknown_key(cli, tmp_path):
    cli("simulate", TURNSTILE, "-o", tmp_path / "runs.json")
    assert "warning" not in cli("score", TURNSTILE, tmp_path / "runs.json").err


def test_nothing_to_cover_is_no_coverage(cli, tmp_path):
    spec, suite = FAULTS / "early_end.stl", tmp_path / "suite.json"
    told = cli("gen", spec, "-o", suite).out
    assert ("100" in told, told.splitlines()[1].split()[-1]) == (False, "-")
    result = cli("score", spec, suite, "--fail-under", 1, "--json")
    assert (result.code, result.json["criteria"][0]["coverage"], "nothing to cover" in result.err) == (
        1,
        None,
        True,
    )
    assert cli("score", spec, suite).code == 0


def test_a_figure_under_the_mark_never_looks_equal_to_it(cli, tmp_path):
    (spec := tmp_path / "s.stl").write_text(
        small("", "").replace(
            "end.", "trans name a: begin end; trans name b: begin end; trans begin end; end."
        )
    )
    (trace := tmp_path / "t.txt").write_text("a b")
    assert "66.67% is under the mark of 66.7%" in cli("score", spec, trace, "--fail-under", 66.7).err


def test_a_log_and_its_specification_in_different_encodings(cli, tmp_path):
    (spec := tmp_path / "s.stl").write_text("{ é }" + TURNSTILE.read_text(), "latin-1")
    (log := tmp_path / "log.txt").write_text("# é\n?p.coin(1)\n", "utf-16")
    assert "--trace-encoding utf-16" in cli("score", TURNSTILE, log).err
    assert cli("score", spec, log, "--encoding", "latin-1", "--trace-encoding", "utf-16").code == 0


def test_hidden_steps_are_tau_in_aut(cli):
    lines = cli("tree", ROOT / "specs/faulty_handshake.stl", "--format", "aut").out.splitlines()[1:]
    assert {(',"tau",' in line, "?" in line or "!" in line) for line in lines} == {
        (True, False),
        (False, True),
    }
