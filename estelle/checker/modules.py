"""Channels, interaction points and module headers."""

from collections.abc import Sequence

from estelle.checker import denoters
from estelle.checker.scopes import ROLES, Scope
from estelle.model.code import Storage, Variable
from estelle.model.machines import Channel, Header, Interaction, ModuleClass, Point, PointType
from estelle.model.types import Type
from estelle.support import text_limits
from estelle.support.diagnostics import Span, did_you_mean
from estelle.syntax import tree

_SYSTEMS = (ModuleClass.SYSTEMPROCESS, ModuleClass.SYSTEMACTIVITY)
_NO_DISCIPLINE = "no queue discipline is given, so points that state none have individual queues"


def channel(scope: Scope, node: tree.Channel) -> Channel:
    if node.first_role.key == node.second_role.key:
        scope.refuse(node.second_role.span, "the two roles of a channel need different names")
    checked = Channel(node.name.text, node.name.span, (node.first_role.text, node.second_role.text), [])
    for word in (node.first_role, node.second_role):
        scope.note_declaration(word, checked, ROLES)
    declared: set[tuple[str, str]] = set()
    for group in node.groups:
        senders = frozenset(_role(scope, checked, word) for word in group.roles)
        for written in group.interactions:
            word = written.name
            uses = {(sender, word.key) for sender in senders}
            if uses & declared:
                scope.error(word.span, f"`{word.text}` is declared twice for one role")
            declared |= uses
            parameters = denoters.record(scope, written.span, list(written.parameters), word.text)
            for member in parameters.fields:
                _forbid_pointers(scope, written.span, member.name, member.type, "an interaction's parameter")
            checked.interactions.append(Interaction(word.text, word.span, parameters, senders))
            scope.note_declaration(word, checked.interactions[-1])
    return checked


def _role(scope: Scope, channel: Channel, word: tree.Word) -> str:
    scope.offer(word, channel.roles)
    scope.note_use(word, channel, ROLES)
    for role in channel.roles:
        if role.lower() == word.key:
            return role
    hint = did_you_mean(word.text, channel.roles) or f"its roles are {' and '.join(channel.roles)}"
    return scope.refuse(word.span, f"channel `{channel.name}` has no role `{word.text}`", hint)


def _forbid_pointers(scope: Scope, span: Span, name: str, type_: Type, what: str) -> None:
    if type_ in scope.context.holding_pointers:
        scope.error(span, f"`{name}` holds a pointer, so it cannot be {what}", "instances share no memory")


def point_type(scope: Scope, node: tree.ChannelEnd) -> PointType:
    channel = scope.expect(node.channel, Channel)
    role = _role(scope, channel, node.role)
    if not node.discipline and scope.context.common_queues is None:
        scope.context.common_queues = False
        scope.warn(node.span, _NO_DISCIPLINE, "say `default individual queue;` after the first line")
    common = node.discipline.key == "common" if node.discipline else bool(scope.context.common_queues)
    return PointType(f"{channel.name}({role})", channel, role, common)


def points(scope: Scope, node: tree.Points) -> list[Point]:
    """Points with no offsets yet."""
    type_ = denoters.any_type_or_unknown(scope, node.type)
    return [Point(word.text, word.span, type_, 0) for word in node.names]


def lay_out(scope: Scope, members: Sequence[Variable] | Sequence[Point]) -> None:
    """Give each its offset, after the one before."""
    offset = 0
    for member in members:
        member.offset = offset
        offset += member.type.size
        if member.offset <= text_limits.CELLS < offset:
            message = (
                f"with `{member.name}`, the module has more than the limit of {text_limits.CELLS:,} cells"
            )
            scope.error(member.span, message)


def header(scope: Scope, node: tree.Header) -> Header:
    checked = Header(node.name.text, node.name.span, module_class(node.module_class), [], [], [])
    names = scope.inner()
    for section in node.parameters:
        checked.parameters += _variables(scope, names, section, "a module's parameter")
    for part in node.parts:
        if isinstance(part, tree.Points):
            for word, point in zip(part.names, points(scope, part), strict=True):
                names.declare(word, point)
                checked.points.append(point)
        else:
            checked.exports += _variables(scope, names, part, "exported")
    lay_out(scope, checked.parameters + checked.exports)
    lay_out(scope, checked.points)
    check_attribute(scope, checked, node.module_class.span if node.module_class else node.name.span)
    return checked


def _variables(scope: Scope, names: Scope, node: tree.Variables, what: str) -> list[Variable]:
    type_ = denoters.data_type_or_unknown(scope, node.type)
    variables = [Variable(word.text, word.span, type_, Storage.MODULE) for word in node.names]
    for word, variable in zip(node.names, variables, strict=True):
        names.declare(word, variable)
        _forbid_pointers(scope, word.span, word.text, type_, what)
    return variables


def module_class(word: tree.Word | None) -> ModuleClass:
    return ModuleClass(word.key if word else "")


def check_attribute(scope: Scope, child: Header, span: Span) -> None:
    """Whether instances of `child` may be children of the body of `scope`."""
    inner, outer = child.module_class, scope.body.header.module_class
    inside = f"`{scope.body.name}`, which is {'an' if outer is ModuleClass.ACTIVITY else 'a'} {outer}"
    if not outer:
        if inner and inner not in _SYSTEMS:
            message = f"the {inner} `{child.name}` is not inside a system"
            scope.error(span, message, f"make it a system{inner}, or make a module around it one")
    elif inner in _SYSTEMS:
        scope.error(span, f"the system `{child.name}` cannot be inside {inside}")
    elif not outer.fires_children_together and inner is not ModuleClass.ACTIVITY:
        scope.error(span, f"`{child.name}` must be an activity, as it is inside {inside}")
    elif not inner:
        scope.error(span, f"`{child.name}` must be a process or an activity, as it is inside {inside}")
