"""Changes to statements, operators, variables and constants, after those of Proteum for C."""

from collections.abc import Callable, Iterator
from itertools import count, zip_longest
from math import prod

from estelle.model import code
from estelle.model.types import BOOLEAN, INTEGER, Array, Ordinal, Real, SetType, Type
from fcce_generators.mutation.sites import (
    REFERENCES,
    Change,
    CodeSite,
    Edit,
    Sites,
    host,
    inserting,
    replacing,
)

_COMPARISONS = tuple(operator for operator in code.RELATIONS if operator != "in")
_LEVELS = (_COMPARISONS, ("+", "-", "or"), ("*", "/", "div", "mod", "and"))
_OPERATIONS = (code.Binary, code.Unary, code.Exist)

# Statements.


def delete_statement(sites: Sites) -> Iterator[Change]:
    statements = (node for node, _ in sites.of(code.Statement) if not isinstance(node, code.Compound))
    return ((replacing(statement.span, ""),) for statement in statements)


def while_to_repeat(sites: Sites) -> Iterator[Change]:
    for loop, _ in sites.of(code.While):
        text = f"repeat {loop.statement.span.text} until not ({loop.condition.span.text})"
        yield (replacing(loop.span, text),)


def _may_take_three_turns(loop: code.For | code.All) -> bool:
    kinds = [each.type for each in loop.variables] if isinstance(loop, code.All) else [loop.control.type]
    return prod(len(kind.values) if isinstance(kind, Ordinal) else 3 for kind in kinds) > 2


def stop_after_two_turns(sites: Sites) -> Iterator[Change]:
    names = (f"turns{number or ''}" for number in count())
    turns = next(name for name in names if name not in sites.text.lower())
    turn = f"{turns} := {turns} + 1;"
    for loop, site in sites.of(code.Statement):
        match loop:
            case code.While(_, condition, body):
                test = replacing(condition.span, f"({turns} < 2) and ({condition.span.text})")
                edits = [test, replacing(body.span, f"begin {turn} {body.span.text} end")]
            case code.Repeat(span, _, condition):
                test = replacing(condition.span, f"({turns} = 2) or ({condition.span.text})")
                edits = [inserting(span.start + len("repeat"), f" {turn}"), test]
            case code.For(statement=body) | code.All(statement=body) if _may_take_three_turns(loop):
                edits = [replacing(body.span, f"if {turns} < 2 then begin {turn} {body.span.text} end")]
            case _:
                continue
        declaration = inserting(site.unit.declarations_at, f" var {turns}: integer; ")
        opening = inserting(loop.span.start, f"begin {turns} := 0; ")
        yield declaration, opening, *edits, inserting(loop.span.end, " end")


def move_end(sites: Sites) -> Iterator[Change]:
    """Up, so that a block loses its last statement, or down, so that it gains the one that follows."""
    lists = (node for node, _ in sites.of(code.Statement) if isinstance(node, code.Compound | code.Repeat))
    for statement, following in (p for n in lists for p in zip_longest(n.statements, n.statements[1:])):
        if not isinstance(statement, code.If | code.ForOne | code.While | code.For | code.All):
            continue
        *_, tail = statement.parts()
        is_block = isinstance(tail, code.Compound) and bool(tail.span.text)
        no_end = Edit(tail.span.end - len("end"), tail.span.end, "")
        if isinstance(tail, code.Compound) and tail.statements:
            yield inserting(tail.statements[-1].span.start, "end; "), no_end
        if following:
            opening = no_end if is_block else inserting(tail.span.start, "begin ")
            yield opening, inserting(following.span.end, " end")


# Operators.


def _operands(node: code.Binary) -> tuple[str, str]:
    """The text of each operand, in parentheses if it is an operation itself."""
    text, operator = node.span.source.text, node.operator_span
    written = text[node.span.start : operator.start].strip(), text[operator.end : node.span.end].strip()
    left, right = (
        f"({each})" if isinstance(operand, _OPERATIONS) and each != f"({operand.span.text})" else each
        for each, operand in zip(written, (node.left, node.right), strict=True)
    )
    return left, right


def _rewritten(site: CodeSite, text: str) -> Change:
    """Replace an expression, adding parentheses if it is the operand of another."""
    source, start, end = site.node.span
    is_enclosed = source.text[start - 1] + source.text[end : end + 1] == "()"
    is_operand = isinstance(site.parent, _OPERATIONS) and not is_enclosed
    return (Edit(start, end, f"({text})" if is_operand else text),)


def _with_operator(node: code.Binary, site: CodeSite, operator: str) -> Change:
    if any(node.operator in level and operator in level for level in _LEVELS):
        return (replacing(node.operator_span, f" {operator} " if _is_cramped(node, operator) else operator),)
    return _rewritten(site, f" {operator} ".join(_operands(node)))


