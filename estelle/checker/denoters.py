"""Types as they are written, to types."""

from collections.abc import Iterator
from contextlib import suppress
from textwrap import shorten

from estelle.checker import expressions, modules
from estelle.checker.scopes import UNKNOWN, Refused, Scope
from estelle.model import code, types
from estelle.model.machines import Header
from estelle.support import text_limits
from estelle.support.diagnostics import Span
from estelle.syntax import tree

_NAME_WIDTH = 200


def declare_enumerations(scope: Scope, node: tree.Node, name: str = "") -> None:
    """Enter the values of every enumeration written in a type, since they belong to the block around it."""
    if isinstance(node, tree.Enumeration):
        labels = tuple(label.text for label in node.labels)
        type_ = types.Ordinal(name or _as_written(node.span), 0, len(labels) - 1, labels)
        scope.context.enumerations[node] = type_
        for value, label in enumerate(node.labels):
            scope.declare(label, code.Constant(label.span, type_, value))
    for part in _inner_types(node):
        with scope.nested(part.span):
            declare_enumerations(scope, part)


def _inner_types(node: tree.Node) -> Iterator[tree.Node]:
    match node:
        case tree.ArrayType():
            yield from (*node.indices, node.element)
        case tree.SetType():
            yield node.member
        case tree.RecordType() | tree.Variant():
            yield from (part.type if isinstance(part, tree.Variables) else part for part in node.fields)
        case tree.VariantPart():
            yield from node.variants
        case tree.Header():
            yield from (part.type for part in (*node.parameters, *node.parts))
        case tree.Channel():
            interactions = (interaction for group in node.groups for interaction in group.interactions)
            yield from (part.type for interaction in interactions for part in interaction.parameters)
        case tree.Points():
            yield node.type


def _as_written(span: Span) -> str:
    text = span._replace(end=min(span.end, span.start + 2 * _NAME_WIDTH)).phrase
    return text if len(text) <= _NAME_WIDTH else shorten(text, _NAME_WIDTH, placeholder=" ...")


def data_type(scope: Scope, node: tree.Type, name: str = "") -> types.Type:
    """A type that values may have, which a module header is not."""
    type_ = any_type(scope, node, name)
    if isinstance(types.innermost(type_), Header):
        message = f"`{types.innermost(type_).name}` is a module header, not a type"
        scope.refuse(node.span, message, "declare a module variable with `modvar`")
    return type_


def data_type_or_unknown(scope: Scope, node: tree.Type) -> types.Type:
    with suppress(Refused):
        return data_type(scope, node)
    return UNKNOWN


def any_type_or_unknown(scope: Scope, node: tree.Type) -> types.Type:
    with suppress(Refused):
        return any_type(scope, node)
    return UNKNOWN


def ordinal_type(scope: Scope, node: tree.Type) -> types.Ordinal:
    type_ = any_type(scope, node)
    if not isinstance(type_, types.Ordinal):
        scope.refuse(node.span, f"expected an ordinal type, found {type_.name}")
    return type_


def any_type(scope: Scope, node: tree.Type, name: str = "") -> types.Type:
    """The type that is written. One that is made here takes `name`, if there is one."""
    with scope.nested(node.span):
        match node:
            case tree.TypeName():
                return scope.expect(node.name, types.Type)
            case tree.Enumeration():
                if node not in scope.context.enumerations:
                    scope.refuse(
                        node.span, "an enumeration cannot be declared here", "give it a name in `type`"
                    )
                return scope.context.enumerations[node]
            case tree.Subrange():
                return _subrange(scope, node, name)
            case tree.PointerType():
                pointer = types.Pointer(name or f"^{node.target.text}")
                scope.context.loose_pointers.append((pointer, scope, node.target))
                scope.context.holding_pointers.add(pointer)
                return pointer
            case tree.ArrayType():
                return _array(scope, node, name)
            case tree.SetType():
                return _set(scope, node, name)
            case tree.RecordType():
                return record(scope, node.span, node.fields, name or _as_written(node.span))
            case tree.ChannelEnd():
                return modules.point_type(scope, node)
        return types.Ordinal(name, 0, 0, (types.OPAQUE,))


def tie_pointers(scope: Scope) -> None:
    """Give pointers their targets, which may hold those pointers and so could not be asked for sooner."""
    while scope.context.loose_pointers:
        pointer, home, word = scope.context.loose_pointers.pop()
        pointer.target = data_type_or_unknown(home, tree.TypeName(word.span, word))


def _subrange(scope: Scope, node: tree.Subrange, name: str) -> types.Ordinal:
    first, last = expressions.constant(scope, node.low), expressions.constant(scope, node.high)
    low, high, host = first.value, last.value, first.type
    if not (isinstance(host, types.Ordinal) and isinstance(low, int) and isinstance(high, int)):
        scope.refuse(node.span, "the bounds of a subrange must be of an ordinal type")
    if last.type is not host:
        scope.refuse(node.span, f"the bounds are of different types, {host.name} and {last.type.name}")
    subrange = types.Ordinal(name, low, high, subrange_of=host)
    if low > high:
        scope.refuse(node.span, f"the subrange {subrange.bounds} is empty")
    subrange.name = name or subrange.bounds
    return subrange


