"""Two things that Numba lacks: arrays without index checks, and a cache hint."""

from typing import TYPE_CHECKING, Any, TypeVar

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

Arrays = TypeVar("Arrays")

if TYPE_CHECKING:

    def unchecked(arrays: Arrays) -> Arrays: ...

    def prefetch(array: object, index: int) -> None: ...

else:

    @intrinsic
    def unchecked(_context: Any, arrays: Any) -> Any:
        """The same NamedTuple with each array as a bare pointer, so no index is tested for being negative."""
        members = [types.CPointer(t.dtype) if isinstance(t, types.Array) else t for t in arrays]
        result = types.BaseTuple.from_types(members, arrays.instance_class)

        def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
            values = [
                context.make_array(kind)(context, builder, value).data
                if isinstance(kind, types.Array)
                else value
                for kind, value in zip(arrays, cgutils.unpack_tuple(builder, arguments[0]), strict=True)
            ]
            return context.make_tuple(builder, result, values)

        return result(arrays), generate

    @intrinsic
    def prefetch(_context: Any, array: Any, _index: Any) -> Any:
        """Start loading an element of an unchecked array."""

        def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
            address = builder.bitcast(builder.gep(arguments[0], [arguments[1]]), cgutils.voidptr_t)
            kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
            function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
            builder.call(function, [address, *map(cgutils.int32_t, (0, 3, 1))])
            return context.get_dummy_value()

        return types.void(array, types.int64), generate
