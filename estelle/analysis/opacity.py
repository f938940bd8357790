"""Types left as `...` that the text can tell the values of apart.

Such a type has one value here and any number in truth. That makes no difference to code that only stores
its values and passes them on.
"""

from collections.abc import Iterable, Iterator

from estelle.model import code
from estelle.model.types import Array, Ordinal, SetType, Type


def opaque_types(kind: Type) -> Iterator[Ordinal]:
    for _, scalar in kind.cells():
        ordinal = scalar.member if isinstance(scalar, SetType) else scalar
        if isinstance(ordinal, Ordinal) and ordinal.is_opaque:
            yield ordinal.host


def _examined(node: code.Node) -> list[Type]:
    """The types on whose values the node's result can depend."""
    match node:
        case code.Binary():
            return [node.left.type]
        case code.Element(array=code.Expression(type=Array(index=index))):
            return [index]
        case code.All() | code.ForOne() | code.Exist():
            return [variable.type for variable in node.variables]
        case code.Case():
            return [node.selector.type]
        case code.For():
            return [node.control.type]
        case code.RequiredCall(name="ord" | "succ" | "pred"):
            return [argument.type for argument in node.arguments]
        case code.Call(routine=code.Routine(primitive=True)):
            return [argument.type for argument in node.arguments]
    return []


def examined_opaque_types(nodes: Iterable[code.Node]) -> list[Ordinal]:
    kinds = dict.fromkeys(kind for node in nodes for kind in _examined(node))
    return list(dict.fromkeys(opaque for kind in kinds for opaque in opaque_types(kind)))
