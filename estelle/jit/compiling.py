"""The one place that hands functions to Numba."""

import inspect
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from itertools import count
from types import NoneType
from typing import Any

import numba
import numpy as np
from llvmlite import binding as llvm
from llvmlite import ir
from numba import types
from numba.core import cgutils, config
from numba.core.registry import cpu_target
from numba.extending import intrinsic, overload
from numba.np.arrayobj import populate_array

from estelle.jit import prefetch, sharing, wide, wrapped
from estelle.jit.doorway import doorway
from estelle.jit.loading import GIVE_WAY, SYMBOL, target_machine
from estelle.jit.shapes import ArrayShape, Shape

_OPTIONS = {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True, "error_model": "numpy"}
_WORD = ir.IntType(64)
_registered: set[Callable[..., Any]] = set()


def object_code(
    function: Callable[..., Any], shape: Shape, bare: bool, helpers: Collection[Callable[..., Any]]
) -> bytes:
    _register(prefetch, lambda array, index: _prefetch(array, index))
    _register(wrapped, lambda number: number)
    _register(wide, lambda number: np.int64(number))
    _register(sharing.read_shared, lambda array, index: _read_shared(array, index))
    _register(sharing.exchange, lambda array, index, expected, new: _exchange(array, index, expected, new))
    _register(sharing.call_back, lambda address, words: _call_back(address, words))
    _register(sharing.give_way, lambda: _give_way())
    _register(sharing.from_place, lambda array, index: _from_place(array, index))
    for each in (function, *helpers):
        _register(each, inspect.unwrap(each))
    formats: list[str] = []
    unpack, store = _unpacker(shape, bare), _storer(formats)

    def entry(block: Any) -> int:
        store(block, function(*unpack(block)))
        return 0

    with _unoptimised():
        dispatcher = numba.njit(types.int64(types.CPointer(types.int64)), **_OPTIONS)(entry)
    (result,) = dispatcher.overloads.values()
    module, machine = llvm.parse_assembly(result.library.get_llvm_str()), target_machine()
    door = llvm.parse_assembly(doorway(result.fndesc.mangled_name, shape, formats[-1]))
    door.triple, door.data_layout = module.triple, module.data_layout
    module.link_in(door)
    _optimise(module, machine)
    if needed := [each.name for each in module.functions if each.name.startswith(("NRT_", "numba_"))]:
        raise TypeError(f"{function.__name__} needs Numba's run-time library: {', '.join(needed)}")
    return bytes(machine.emit_object(module))


@contextmanager
def _unoptimised() -> Iterator[None]:
    """Numba would optimise each helper again inside each of its callers. Once, at the end, is enough."""
    cpu_target.target_context.refresh()  # Made first, so that a program's own use of Numba is as ever.
    usual, config.OPT = config.OPT, type(config.OPT)(0)
    try:
        yield
    finally:
        config.OPT = usual


def _optimise(module: Any, machine: Any) -> None:
    for function in module.functions:
        if function.name != SYMBOL and not function.is_declaration:
            function.linkage = "internal"
            if b"noinline" not in b" ".join(function.attributes):
                function.add_function_attribute("alwaysinline")
    tuning = llvm.create_pipeline_tuning_options(speed_level=2)
    # Loops here run a few times, or wait for memory. Wider ones would only take longer to enter.
    tuning.loop_vectorization = tuning.loop_unrolling = tuning.loop_interleaving = False
    passes = llvm.create_pass_builder(machine, tuning)
    passes.getModulePassManager().run(module, passes)


def _register(function: Callable[..., Any], meaning: Callable[..., Any]) -> None:
    if function not in _registered:
        _registered.add(function)
        overload(function, jit_options=_OPTIONS, strict=False)(lambda *_: meaning)


def _type(shape: Any, bare: bool) -> Any:
    if isinstance(shape, ArrayShape):
        element = numba.from_dtype(np.dtype(shape.dtype))
        if bare and not shape.is_contiguous:
            raise TypeError("bare code takes only contiguous arrays")
        return (
            types.CPointer(element)
            if bare
            else types.Array(element, shape.dimensions, "AC"[shape.is_contiguous])
        )
    if isinstance(shape, tuple):
        return types.BaseTuple.from_types([_type(member, bare) for member in shape[2:]], shape[0])
    return types.none if shape is NoneType else types.int64 if shape is int else types.boolean


