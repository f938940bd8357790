"""Steps and sequences as the codes that the kernel compares. A label has the same code in any process."""

from collections.abc import Callable
from functools import cache
from hashlib import blake2b
from itertools import chain
from typing import NamedTuple

import numpy as np

from estelle.graph.digraph import Int32s, Int64s
from estelle.model.machines import Interaction
from estelle.model.types import Type
from estelle.runtime.instances import SOME_INPUT, Instance, Place, Port, Value
from estelle.runtime.links import Outside
from estelle.runtime.steps import Firing, Refusal, Step, failure_of, given
from estelle.space.schedule import TimerSchedule
from estelle.space.space import Space, StepId
from estelle.space.walks import Walk
from fcce_generators.observable.actions import delay_of
from fcce_generators.observable.inclusion import kernel as k
from fcce_generators.observable.inclusion.linking import NO_STEPS, Steps, kind_of
from fcce_generators.observable.interface import Tester
from fcce_generators.observable.labels import SILENCE, Label
from fcce_generators.observable.replay import Replay


class Codeword(NamedTuple):
    """All that a sequence gives and expects, in order, with the names of its hidden steps."""

    codes: Int64s
    labels: dict[int, Label]
    """What the inputs, outputs and silences among them stand for."""
    is_specified: bool = True
    """It is the specification's, and an implementation is to show it. Otherwise it is the other way round."""

    @property
    def shown(self) -> tuple[Label, ...]:
        return tuple(filter(None, map(self.labels.get, self.codes.tolist())))


def _code(kind: int, *content: object) -> int:
    digest = blake2b(repr(content).encode(errors="replace"), digest_size=8).digest()
    return int.from_bytes(digest, signed=True) & ~k.KIND | kind


START = _code(k.HIDDEN)
_SAME_TIMERS = _code(k.HIDDEN, "timers")


class _Part(NamedTuple):
    """A firing's share of the codes of a step."""

    firing: Firing
    """Kept alive, since it is known by its identity."""
    name: int
    inputs: list[int]
    outputs: list[int]
    waits: bool


