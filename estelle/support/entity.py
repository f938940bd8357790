"""The base of syntax-tree nodes and of the checked model's objects."""

from annotationlib import Format, get_annotations
from dataclasses import dataclass, field
from reprlib import recursive_repr
from typing import dataclass_transform


@dataclass_transform(eq_default=False, field_specifiers=(field,))
class Entity:
    """Each subclass is a dataclass whose instances are compared and hashed by identity."""

    def __init_subclass__(cls) -> None:
        # Without fields of its own, it inherits all that it needs.
        if get_annotations(cls, format=Format.FORWARDREF):
            # Generating a docstring and a __repr__ for each class would slow every start.
            cls.__doc__ = cls.__doc__ or cls.__name__
            dataclass(eq=False, repr=False)(cls)

    @recursive_repr()
    def __repr__(self) -> str:
        shown = (each.name for each in getattr(self, "__dataclass_fields__", {}).values() if each.repr)
        return f"{type(self).__name__}({', '.join(f'{name}={getattr(self, name)!r}' for name in shown)})"