def _unpacker(shape: Shape, bare: bool) -> Any:
    def value(context: Any, builder: Any, words: Iterator[Any], part: Any) -> Any:
        kind = _type(part, bare)
        if part is NoneType:
            next(words)
            return context.get_dummy_value()
        if not isinstance(part, tuple):
            return context.cast(builder, next(words), types.int64, kind)
        if not isinstance(part, ArrayShape):
            return context.make_tuple(builder, kind, [value(context, builder, words, m) for m in part[2:]])
        element = context.get_data_type(kind.dtype)
        data = builder.inttoptr(next(words), element.as_pointer())
        lengths, strides = ([next(words) for _ in range(part.dimensions)] for _ in range(2))
        if bare:
            return data
        made = context.make_array(kind)(context, builder)
        populate_array(made, data, lengths, strides, context.get_abi_sizeof(element), meminfo=None)
        return made._getvalue()

    def unpack(_typing: Any, block: Any) -> Any:
        def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
            words = (builder.load(builder.gep(arguments[0], [_WORD(number)])) for number in count())
            return value(context, builder, words, shape)

        return _type(shape, bare)(block), generate

    return intrinsic(unpack)


def _storer(formats: list[str]) -> Any:
    """It adds to `formats` how Python is to read what it stores."""

    def store(_typing: Any, block: Any, result: Any) -> Any:
        is_tuple = isinstance(result, types.BaseTuple)
        kinds = list(result) if is_tuple else [result] * (result != types.none)
        scalar = "p" if isinstance(result, types.Boolean) else "L" * len(kinds)
        formats.append(f"({scalar})" if is_tuple else scalar)

        def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
            values = cgutils.unpack_tuple(builder, arguments[1]) if is_tuple else arguments[1:]
            for number, (value, kind) in enumerate(zip(values, kinds, strict=False)):
                word = context.cast(builder, value, kind, types.int64)
                builder.store(word, builder.gep(arguments[0], [_WORD(number)]))
            return context.get_dummy_value()

        return types.none(block, result), generate

    return intrinsic(store)


@intrinsic  # type: ignore[untyped-decorator]
def _prefetch(_typing: Any, array: Any, _index: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        address = builder.bitcast(builder.gep(arguments[0], [arguments[1]]), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for_reading, keep_in_every_cache, is_data = map(cgutils.int32_t, (0, 3, 1))
        builder.call(hint, [address, for_reading, keep_in_every_cache, is_data])
        return context.get_dummy_value()

    return types.none(array, types.int64), generate


@intrinsic  # type: ignore[untyped-decorator]
def _read_shared(_typing: Any, array: Any, _index: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        address = builder.gep(arguments[0], [arguments[1]])
        value = builder.load_atomic(address, "acquire", array.dtype.bitwidth // 8)
        return context.cast(builder, value, array.dtype, types.int64)

    return types.int64(array, types.int64), generate


@intrinsic  # type: ignore[untyped-decorator]
def _exchange(_typing: Any, array: Any, _index: Any, _expected: Any, _new: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        expected, new = (context.cast(builder, each, types.int64, array.dtype) for each in arguments[2:])
        outcome = builder.cmpxchg(
            builder.gep(arguments[0], [arguments[1]]), expected, new, "acq_rel", "acquire"
        )
        return context.cast(builder, builder.extract_value(outcome, 0), array.dtype, types.int64)

    return types.int64(array, types.int64, types.int64, types.int64), generate


@intrinsic  # type: ignore[untyped-decorator]
def _call_back(_typing: Any, _address: Any, words: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        function = builder.inttoptr(arguments[0], ir.FunctionType(_WORD, [arguments[1].type]).as_pointer())
        return builder.call(function, arguments[1:])

    return types.int64(types.int64, words), generate


@intrinsic  # type: ignore[untyped-decorator]
def _give_way(_typing: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, _arguments: Any) -> Any:
        builder.call(
            cgutils.get_or_insert_function(builder.module, ir.FunctionType(ir.VoidType(), []), GIVE_WAY), []
        )
        return context.get_dummy_value()

    return types.none(), generate


@intrinsic  # type: ignore[untyped-decorator]
def _from_place(_typing: Any, array: Any, _index: Any) -> Any:
    return array(array, types.int64), lambda _context, builder, _signature, given: builder.gep(
        given[0], [given[1]]
    )
