"""From the engine's objects to the records that files are made of."""

from estelle.runtime.instances import Message
from estelle.runtime.steps import Step
from estelle.runtime.values import to_data
from fcce.formats.suite import RECORDED, ChoiceRecord, MessageRecord, SettingsRecord, StepRecord, Stored
from fcce.specification import Specification
from fcce_generators.observable.interface import Interface
from fcce_generators.options import ReplayOptions


def message_record(message: Message, interface: Interface) -> MessageRecord:
    point, parameters = interface.name(message.port), to_data(message.cells, message.interaction.parameters)
    return MessageRecord(point=point, interaction=message.interaction.name, parameters=parameters)


def step_record(step: Step, interface: Interface) -> StepRecord:
    return StepRecord(
        fired=[firing.name for firing in step],
        choices=[
            ChoiceRecord(transition=firing.name, name=choice.name, value=to_data(choice.cells, choice.type))
            for firing in step
            for choice in firing.choices
        ],
        inputs=[message_record(message, interface) for message in interface.inputs(step)],
        outputs=[message_record(message, interface) for message in interface.outputs(step)],
    )


def settings_record(specification: Specification, options: ReplayOptions) -> Stored:
    values = vars(specification) | vars(specification.settings) | vars(options)
    record: Stored = SettingsRecord(
        **{name: values[name] for name in RECORDED if name in values},
        purposes=tuple(each.span.text for each in specification.stated("cover")),
    )
    return record
