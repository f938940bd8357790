"""Compiling, the cache of machine code, and running without it."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import pytest

import fcce
from estelle import jit
from estelle.jit import compiled, compiled_bare, helper, loading, wrapped
from estelle.support.cache import cached
from tests.support import ROOT, SPECS


class Pair(NamedTuple):
    values: np.ndarray
    factor: int


@helper
def _scaled(value, factor):
    return wrapped(value * factor)


def scale(pair, out, extra):
    total = 0
    for place in range(3):
        out[place] = _scaled(pair.values[place], pair.factor)
        total += out[place] < 0
    if extra is not None:
        total += extra
    return total, _scaled(pair.factor, pair.factor)


def double(number):
    return 2 * number


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    return tmp_path / "fcce"


@pytest.fixture
def as_python(monkeypatch):
    monkeypatch.setenv("NUMBA_DISABLE_JIT", "1")
    monkeypatch.setattr(jit, "can_run_machine_code", loading.can_run_machine_code.__wrapped__)


@pytest.mark.parametrize("way", [compiled, compiled_bare])
@pytest.mark.parametrize("is_python", [False, True])
def test_integers_wrap_alike_in_both_forms(way, is_python, request):
    if is_python:
        request.getfixturevalue("as_python")
    out, factor = np.zeros(3, np.int32), 2**33 + 2**31
    results = [way(scale)(Pair(np.array([1, 2, 3], np.int32), factor), out, extra) for extra in (None, 5)]
    assert (results, out.tolist()) == ([(2, 2**62), (7, 2**62)], [-(2**31), 0, -(2**31)])


def second(array):
    return array[1]


def test_each_shape_of_argument_gets_its_own_code():
    function, numbers = compiled(second), np.array([0, 200, 3, 4])
    arrays = [numbers, numbers.astype(np.int8), numbers.astype(np.uint8), numbers[::2], numbers > 0]
    for _ in range(2):
        assert list(map(repr, map(function, arrays))) == ["200", "-56", "200", "3", "True"]
    assert function((1, np.int32(2))) == 2
    with pytest.raises(OverflowError):
        function((1, 2**63))


def test_threads_may_start_on_a_cold_cache(folder):
    function = compiled(double)
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(function, range(4))) == [0, 2, 4, 6]
    assert len(list(folder.iterdir())) == 1


def test_machine_code_is_tied_to_what_made_it(folder, monkeypatch):
    compiled(double)(1)
    monkeypatch.setattr(loading, "_toolchain", lambda: "another")
    assert (compiled(double)(2), len(list(folder.iterdir()))) == (4, 2)


def test_an_entry_is_good_only_whole_and_under_its_own_name(folder):
    assert [cached(name, name.encode) for name in "abc"] == [b"a", b"b", b"c"]
    (folder / "b").write_bytes((folder / "a").read_bytes())
    (folder / "c").write_bytes((folder / "c").read_bytes() + b"!")
    assert [cached(name, lambda: b"new") for name in "abc"] == [b"a", b"new", b"new"]


@pytest.mark.parametrize(("name", "mode"), [("", 0o777), ("", 0o770), ("a", 0o666)])
def test_what_others_can_write_is_not_used(folder, name, mode):
    cached("a", lambda: b"old")
    (folder / name).chmod(mode)
    assert cached("a", lambda: b"new") == b"new"


def test_what_another_user_owns_is_not_used(folder, monkeypatch):
    cached("a", lambda: b"old")
    monkeypatch.setattr(os, "geteuid", lambda: folder.stat().st_uid + 1)
    assert cached("a", lambda: b"new") == b"new"


@pytest.mark.skipif(sys.platform != "linux", reason="prctl is Linux's")
def test_a_system_that_forbids_executable_memory():
    deny_write_execute = "import ctypes, sys; ctypes.CDLL(None).prctl(65, 1, 0, 0, 0) and sys.exit(77)"
    done = subprocess.run(
        [sys.executable, "-c", f"{deny_write_execute}; import fcce.__main__", "gen", SPECS / "paper_abp.stl"],
        cwd=ROOT,
        capture_output=True,
        text=True,
    )
    if done.returncode == 77:
        pytest.skip("this kernel cannot forbid it")
    assert (done.returncode, "forbids executable memory" in done.stderr, "100.0%" in done.stdout) == (
        0,
        True,
        True,
    )


def answers():
    handshake, paper = fcce.load(SPECS / "faulty_handshake.stl"), fcce.load(SPECS / "paper_abp.stl")
    lease = fcce.load(SPECS / "lease.stl", properties=SPECS / "lease.properties", timeouts="exact")
    edited = fcce.load(ROOT / "examples/turnstile_edited.stl")
    return [
        fcce.explore(handshake.with_settings(reductions=["stubborn", "dead-values"])).to_json(),
        fcce.generate(paper, ["all-transitions", "all-potential-uses"]).to_json(),
        fcce.generate(paper, "all-paths", max_length=5).to_json(),
        fcce.generate(handshake, "all-transition-pairs").to_json(),
        fcce.generate_complete(fcce.load(fcce.import_mealy(ROOT / "examples/login.dot").source)).to_json(),
        fcce.verify(lease).to_json(),
        fcce.conforms(edited, fcce.load(ROOT / "examples/turnstile.stl")).to_json(),
    ]


def test_the_kernels_give_the_same_answers_as_python(request, brief_proofs):
    expected = answers()
    request.getfixturevalue("as_python")
    assert answers() == expected
