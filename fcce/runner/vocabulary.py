"""Between a specification's labels and the plain data that adapters deal in."""

from collections.abc import Mapping
from contextlib import suppress

from fcce.formats.identifiers import original_labels
from fcce.records import message_record
from fcce.runner.adapters import Broken, Data
from fcce_generators.observable.interface import Interface
from fcce_generators.observable.labels import Label, Sign

_KEYS = {"point", "interaction", "parameters"}


class Vocabulary:
    """The interactions of an imported machine go by their original texts."""

    def __init__(self, interface: Interface) -> None:
        self._interface, model = interface, interface.space.program.specification
        self._texts = original_labels(model.source.text)
        self._names: dict[str, list[str]] = {}
        for name, text in self._texts.items():
            self._names.setdefault(text, []).append(name)

    def data(self, label: Label) -> Data:
        message = self._interface.message(label)
        assert message
        data = dict(message_record(message, self._interface))
        return data | {"interaction": self._texts.get(label.interaction, data["interaction"])}

    def label(self, data: object, sign: Sign) -> Label:
        """Raises Broken if it is no message at all, and ValueError if it is none of the specification's."""
        if not (
            isinstance(data, Mapping)
            and data.keys() <= _KEYS
            and isinstance(point := data.get("point"), str)
            and isinstance(text := data.get("interaction"), str)
            and isinstance(parameters := data.get("parameters", {}), Mapping)
        ):
            raise Broken(f"{data!r:.100} is no message, which has a point, an interaction and parameters")

        def named(name: str) -> Label:
            return self._interface.label(
                sign, self._interface.read(point, name, parameters, is_input=sign is Sign.INPUT)
            )

        *others, last = self._names.get(text, [text])
        for name in others:  # An input and an output may share a text.
            with suppress(ValueError):
                return named(name)
        return named(last)
