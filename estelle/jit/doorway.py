"""The machine code through which Python calls a compiled function.

It takes a tuple, and raises TypeError unless that has the right shape. It hands the function a block of
64-bit words: one for a scalar, and an array's address, lengths and strides. The results come back there too.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from llvmlite import ir

from estelle.jit.loading import SYMBOL, symbol_for
from estelle.jit.shapes import ArrayShape, Shape

_BYTE, _INT, _WORD, _POINTER = ir.IntType(8), ir.IntType(32), ir.IntType(64), ir.PointerType()
_HEAD = ir.ArrayType(_BYTE, object.__basicsize__)
# How PyArrayObject and PyArray_Descr begin, in NumPy's ndarraytypes.h.
_ARRAY = ir.LiteralStructType([_HEAD, _POINTER, _INT, _POINTER, _POINTER, _POINTER, _POINTER, _INT])
_DATA, _DIMENSIONS, _LENGTHS, _STRIDES, _, _DTYPE_OF, _FLAGS = range(1, 8)
_DTYPE = ir.LiteralStructType([_HEAD, _POINTER, *[_BYTE] * 4, _INT, _WORD, _WORD])
_KIND, _ITEM_SIZE = 2, 8
_C_CONTIGUOUS = 1


def doorway(callee: str, shape: Shape, results: str) -> str:
    """As LLVM's text. `results` is a format for Py_BuildValue."""
    code = _Writer()
    [arguments], leaves = code.function.args, list(_leaves(shape))
    cells = [code.alloca(_WORD if leaf is int else _POINTER) for leaf in leaves]
    block = code.alloca(_WORD, len(results) + sum(map(_word_count, leaves)) + 1)
    wanted = (
        each
        for leaf, cell in zip(leaves, cells, strict=True)
        for each in ([cell] if leaf is int else [code.type_object(_class_of(leaf)), cell])
    )
    parsed = code.call_c(_INT, "PyArg_ParseTuple", arguments, code.text(_format(shape)[1:-1]), rest=wanted)
    code.require(code.icmp_signed("!=", parsed, _INT(0)))
    words = [word for leaf, cell in zip(leaves, cells, strict=True) for word in _words(code, leaf, cell)]
    for number, word in enumerate(words):
        code.store(word, code.element(block, number))
    thread = code.call_c(_POINTER, "PyEval_SaveThread")
    # Numba's convention: a status comes back, and a result and any exception are left through pointers.
    status = code.call_c(_INT, callee, code.alloca(_WORD), code.alloca(_POINTER), block)
    code.call_c(ir.VoidType(), "PyEval_RestoreThread", thread)
    code.require(code.icmp_signed("==", status, _INT(0)), RuntimeError)
    values = [code.load(code.element(block, n), typ=_WORD) for n in range(len(results.strip("()")))]
    values = [code.trunc(each, _INT) for each in values] if results == "p" else values
    code.ret(code.call_c(_POINTER, "Py_BuildValue", code.text(results), rest=values))
    return str(code.module)


def _leaves(shape: Any) -> Iterator[Any]:
    if type(shape) is tuple:
        yield from (leaf for member in shape[2:] for leaf in _leaves(member))
    else:
        yield shape


def _format(shape: Any) -> str:
    if type(shape) is tuple:
        return f"({''.join(map(_format, shape[2:]))})"
    return "L" if shape is int else "O!"


def _class_of(leaf: Any) -> Any:
    return np.ndarray if isinstance(leaf, ArrayShape) else leaf


def _word_count(leaf: Any) -> int:
    return 1 + 2 * leaf.dimensions if isinstance(leaf, ArrayShape) else 1


def _words(code: _Writer, leaf: Any, cell: Any) -> Iterator[Any]:
    value = code.load(cell, typ=_WORD if leaf is int else _POINTER)
    if not isinstance(leaf, ArrayShape):
        yield value if leaf is int else code.zext(code.call_c(_INT, "PyObject_IsTrue", value), _WORD)
        return
    dtype, ours = code.field(_ARRAY, value, _DTYPE_OF), np.dtype(leaf.dtype)
    for found, expected in (
        (code.field(_ARRAY, value, _DIMENSIONS), leaf.dimensions),
        (code.and_(code.field(_ARRAY, value, _FLAGS), _INT(_C_CONTIGUOUS)), int(leaf.is_contiguous)),
        (code.field(_DTYPE, dtype, _KIND), ord(ours.kind)),
        (code.field(_DTYPE, dtype, _ITEM_SIZE), ours.itemsize),
    ):
        code.require(code.icmp_signed("==", found, found.type(expected)), TypeError)
    yield code.ptrtoint(code.field(_ARRAY, value, _DATA), _WORD)
    for row in (code.field(_ARRAY, value, _LENGTHS), code.field(_ARRAY, value, _STRIDES)):
        yield from (code.load(code.element(row, number), typ=_WORD) for number in range(leaf.dimensions))


class _Writer(ir.IRBuilder):  # type: ignore[misc]
    def __init__(self) -> None:
        function = ir.Function(ir.Module(), ir.FunctionType(_POINTER, [_POINTER]), SYMBOL)
        super().__init__(function.append_basic_block())
        self._failures: dict[type | None, Any] = {}

    def alloca(self, kind: Any, size: int | None = None) -> Any:
        cell = super().alloca(kind, size)
        cell.type = _POINTER
        return cell

    def element(self, words: Any, number: int) -> Any:
        return self.gep(words, [_WORD(number)], source_etype=_WORD)

    def field(self, layout: Any, address: Any, number: int) -> Any:
        place = self.gep(address, [_INT(0), _INT(number)], source_etype=layout)
        return self.load(place, typ=layout.elements[number])

    def text(self, text: str) -> Any:
        kind = ir.ArrayType(_BYTE, len(text) + 1)
        constant = ir.GlobalVariable(self.module, kind, self.module.get_unique_name("text"))
        constant.initializer, constant.linkage = kind(bytearray(f"{text}\0".encode())), "private"
        constant.global_constant, constant.type = True, _POINTER
        return constant

    def type_object(self, kind: type) -> Any:
        name = symbol_for(kind)
        found = self.module.globals.get(name) or ir.GlobalVariable(self.module, _BYTE, name)
        found.type = _POINTER
        return found

    def call_c(self, result: Any, name: str, *arguments: Any, rest: Any = None) -> Any:
        """With `rest`, it takes any number of further arguments."""
        kind = ir.FunctionType(result, [each.type for each in arguments], var_arg=rest is not None)
        function = self.module.globals.get(name) or ir.Function(self.module, kind, name)
        return self.call(function, [*arguments, *(rest or ())])

    def require(self, condition: Any, error: type | None = None) -> None:
        """Return the error otherwise. Without one, it is set already."""
        if error not in self._failures:
            self._failures[error] = self.append_basic_block()
            with self.goto_block(self._failures[error]):
                if error:
                    self.call_c(ir.VoidType(), "PyErr_SetNone", self.type_object(error))
                self.ret(_POINTER(None))
        self.cbranch(condition, onward := self.append_basic_block(), self._failures[error])
        self.position_at_end(onward)
