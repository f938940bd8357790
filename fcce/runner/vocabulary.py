"""Between the specification's messages and the plain data that adapters exchange."""

from collections.abc import Mapping

from estelle.runtime.instances import Message
from fcce.formats.labels import original_labels
from fcce.records import message_record
from fcce.runner.adapters import Broken, Data
from fcce.specification import Specification
from generators.observable.interface import Points

_KEYS = {"point", "interaction", "parameters"}


class Vocabulary:
    """The interactions of an imported machine go by their original labels."""

    def __init__(self, specification: Specification, points: Points) -> None:
        self._points = points
        self._labels = original_labels(specification.model.source.text)
        self._names: dict[str, list[str]] = {}
        for name, label in self._labels.items():
            self._names.setdefault(label, []).append(name)

    def data(self, message: Message) -> Data:
        data = dict(message_record(message, self._points))
        return data | {"interaction": self._labels.get(data["interaction"].lower(), data["interaction"])}

    def message(self, data: object, *, is_input: bool = False) -> Message:
        """Raises Broken if it is no message at all, and ValueError if it is none of the specification's."""
        if not (
            isinstance(data, Mapping)
            and data.keys() <= _KEYS
            and isinstance(point := data.get("point"), str)
            and isinstance(label := data.get("interaction"), str)
            and isinstance(parameters := data.get("parameters", {}), Mapping)
        ):
            raise Broken(f"{data!r:.100} is no message, which has a point, an interaction and parameters")
        *others, last = self._names.get(label, [label])
        for name in others:  # An input and an output may share a label.
            try:
                return self._points.message(point, name, parameters, is_input=is_input)
            except ValueError:
                continue
        return self._points.message(point, last, parameters, is_input=is_input)
