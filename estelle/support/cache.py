"""Results that are slow to make and never change, kept in the user's cache folder."""

import os
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path


def cached(name: str, build: Callable[[], bytes]) -> bytes:
    """The name must change whenever the result would. Without a usable folder, each run builds it."""
    try:
        path = _folder() / name
    except RuntimeError:  # The user has no home.
        return build()
    with suppress(OSError):
        checksum, _, content = path.read_bytes().partition(b"\n")
        if checksum == b"%d" % zlib.crc32(content):
            return content
    content = build()
    # Runs that start together each write a draft of their own.
    draft = path.with_name(f"{name}.{os.urandom(4).hex()}")
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        try:
            draft.write_bytes(b"%d\n%b" % (zlib.crc32(content), content))
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    return content


def _folder() -> Path:
    chosen = Path(os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA") or "")
    return (chosen if chosen.is_absolute() else Path.home() / ".cache") / "fcce"