def _is_cramped(node: code.Binary, operator: str) -> bool:
    source, start, end = node.operator_span
    return operator.isalpha() and not (source.text[start - 1] + source.text[end]).isspace()


def _replacing_operators(
    sites: Sites, family: tuple[str, ...], others: Callable[[code.Binary], tuple[str, ...]]
) -> Iterator[Change]:
    for node, site in sites.of(code.Binary):
        if node.operator in family:
            yield from (_with_operator(node, site, each) for each in others(node) if each != node.operator)


def replace_relation(sites: Sites) -> Iterator[Change]:
    def others(node: code.Binary) -> tuple[str, ...]:
        if isinstance(node.left.type, Ordinal | Real | Array):
            return _COMPARISONS
        return ("=", "<>", "<=", ">=") if isinstance(node.left.type, SetType) else ("=", "<>")

    return _replacing_operators(sites, _COMPARISONS, others)


def replace_arithmetic(sites: Sites) -> Iterator[Change]:
    def others(node: code.Binary) -> tuple[str, ...]:
        quotients = ("/",) if isinstance(node.type, Real) else ("div", "mod")
        return ("+", "-", "*", *(() if isinstance(node.type, SetType) else quotients))

    return _replacing_operators(sites, ("+", "-", "*", "/", "div", "mod"), others)


def replace_logical(sites: Sites) -> Iterator[Change]:
    return _replacing_operators(sites, ("and", "or"), lambda _: ("and", "or"))


def logical_to_exclusive(sites: Sites) -> Iterator[Change]:
    return _replacing_operators(sites, ("and", "or"), lambda _: ("<>",))


def negate(sites: Sites) -> Iterator[Change]:
    """An `and` or an `or`, one of its operands, or the condition of a statement."""
    for node, site in sites.of(code.Expression):
        is_logical = any(getattr(each, "operator", "") in ("and", "or") for each in (node, site.parent))
        if node.type is BOOLEAN and (is_logical or node is getattr(site.parent, "condition", None)):
            text = node.span.text
            yield (replacing(node.span, f"not ({text})" if isinstance(node, _OPERATIONS) else f"not {text}"),)


# Variables and constants.


def _references(sites: Sites, kind: type | tuple[type, ...]) -> Iterator[tuple[code.Expression, CodeSite]]:
    return ((node, site) for node, site in sites.of(REFERENCES) if isinstance(node.type, kind))


def _scalars_read(sites: Sites) -> Iterator[tuple[code.Expression, CodeSite]]:
    return ((node, site) for node, site in _references(sites, (Ordinal, Real)) if not site.is_target)


def _is_number(kind: Type) -> bool:
    return host(kind) is INTEGER or isinstance(kind, Real)


def _constant(site: CodeSite, text: str) -> Change:
    return _rewritten(site, text) if text[0] in "+-" else (replacing(site.node.span, text),)


def twiddle(sites: Sites) -> Iterator[Change]:
    spans = (node.span for node, _ in _scalars_read(sites) if isinstance(node.type, Ordinal))
    return ((replacing(span, f"{name}({span.text})"),) for span in spans for name in ("pred", "succ"))


def trap_on_sign(sites: Sites) -> Iterator[Change]:
    """It divides by zero where the value is negative, zero or positive, if its type allows that."""
    for node, _ in _scalars_read(sites):
        if _is_number(kind := node.type):
            low, high = (kind.low, kind.high) if isinstance(kind, Ordinal) else (-1, 1)
            traps, value = {">=": low < 0, "<>": low <= 0 <= high, "<=": high > 0}, node.span.text
            for passes in filter(traps.get, traps):
                yield (replacing(node.span, f"({value} + 0 div ord({value} {passes} 0))"),)


def other_variable(sites: Sites, kind: type | tuple[type, ...]) -> Iterator[Change]:
    for node, site in _references(sites, kind):
        yield from ((replacing(node.span, name),) for name in site.alternatives(node.type))


def constant_for_constant(sites: Sites) -> Iterator[Change]:
    for node, site in sites.of(code.Constant):
        others = sites.constants(site.unit.body, node.type).items()
        yield from (_constant(site, text) for value, text in others if value != node.value)


def constant_for_scalar(sites: Sites) -> Iterator[Change]:
    for node, site in _scalars_read(sites):
        yield from (_constant(site, text) for text in sites.constants(site.unit.body, node.type).values())


def required_constant(sites: Sites) -> Iterator[Change]:
    numbers = (site for node, site in _scalars_read(sites) if _is_number(node.type))
    return (_constant(site, text) for site in numbers for text in ("0", "1", "-1"))
