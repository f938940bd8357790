"""What a step puts on a message sequence chart."""

from collections.abc import Collection, Iterable, Iterator
from typing import Literal, NamedTuple

from estelle.runtime.instances import Instance, Message
from estelle.runtime.steps import Refusal, Step
from estelle.runtime.values import spell_firing, spell_interaction

Lifeline = Instance | None
"""None is the environment."""


class Mark(NamedTuple):
    kind: Literal["fire", "send", "lose", "init", "release"]
    """A transition fires on one lifeline. A message goes to another, or is lost if it leads nowhere."""
    source: Lifeline
    target: Lifeline
    text: str
    line: int = 0
    """Of the transition that fires."""


def marks(step: Step) -> Iterator[Mark]:
    """A message is drawn when it is queued. The transition that takes it names it again."""
    if isinstance(step, Refusal):
        instance = step.message.port.instance
        yield Mark("send", None, instance, _spell(step.message))
        yield Mark("fire", instance, instance, "(refused)")
    for firing in step:
        instance, supplied = firing.instance, firing.input
        if supplied and firing.environment:
            yield Mark("send", None, supplied.port.instance, f"{firing.name}: {_spell(supplied)}")
            continue
        if supplied:
            yield Mark("send", None, instance, _spell(supplied))
        name = spell_firing(firing, with_input=False).removeprefix(instance.qualify(""))
        taken = f" ?{firing.taken.interaction.name}" if firing.taken and not supplied else ""
        yield Mark("fire", instance, instance, name + taken, firing.transition.span.line)
        for message, receiver, gate in firing.outputs:
            if gate:
                yield Mark("send", instance, None, _spell(message._replace(port=gate)))
            elif receiver:
                yield Mark("send", instance, receiver.instance, _spell(message))
            else:
                yield Mark("lose", instance, instance, _spell(message))


def marks_with_lives(step: Step, before: Collection[Instance], after: Collection[Instance]) -> list[Mark]:
    """With the instances that the step creates and releases, given those that are alive around it."""
    born, shown = [child for firing in step for child, _ in firing.born], list(marks(step))
    replaced = [Mark("release", each.parent, each, "release") for each in born if each in before]
    begun = [Mark("init", each.parent, each, "init") for each in born]
    gone = (each for each in dict.fromkeys([*before, *born]) if each not in after)
    first = next((place + 1 for place, mark in enumerate(shown) if mark.kind == "fire"), 0)
    ended = [Mark("release", each.parent, each, "release") for each in reversed([*gone])]
    return [*shown[:first], *replaced, *begun, *shown[first:], *ended]


def _spell(message: Message) -> str:
    return f"{message.port.name}.{spell_interaction(message)}"


def lifelines(shown: Iterable[Mark]) -> list[Lifeline]:
    """The environment first. Then, as far as can be, each instance stands beside those that it talks to."""
    peers: dict[Lifeline, set[Lifeline]] = {}
    for mark in shown:
        peers.setdefault(mark.source, set()).add(mark.target)
        peers.setdefault(mark.target, set()).add(mark.source)

    def precedence(line: Lifeline) -> tuple[int, list[tuple[int, int, int]]]:
        return (len(peers[line] - {line}), [each.rank for each in line.lineage()[::-1]]) if line else (0, [])

    order: dict[Lifeline, None] = {}
    waiting = sorted(peers, key=precedence, reverse=True)
    while waiting:
        if (line := waiting.pop()) not in order:
            order[line] = None
            waiting += sorted(peers[line], key=precedence, reverse=True)
    return list(order)


def lifeline_name(line: Lifeline) -> str:
    return line.name if line else "(environment)"
