"""Finding a function's machine code in the cache, and making it callable."""

import ctypes
import hashlib
import logging
import os
import sys
import zlib
from collections.abc import Callable, Collection, Iterator
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from types import FunctionType, LazyImportType, ModuleType
from typing import Any, cast

import llvmlite
import numpy as np
from llvmlite import binding as llvm

from estelle.jit.shapes import EXACT_TYPES, Shape
from estelle.support.cache import cached
lazy from estelle.jit.compiling import object_code

SYMBOL, GIVE_WAY = "fcce_entry", "fcce_give_way"
Entry = Callable[[tuple[Any, ...]], Any]
"""Raises TypeError, having done nothing, if the arguments have another shape."""

_Doorway = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.py_object)
_PYTHON_FUNCTIONS = (
    *("PyArg_ParseTuple", "PyObject_IsTrue", "Py_BuildValue", "PyErr_SetNone"),
    *("PyEval_SaveThread", "PyEval_RestoreThread"),
)


def symbol_for(kind: type) -> str:
    return f"fcce_type_{kind.__module__}_{kind.__name__}"


@cache
def can_run_machine_code() -> bool:
    if os.environ.get("NUMBA_DISABLE_JIT", "0").strip() not in ("", "0"):
        return False
    try:
        llvm.check_jit_execution()
    except OSError:
        slowly = "so the engine runs as Python, some hundred times slower"
        logging.getLogger("estelle").warning("warning: this system forbids executable memory, %s", slowly)
        return False
    return True


@cache
def _toolchain() -> tuple[object, ...]:
    """What makes the code, and for what. Numba is slow to import, so its version is read from a file."""
    numba = find_spec("numba")
    assert numba and numba.origin
    versions = _checksum(Path(numba.origin).with_name("_version.py")), llvmlite.__version__, np.__version__
    return _host(), llvm.get_process_triple(), sys.version_info[:2], object.__basicsize__, versions


@cache
def _host() -> tuple[str, str]:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    give_way = ctypes.CDLL("kernel32").SwitchToThread if os.name == "nt" else ctypes.CDLL(None).sched_yield
    for name, function in {GIVE_WAY: give_way, **{n: ctypes.pythonapi[n] for n in _PYTHON_FUNCTIONS}}.items():
        llvm.add_symbol(name, ctypes.cast(function, ctypes.c_void_p).value)
    for kind in (*EXACT_TYPES, np.ndarray, TypeError, RuntimeError):
        llvm.add_symbol(symbol_for(kind), id(kind))
    try:
        return llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()
    except RuntimeError:  # LLVM cannot tell on every system.
        return llvm.get_host_cpu_name(), ""


def target_machine() -> Any:
    cpu, features = _host()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    relocation = "static" if target.name.startswith("x86") else "default"
    return target.create_target_machine(
        cpu, features, opt=3, reloc=relocation, codemodel="jitdefault", jit=True
    )


def load(
    function: Callable[..., Any], shape: Shape, bare: bool, helpers: Collection[Callable[..., Any]]
) -> Entry:
    def build() -> bytes:
        _announce()
        usual = sys.get_lazy_imports()
        sys.set_lazy_imports("normal")  # Numba registers its parts as they are imported.
        try:
            return object_code(function, shape, bare, helpers)
        finally:
            sys.set_lazy_imports(usual)

    key = hashlib.sha256(repr((_toolchain(), shape, bare, *_inputs(function, helpers))).encode())
    code = cached(f"{function.__module__}.{function.__name__}-{key.hexdigest()[:16]}.o", build)
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), target_machine())
    engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    engine.finalize_object()
    entry: Any = _Doorway(engine.get_function_address(SYMBOL))
    entry.keeps_the_code = engine
    return cast(Entry, entry)


@cache
def _announce() -> None:
    logging.getLogger("estelle").info("compiling the engine for this job; that takes a few seconds, once")


def _inputs(function: Any, helpers: Collection[Callable[..., Any]]) -> Iterator[object]:
    """What the machine code depends on: the constants that it reads, and the files of its functions."""
    files = set(_own_files())
    functions = [function]
    for each in functions:
        files.add(each.__code__.co_filename)
        names, own = each.__code__.co_names, each.__globals__
        # Numba cannot see through a name that is still lazy, as all are under `-X lazy_imports=all`.
        own |= {name: own[name].resolve() for name in names if type(own.get(name)) is LazyImportType}
        scopes = [own, *(vars(own[name]) for name in names if isinstance(own.get(name), ModuleType))]
        for value in (scope[name] for scope in scopes for name in names if name in scope):
            if isinstance(value, int | float | tuple):
                yield value
            elif isinstance(value, FunctionType) and value in helpers:
                plain = getattr(value, "__wrapped__", value)
                functions += [plain] * (plain not in functions)
    yield from sorted(map(_checksum, files))


@cache
def _own_files() -> list[str]:
    return list(map(str, Path(__file__).parent.glob("*.py")))


@cache
def _checksum(path: str | Path) -> int:
    return zlib.crc32(Path(path).read_bytes())