class Encoder:
    def __init__(self, space: Space, tester: Tester, primer: Encoder | None = None) -> None:
        """A `primer` has met a space with the same first steps, and labels them alike."""
        self.space, self.tester = space, tester
        self.replay = Replay(space, tester)
        self.labels: dict[int, Label] = dict(primer.labels) if primer else {k.SILENCE: SILENCE}
        self._table: Steps = primer._table if primer else NO_STEPS
        self.codes = cache(self._codes)
        self._is_open = {gate.name: gate.is_open for gate in tester.gates}
        self._parts: dict[int, _Part] = {}
        self._content_hash = cache(_content_hash)

    def code(self, label: Label) -> int:
        kind = (k.INPUT if self._is_open.get(label.point) else k.QUEUED) if label.is_input else k.OUTPUT
        self.labels[code := _code(kind, *label[1:])] = label
        return code

    def table(self) -> Steps:
        """Of all the space's steps so far."""
        starts, labels, kinds = self._table
        if len(kinds) < len(steps := self.space.steps):
            codes = list(map(self.codes, range(len(kinds), len(steps))))
            self._table = Steps(
                np.append(starts, starts[-1] + np.cumsum(list(map(len, codes)))),
                np.append(labels, list(chain.from_iterable(codes))),
                np.append(kinds, np.array(list(map(kind_of, steps[len(kinds) :])), np.int8)),
            )
        return self._table

    def _codes(self, number: StepId) -> list[int]:
        """One or more. Where whole steps or timers are seen, the last is still to be combined with `tags`."""
        step, tester = self.space.steps[number], self.tester
        if isinstance(step, Refusal):
            return list(map(self.code, self.replay.interface.labels(step)))
        if not step:
            return [k.TICK]
        parts = [self._parts.get(id(firing)) or self._part(firing) for firing in step]
        codes = [code for part in parts for code in part.inputs]
        waits = [k.WAIT] if not codes and any(part.waits for part in parts) else []
        if failure_of(step):
            return [*waits, *codes, k.FAILURE]
        codes += [code for part in parts for code in part.outputs]
        if tester.sees_steps or not codes:
            names = hash(tuple([part.name for part in parts]))
            codes.append(names & ~k.KIND | (k.OUTPUT if tester.sees_steps else k.HIDDEN))
        return waits + codes + [_SAME_TIMERS] * tester.sees_timers

    def _part(self, firing: Firing) -> _Part:
        """Worked out once for each firing, since a synchronous system has many more steps than firings."""
        name: list[object] = [firing.name.lower(), [_plain(choice.cells) for choice in firing.choices]]
        labels = self.replay.interface.labels((firing,))
        inputs = [self.code(label) for label in labels if label.is_input]
        outputs = [self.code(label) for label in labels if not (label.is_input or self.tester.sees_steps)]
        if self.tester.sees_steps:
            name += [_plain(sent.message) for sent in firing.outputs]
        waits = self.tester.can_run and delay_of((firing,)) is not None
        return self._parts.setdefault(
            id(firing), _Part(firing, _code(k.HIDDEN, name), inputs, outputs, waits)
        )

    def start_codes(self, starts: Int32s) -> Int64s:
        if self.tester.sees_timers:  # As an output, since a hidden step would match any other.
            return self._running_timers(starts)
        return self._fingerprints(starts) if self.tester.sees_steps else np.full(len(starts), START, np.int64)

    def tags(self, sources: Int32s, steps: Int32s, targets: Int32s) -> Int64s:
        """For each edge, what more is seen of it: its target, or else what it does to the timers."""
        if self.tester.sees_steps:
            return self._fingerprints(targets)
        before, after = np.split(self._running_timers(np.append(sources, targets)), 2)
        spent = self._per_step(steps, _spent_timers)
        return np.where((before == after) & (spent == 0), 0, (after + 3 * spent) | k.HIDDEN ^ k.OUTPUT)

    def _running_timers(self, nodes: Int32s) -> Int64s:
        distinct, which = np.unique(nodes, return_inverse=True)
        offsets, _, steps = self.space.glance(distinct, SOME_INPUT, TimerSchedule)
        sums = np.append(0, np.cumsum(self._per_step(steps, _timers_of)))
        running: Int64s = np.diff(sums[offsets])[which]
        return running

    def _per_step(self, steps: Int32s, code: Callable[[Step], int]) -> Int64s:
        distinct, which = np.unique(steps, return_inverse=True)
        return np.array([code(self.space.steps[number]) for number in distinct.tolist()], np.int64)[which]

    def _fingerprints(self, configurations: Int32s) -> Int64s:
        """Output codes that depend only on what each place, known by its name, holds."""
        layout, rows = self.space.layout, self.space.nodes.rows[configurations]
        sums = np.zeros(len(rows), np.int64)
        for place in layout.baseline.keys() | layout.changing().keys():
            slot = layout.slots.get(place)
            if slot and slot.width:
                codes, which = np.unique(slot.extract(rows), return_inverse=True)
                hashes = [self._content_hash(place, slot.decode(code)) for code in codes.tolist()]
                sums += np.array(hashes, np.int64)[which]
            else:
                sums += self._content_hash(place, layout.unchanged(place))
        return sums

    def inputs_of(self, walk: Walk) -> list[Label]:
        lanes = (lane for number in dict.fromkeys(walk.steps.tolist()) for lane in self.replay.shown(number))
        return [lane[0] for lane in lanes if lane[0].is_input]

    def word(self, walk: Walk) -> Codeword:
        """With the silences that a tester observes, and one way in which its last input can be answered."""
        if walk.start < 0:
            return Codeword(np.array([START, k.FAILURE], np.int64), {})
        replay, tester, source = self.replay, self.tester, walk.start
        codes, ends, targets = self.start_codes(np.array([source], np.int32)).tolist(), [], []
        arcs = list(walk.arcs())
        is_blocked = tester.blocks and any(isinstance(arc.step, Refusal) for arc in arcs[-1:])
        if tester.can_run and walk.end >= 0 and not is_blocked:
            arcs += replay.way_to_rest(walk.end)
        is_silent, is_waiting = replay.is_stable if tester.sees_steps else replay.is_quiescent, False
        for number, step, target in arcs:
            if tester.gates and given(step) and (is_waiting or is_silent(source)):
                codes.append(k.SILENCE)
            codes += (own := self.codes(number))
            is_waiting = (is_waiting or own[0] == k.WAIT) and own[-1] & k.KIND == k.HIDDEN
            if tester.sees_steps and target >= 0 and step:
                ends.append(len(codes) - 1)
                targets.append(target)
            source = target
        if is_blocked or (source >= 0 and is_silent(source)):
            codes.append(k.SILENCE)
        word = np.array(codes, np.int64)
        if ends:
            word[ends] ^= self._fingerprints(np.array(targets, np.int32))
        return Codeword(word, self.labels)


def _timers_of(step: Step) -> int:
    timers = [(repr(firing.timer).lower(), firing.delay) for firing in step if firing.timer]
    return _code(k.OUTPUT, timers) if timers else 0


def _spent_timers(step: Step) -> int:
    """The timers that start anew if they run on: those that fire, and those of new instances."""
    born = [child.name.lower() for firing in step for child, _ in firing.born]
    return _timers_of(step) ^ (_code(k.OUTPUT, born) if born else 0)


def _content_hash(place: Place, value: Value) -> int:
    return 0 if value == place.blank else _code(k.OUTPUT, repr(place).lower(), _plain(value))


def _plain(value: Value) -> object:
    """With names in place of the objects of one program."""
    match value:
        case Outside():
            return value.is_open
        case Instance():
            return value.name.lower(), value.body.name.lower()
        case Port():
            return repr(value).lower()
        case Interaction() | Type():
            return value.name.lower()
        case tuple() | list():
            return [_plain(part) for part in value]
        case frozenset():
            return sorted(map(int, value))
    return int(value) if isinstance(value, int) else value
