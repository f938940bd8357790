"""A sequence as a test: what a tester does about it, and what it then expects to see.

The tester waits for silence before it gives an input, unless the sequence gives that input while the
specification is still at work. When the actions are done it listens until silence once more, so a test also
includes the outputs that its last input causes.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from estelle.runtime.steps import Refusal, Step
from estelle.space.space import NodeId
from estelle.space.walks import Arc
from fcce_generators.observable.labels import SILENCE, Label, Sign
from fcce_generators.observable.replay import Replay


class Send(NamedTuple):
    input: Label
    is_racing: bool = False
    """It is meant to arrive while the implementation is still at work, or together with another."""
    is_refused: bool = False
    """It is meant to find no transition."""


class Wait(NamedTuple):
    delay: int | None
    """What timers need first, if any do, in the specification's timescale."""
    output: Label | None = None


Action = Send | Wait


def delay_of(step: Step) -> int | None:
    """How long a tester waits for a step that has a timer: the upper bound, or without one the lower."""
    windows = [firing.delay for firing in step if firing.delay and not firing.input]
    return max((max(least, most or 0) for least, most in windows), default=None)


def actions_of(replay: Replay, moves: Iterable[tuple[NodeId, Arc]], blocks: bool) -> list[Action]:
    actions: list[Action] = []
    delay: int | None = None
    for source, arc in moves:
        labels = [label for lane in replay.shown(arc.number) for label in lane]
        is_refused = isinstance(arc.step, Refusal)
        for place, label in enumerate(replay.inputs(arc.number)):
            if delay is not None:  # The wait ends in silence, so this input cannot race.
                actions.append(Wait(delay))
            is_racing = place > 0 or (delay is None and not replay.is_quiescent(source))
            actions.append(Send(label, is_racing, is_refused))
            delay = None
        if arc.target < 0 or (is_refused and blocks):
            break
        if (own := delay_of(arc.step)) is not None:
            delay = own + (delay or 0)
        for label in (label for label in labels if not label.is_input):
            actions.append(Wait(delay, label))
            delay = None
    return actions if delay is None else [*actions, Wait(delay)]


def planned_labels(actions: Iterable[Action]) -> Iterator[Label]:
    """What is sent, waited for and seen if all goes to plan, up to the last action."""
    for action in actions:
        if isinstance(action, Send):
            yield from (action.input,) if action.is_racing else (SILENCE, action.input)
            continue
        if action.delay is not None:
            yield Label(Sign.WAIT, values=(action.delay,))
        if action.output:
            yield action.output
