"""Copies that can grow apart from their original."""


def with_own_containers[Thing](thing: Thing) -> Thing:
    """Its lists, dictionaries, sets and arrays are copied, but not what they hold."""
    twin = object.__new__(type(thing))
    twin.__dict__ = {
        name: each.copy() if type(each).__hash__ is None and hasattr(each, "copy") else each
        for name, each in vars(thing).items()
    }
    return twin
