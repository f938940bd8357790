"""Estelle's statements on instances and interaction points."""

from estelle.checker import calls, expressions, modules
from estelle.checker.scopes import BODIES, Scope
from estelle.model import code
from estelle.model.machines import Body, Header, Interaction, PointType
from estelle.model.types import Array
from estelle.support.diagnostics import did_you_mean
from estelle.syntax import tree

_EXTERNAL = "an external point of this module"
_INTERNAL = "an internal point"
_CHILD = "a point of a child"


def statement(scope: Scope, node: tree.Statement) -> code.Statement:
    match node:
        case tree.Output():
            point, type_ = own_point(scope, node.point, "output")
            sent = interaction(scope, type_, node.interaction, sending=True)
            arguments = calls.arguments(scope, node.interaction, sent.parameters.fields, node.arguments or [])
            return code.Output(node.span, point, sent, arguments)
        case tree.Init():
            return _init(scope, node)
        case tree.Release():
            target = expressions.known(scope, node.target)
            _header_of(scope, target)
            return code.Release(node.span, target, node.keyword.key == "terminate")
        case tree.Connect():
            return _connect(scope, node)
        case tree.Attach():
            return _attach(scope, node)
        case tree.Disconnect():
            return code.Disconnect(node.span, _point_or_child(scope, node.target, "disconnect", _INTERNAL))
    assert isinstance(node, tree.Detach)
    return code.Detach(node.span, _point_or_child(scope, node.target, "detach", _EXTERNAL))


def own_point(scope: Scope, node: tree.Expression, keyword: str) -> tuple[code.Expression, PointType]:
    return _point(scope, node, keyword, _EXTERNAL, _INTERNAL)


def interaction(scope: Scope, point: PointType, word: tree.Word, *, sending: bool) -> Interaction:
    """The interaction of that name that may leave, or arrive, by a point."""
    channel = point.channel
    sender = point.sender(sent=sending)
    if found := scope.member(word, [each for each in channel.interactions if sender in each.senders]):
        return found
    if any(each.name.lower() == word.key for each in channel.interactions):
        message = f"a point of role `{point.role}` cannot {'output' if sending else 'receive'} `{word.text}`"
        scope.refuse(word.span, message, f"channel `{channel.name}` does not list it under `by {sender}`")
    hint = did_you_mean(word.text, (candidate.name for candidate in channel.interactions))
    return scope.refuse(word.span, f"channel `{channel.name}` has no interaction `{word.text}`", hint)


def _point(
    scope: Scope, node: tree.Expression, keyword: str, *kinds: str
) -> tuple[code.Expression, PointType]:
    point = expressions.known(scope, node)
    return point, _point_type(scope, point, keyword, *kinds)


def _point_or_child(scope: Scope, node: tree.Expression, keyword: str, own_kind: str) -> code.Expression:
    target = expressions.known(scope, node)
    if not isinstance(target.type, Header):
        _point_type(scope, target, keyword, own_kind, _CHILD)
    return target


def _point_type(scope: Scope, point: code.Expression, keyword: str, *kinds: str) -> PointType:
    root = code.root_of(point)
    if not isinstance(root, code.PointName):
        scope.refuse(point.span, f"`{point.span.phrase}` is not an interaction point")
    if not isinstance(point.type, PointType):
        scope.refuse(point.span, f"`{point.span.phrase}` is an array of points, so it needs an index")
    kind = _CHILD if root.owner else _EXTERNAL if root.point in scope.body.header.points else _INTERNAL
    if kind not in kinds:
        hint = "use `attach` to pass a point on to a child" if keyword == "connect" else ""
        message = f"`{keyword}` needs {' or '.join(kinds)}, and `{point.span.phrase}` is {kind}"
        scope.refuse(point.span, message, hint)
    return point.type


def _header_of(scope: Scope, target: code.Expression) -> Header:
    if not isinstance(target.type, Header):
        hint = "an array needs an index" if isinstance(target.type, Array) else ""
        scope.refuse(target.span, f"`{target.span.phrase}` is not a module variable", hint)
    return target.type


def _init(scope: Scope, node: tree.Init) -> code.Init:
    target = expressions.target(scope, node.target)
    header = _header_of(scope, target)
    body = scope.expect(node.body, Body, BODIES)
    if body.header is not header:
        message = f"`{body.name}` is a body for `{body.header.name}`, not for `{header.name}`"
        scope.refuse(node.body.span, message)
    if (entry := scope.find(BODIES + node.body.key)) and entry.body is not scope.body:
        if body not in scope.context.complete:
            hint = "a body from further out must be written before the one that uses it"
            scope.refuse(node.body.span, f"the body `{body.name}` is not complete here", hint)
        modules.check_attribute(scope, header, node.body.span)
    arguments = calls.arguments(scope, node.body, header.parameters, node.arguments or [])
    return code.Init(node.span, target, body, node.body.span, arguments)


def _connect(scope: Scope, node: tree.Connect) -> code.Connect:
    first, one = _point(scope, node.first, "connect", _INTERNAL, _CHILD)
    second, other = _point(scope, node.second, "connect", _INTERNAL, _CHILD)
    _same_channel(scope, node, one, other)
    if one.role == other.role:
        scope.refuse(node.span, f"`connect` needs opposite roles, and both points have the role `{one.role}`")
    return code.Connect(node.span, first, second)


def _attach(scope: Scope, node: tree.Attach) -> code.Attach:
    outer, one = _point(scope, node.outer, "attach", _EXTERNAL)
    inner, other = _point(scope, node.inner, "attach", _CHILD)
    _same_channel(scope, node, one, other)
    if one.role != other.role:
        scope.refuse(
            node.span, f"`attach` needs one role, and the points have `{one.role}` and `{other.role}`"
        )
    return code.Attach(node.span, outer, inner)


def _same_channel(scope: Scope, node: tree.Statement, one: PointType, other: PointType) -> None:
    if one.channel is not other.channel:
        names = f"`{one.channel.name}` and `{other.channel.name}`"
        scope.refuse(node.span, f"the points are of different channels, {names}")
