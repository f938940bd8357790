"""Results that are slow to make and never change, kept in the user's cache folder.

Entries hold machine code, so one is used only if no other user could have written it, and only under the
name that it was made for.
"""

import hashlib
import logging
import os
import stat
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path


def cached(name: str, build: Callable[[], bytes]) -> bytes:
    """The name must change whenever the result would. Without a usable folder, each run builds it."""
    try:
        path = _folder() / name
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        is_private = _is_private(path.parent.stat())
    except RuntimeError, OSError:  # The user has no home, or cannot write there.
        return build()
    if not is_private:
        _warn_of(path.parent)
        return build()
    with suppress(OSError), path.open("rb") as file:
        seal, _, content = file.read().partition(b"\n")
        if _is_private(os.fstat(file.fileno())) and seal == _seal(name, content):
            return content
    content = build()
    # Runs that start together each write a draft of their own.
    draft = path.with_name(f"{name}.{os.urandom(4).hex()}")
    with suppress(OSError):
        try:
            draft.touch(0o600, exist_ok=False)
            draft.write_bytes(b"%b\n%b" % (_seal(name, content), content))
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    return content


def _seal(name: str, content: bytes) -> bytes:
    return hashlib.sha256(b"%b\n%b" % (name.encode(), content)).hexdigest().encode()


def _is_private(status: os.stat_result) -> bool:
    """Windows has no such modes, and keeps each user's folder private."""
    if not hasattr(os, "geteuid"):
        return True
    return status.st_uid == os.geteuid() and not status.st_mode & (stat.S_IWGRP | stat.S_IWOTH)


@cache
def _warn_of(folder: Path) -> None:
    advice = "make it yours alone (chmod 700), or set XDG_CACHE_HOME"
    logging.getLogger("estelle").warning(
        "warning: others can write to %s, so it is not used; %s", folder, advice
    )


def _folder() -> Path:
    chosen = Path(os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA") or "")
    return (chosen if chosen.is_absolute() else Path.home() / ".cache") / "fcce"
