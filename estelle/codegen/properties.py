"""The atoms of properties as Python functions of an Inspection."""

from estelle.codegen.expressions import Address
from estelle.codegen.translator import Translator
from estelle.model import code
from estelle.model import properties as nodes
from estelle.model.code import Expression, Storage
from estelle.model.machines import Header, Point
from estelle.model.types import Array


class PropertyTranslator(Translator):
    def address(self, node: Expression) -> Address:
        if isinstance(node, nodes.Inner):
            return Address(f"run.variable({self.value(node.owner)}, {self.refer(node.declared)})")
        return super().address(node)

    def value(self, node: Expression) -> str:
        return self.copy(node) if isinstance(node.type, Header) else super().value(node)

    def copy(self, node: Expression) -> str:
        return f"run.named({self._name(node)})" if isinstance(node.type, Header) else super().copy(node)

    def _name(self, node: Expression) -> str:
        """Of an instance, or of a point without its instance, in lower case."""
        match node:
            case code.Name(variable=variable) if variable.storage is not Storage.MODULE:
                return f"{self.local(variable)}[0].name.lower()"
            case code.Name(variable=code.Variable(name=name)) | code.PointName(point=Point(name=name)):
                return self.refer(name.lower())
            case nodes.PointOf():
                return self.refer(node.name.lower())
            case nodes.Inner():
                return f"{self._name(node.owner)} + {self.refer('.' + node.variable.name.lower())}"
            case nodes.Numbered():
                return (
                    f"{self._name(node.owner)} + {self.refer(f'#{node.number}' if node.number > 1 else '')}"
                )
        assert isinstance(node, code.Element)
        assert isinstance(node.array.type, Array)
        kind = self.refer(node.array.type.index)
        index = f"{kind}.low + position({self.value(node.index)}, {kind}, {self.refer(node.index)})"
        return f"{self._name(node.array)} + '[' + {kind}.spell({index}).lower() + ']'"

    def _computed(self, node: Expression) -> str:
        match node:
            case nodes.Connective(operands=[premise, conclusion]):
                return f"(not {self.value(premise)} or {self.value(conclusion)})"
            case nodes.InState():
                return (
                    f"run.is_in({self._instance(node.owner)}, {self.refer(node.states)}, {self.refer(node)})"
                )
            case nodes.QueueLength(point=point):
                return f"run.length({self._instance(_owner(point))}, {self._name(point)}, {self.refer(node)})"
            case nodes.Fires():
                return f"run.fired({node.owner and self._name(node.owner)}, {self.refer(node.name)})"
            case nodes.Passes(point=point):
                owner, wanted = _owner(point), "".join(f"{self._wanted(each)}, " for each in node.arguments)
                place = f"{owner and self._name(owner)}, {self._name(point)}"
                interaction = self.refer(node.interaction.lower())
                return f"run.passed({node.is_input}, {place}, {interaction}, [{wanted}])"
        return super()._computed(node)

    def _instance(self, owner: Expression | None) -> str:
        return self.value(owner) if owner else "run.instance"

    def _wanted(self, argument: nodes.Argument) -> str:
        value = argument.value
        cells = self.flattened([value], [value.type]) if value else f"[None] * {argument.size}"
        return f"({argument.offset}, {cells})"


def _owner(point: Expression) -> Expression | None:
    root = code.root_of(point)
    return root.owner if isinstance(root, nodes.PointOf) else None
