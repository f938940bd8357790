"""Finds the inputs that a trace gives no values for, where replay can only try samples."""

from collections.abc import Sequence
from functools import cache

from estelle.analysis.comparisons import all_values
from estelle.analysis.reach import reachable
from estelle.model.code import Output
from estelle.model.machines import Interaction, Transition
from estelle.runtime.start import running_bodies
from estelle.support.diagnostics import squeezed
from estelle.support.stops import Cause, Stop
from fcce.formats.suite import MessageRecord, StepRecord
from fcce.formats.traces import LogRecord, TraceFile
from fcce_generators.observable.following import Front
from fcce_generators.observable.replay import Replay

GUESSED = Stop(
    Cause.OTHER, "an input without values (give them, as in ?u.request(7)) was only tried with samples"
)
UNSHOWN = Stop(
    Cause.OTHER, "a wide choice whose value the trace does not show was only tried with some values"
)


def declared_name(name: str) -> str:
    """A transition's name without its instance, in lower case."""
    return squeezed(name).rpartition(".")[2]


class Guesses:
    def __init__(self, replay: Replay) -> None:
        self._space = replay.space
        self._program = replay.space.program
        channels = {gate.type.channel for gate in replay.interface.gates}
        self._sampled = [
            each for channel in channels for each in channel.interactions if self._is_sampled(each)
        ]
        self._takes_sample = cache(self._may_take_sample)

    def _is_sampled(self, interaction: Interaction) -> bool:
        is_narrowed = bool(self._program.settings.domains)
        return any(is_narrowed or all_values(scalar) is None for _, scalar in interaction.parameters.cells())

    def is_guess(self, record: StepRecord | LogRecord) -> bool:
        if isinstance(record, LogRecord):
            return record.direction != "output" and self._is_open(record)
        if "inputs" in record.model_fields_set:
            return any(map(self._is_open, record.inputs))
        return any(self._takes_sample(declared_name(name)) for name in record.fired)

    def _is_open(self, record: MessageRecord) -> bool:
        names = (interaction.name.lower() for interaction in self._sampled)
        return "parameters" not in record.model_fields_set and record.interaction.lower() in names

    def _may_take_sample(self, name: str) -> bool:
        running = running_bodies(self._program)
        return any(
            bool(self._sampled) if t.body not in running else t.when and t.when.interaction in self._sampled
            for t in self._named(name)
        )

    def _named(self, name: str) -> list[Transition]:
        return [each for each in self._program.specification.transitions if each.name.lower() == name]

    def may_have_missed_a_choice(self, file: TraceFile, entries: Sequence[int]) -> bool:
        """Whether a kept choice that is solved for may have had a value which these entries do not give."""
        kept = [each for each in self._program.inputs.kept if isinstance(each, Transition)]
        if not kept:
            return False
        if file.interactions:
            records = (file.interactions[entry] for entry in set(entries))
            vague = {
                each.interaction.lower() for each in records if "parameters" not in each.model_fields_set
            }
            outputs = (node for node in reachable(kept) if isinstance(node, Output) and node.arguments)
            return bool(
                self._program.splitter.hiding or vague & {each.interaction.name.lower() for each in outputs}
            )
        names = {each.name.lower() for each in kept}
        steps = (file.steps[entry] for entry in set(entries))
        return any(
            not step.choices and not names.isdisjoint(map(declared_name, step.fired)) for step in steps
        )

    def is_in_state(self, record: StepRecord | LogRecord, front: Front) -> bool:
        """False if the control states forbid the step, whatever the values."""
        configurations = list(map(self._space.configuration, front.places))
        for name in record.fired if isinstance(record, StepRecord) else ():
            allowed = [
                transition.sources is None or configuration.read(instance.state) in transition.sources
                for transition in self._named(declared_name(name))
                for configuration in configurations
                for instance in configuration.instances()
                if instance.body is transition.body
            ]
            if allowed and not any(allowed):
                return False
        return True
