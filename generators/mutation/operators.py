"""The table of mutation operators."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from estelle.model.types import Ordinal, Pointer, Real, Record
from estelle.support.diagnostics import OptionError, did_you_mean
from fcce_generators.mutation import estelle_operators as estelle
from fcce_generators.mutation import pascal_operators as pascal
from fcce_generators.mutation.sites import Change, Sites


class Operator(NamedTuple):
    name: str
    family: str
    summary: str
    changes: Callable[[Sites], Iterator[Change]]
    """Some may change nothing, or give a text that is not well typed. Those make no mutant."""


_FAMILIES: dict[str, list[tuple[str, str, Callable[[Sites], Iterator[Change]]]]] = {
    "machine": [
        ("delete-transition", "delete a transition", estelle.delete_transition),
        ("change-from", "replace or remove a source state", estelle.change_from),
        ("change-to", "another target state", estelle.change_to),
        ("change-initial", "another initial state", estelle.change_initial),
        ("change-priority", "another priority, or the highest for none", estelle.change_priority),
        ("drop-guard", "make a guard true", estelle.drop_guard),
        ("negate-guard", "negate a guard", estelle.negate_guard),
        ("drop-delay", "make a delay zero", estelle.drop_delay),
        ("add-delay", "delay a spontaneous transition", estelle.add_delay),
    ],
    "interface": [
        ("drop-output", "delete an output", estelle.drop_output),
        ("repeat-output", "output twice", estelle.repeat_output),
        ("reorder-outputs", "swap an output with the next", estelle.reorder_outputs),
        ("change-point", "output through another point", estelle.change_point),
        ("change-interaction", "output another interaction", estelle.change_interaction),
        ("change-arguments", "output another value, or swap two", estelle.change_arguments),
        ("change-when", "another point or interaction in a when", estelle.change_when),
        ("change-queue", "swap individual and common queues", estelle.change_queue),
    ],
    "structure": [
        ("drop-link", "delete a connect or an attach", estelle.drop_link),
        ("redirect-link", "connect or attach another point", estelle.redirect_link),
        ("change-body", "another body in an init", estelle.change_body),
        ("swap-ending", "swap release and terminate", estelle.swap_ending),
        ("swap-class", "swap process and activity", estelle.swap_class),
    ],
    "statement": [
        ("SSDL", "delete a statement", pascal.delete_statement),
        ("SWDD", "turn while into repeat", pascal.while_to_repeat),
        ("SMTC", "stop a loop after two turns", pascal.stop_after_two_turns),
        ("SMVB", "move an end up or down", pascal.move_end),
    ],
    "operator": [
        ("ORRN", "another relational operator", pascal.replace_relation),
        ("OAAN", "another arithmetic operator", pascal.replace_arithmetic),
        ("OLLN", "swap and and or", pascal.replace_logical),
        ("OLNG", "negate a condition, or an operand of and or or", pascal.negate),
        ("OLBN", "turn and or or into exclusive or", pascal.logical_to_exclusive),
    ],
    "variable": [
        ("VTWD", "pred or succ of a variable", pascal.twiddle),
        ("VDTR", "fail where a number is negative, zero or positive", pascal.trap_on_sign),
        ("Vsrr", "another scalar variable", partial(pascal.other_variable, kind=(Ordinal, Real))),
        ("Vtrr", "another record", partial(pascal.other_variable, kind=Record)),
        ("Vprr", "another pointer", partial(pascal.other_variable, kind=Pointer)),
    ],
    "constant": [
        ("Cccr", "another constant for a constant", pascal.constant_for_constant),
        ("Ccsr", "a constant for a scalar variable", pascal.constant_for_scalar),
        ("CRCR", "0, 1 or -1 for a number variable", pascal.required_constant),
    ],
}
OPERATORS = {
    name: Operator(name, family, summary, changes)
    for family, members in _FAMILIES.items()
    for name, summary, changes in members
}
FAMILIES = list(_FAMILIES)


def operators_named(name: str, *also_known: str) -> list[str]:
    """The operator or the family of operators with this name, ignoring case. Raises InputError."""
    key = name.strip().lower()
    if found := [each.name for each in OPERATORS.values() if key in (each.name.lower(), each.family)]:
        return found
    hint = did_you_mean(key, [*OPERATORS, *FAMILIES, *also_known])
    raise OptionError("strategy", f"there is no strategy or mutation operator {name}", hint)
