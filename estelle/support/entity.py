"""The base of syntax-tree nodes and of the checked model's objects."""

from dataclasses import dataclass, field
from inspect import get_annotations
from typing import dataclass_transform


@dataclass_transform(eq_default=False, field_specifiers=(field,))
class Entity:
    """Each subclass is a dataclass whose instances are compared and hashed by identity."""

    def __init_subclass__(cls) -> None:
        if get_annotations(cls):  # Without fields of its own, it inherits all that it needs.
            dataclass(eq=False)(cls)
