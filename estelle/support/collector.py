"""Building many objects that all stay alive, which the garbage collector would look through ever again."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def uncollected(*, as_old: bool = False) -> Iterator[None]:
    """With `as_old`, all objects then count as old, and so are not looked through even once soon after."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if as_old and not gc.get_freeze_count():
            gc.freeze()
            gc.unfreeze()
        if was_enabled:
            gc.enable()