def _array(scope: Scope, node: tree.ArrayType, name: str) -> types.Type:
    indices = [ordinal_type(scope, index) for index in node.indices]
    type_ = any_type(scope, node.element)
    for index in reversed(indices):
        element = type_
        type_ = types.Array(f"array [{index.name}] of {element.name}"[:_NAME_WIDTH], index, element)
        _measure(scope, node.span, type_, [element], len(index.values) * max(1, element.size))
    type_.name = name or type_.name
    return type_


def _set(scope: Scope, node: tree.SetType, name: str) -> types.SetType:
    member = ordinal_type(scope, node.member)
    if len(member.values) > text_limits.SET_MEMBERS:
        message = (
            f"a set of {member.name} could have more than the limit of {text_limits.SET_MEMBERS:,} members"
        )
        scope.refuse(node.span, message, "use a subrange")
    return types.SetType(name or f"set of {member.name}", member)


def _measure(scope: Scope, span: Span, type_: types.Type, parts: list[types.Type], cells: int) -> None:
    context = scope.context
    if cells > text_limits.CELLS:
        scope.refuse(span, f"this type has {cells:,} cells, and the limit is {text_limits.CELLS:,}")
    context.type_depths[type_] = 1 + max((context.type_depths.get(part, 0) for part in parts), default=0)
    if context.type_depths[type_] > text_limits.NESTING:
        scope.refuse(span, f"this type is nested deeper than the limit of {text_limits.NESTING} levels")
    if not context.holding_pointers.isdisjoint(parts):
        context.holding_pointers.add(type_)


def record(
    scope: Scope, span: Span, parts: list[tree.Variables | tree.VariantPart], name: str
) -> types.Record:
    layout = _Layout(scope, types.Record(name, []))
    layout.add(parts)
    _measure(scope, span, layout.record, [member.type for member in layout.record.fields], layout.record.size)
    return layout.record


class _Layout:
    """Lays a record's fields out one after another."""

    def __init__(self, scope: Scope, record: types.Record) -> None:
        self.scope = scope
        self.record = record
        self.keys: set[str] = set()
        self.cells = 0

    def add(self, parts: list[tree.Variables | tree.VariantPart]) -> None:
        for part in parts:
            if isinstance(part, tree.VariantPart):
                with self.scope.nested(part.span):
                    self._add_variants(part)
            else:
                type_ = data_type_or_unknown(self.scope, part.type)
                for word in part.names:
                    self._add_field(word, type_)

    def _add_field(self, word: tree.Word, type_: types.Type) -> types.Field:
        if word.key in self.keys:
            self.scope.error(word.span, f"`{word.text}` is declared twice")
        self.keys.add(word.key)
        self.record.fields.append(types.Field(word.text, type_, self.cells))
        self.scope.note_declaration(word, self.record.fields[-1])
        self.cells += type_.size
        return self.record.fields[-1]

    def _add_variants(self, node: tree.VariantPart) -> None:
        tag_type = ordinal_type(self.scope, tree.TypeName(node.tag_type.span, node.tag_type))
        part = types.VariantPart(self._add_field(node.tag, tag_type) if node.tag else None, [])
        self.record.variant_parts.append(part)
        taken: set[object] = set()
        for variant in node.variants:
            labels = expressions.case_labels(self.scope, variant.labels, tag_type, taken)
            values = frozenset(label.value for label in labels if isinstance(label.value, int))
            first = self.cells
            self.add(variant.fields)
            part.variants.append(types.Variant(values, range(first, self.cells)))


def bind(scope: Scope, domains: list[tree.Variables], keyword: str) -> list[code.Variable]:
    """Declare in `scope` the variables of `any`, `all`, `forone` or `exist`."""
    variables = []
    scope.nested(domains[0].span, sum(len(domain.names) for domain in domains))
    for domain, type_ in [(domain, _domain_type(scope, domain.type, keyword)) for domain in domains]:
        for word in domain.names:
            variable = code.Variable(word.text, word.span, type_, code.Storage.LOCAL)
            scope.declare(word, variable)
            scope.context.read_only[variable] = f"bound by `{keyword}`"
            variables.append(variable)
    return variables


def _domain_type(scope: Scope, node: tree.Type, keyword: str) -> types.Type:
    with suppress(Refused):
        if keyword == "any":
            return ordinal_type(scope, node)
        type_ = any_type(scope, node)
        if isinstance(type_, types.Ordinal | Header):
            return type_
        scope.error(
            node.span, f"`{keyword}` ranges over an ordinal type or a module header, not {type_.name}"
        )
    return UNKNOWN
