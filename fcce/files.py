"""Reading what users wrote, and replacing their files whole or not at all."""

import io
import os
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, Any
lazy import gzip
lazy import shutil

from estelle.support.diagnostics import InputError, Source
from fcce.wording import printable

PathLike = str | os.PathLike[str]
DEFAULT_ENCODING = "utf-8-sig"
DRAFTS: set[Path] = set()
"""The files that are half written, for whoever must end the process at once."""
_STREAMS = {"-": 1, "/dev/stdout": 1, "/dev/stderr": 2}
_PIECE = 1 << 22


def is_compressed(path: PathLike) -> bool:
    return Path(path).suffix.lower() == ".gz"


def suffix_of(path: PathLike) -> str:
    """The suffix that tells the format: `.json` for `Suite.JSON.gz`."""
    return Path(Path(path).stem if is_compressed(path) else path).suffix.lower()


def descriptor_of(path: PathLike) -> int | None:
    """The open stream that a name stands for. Opening it anew would empty the file that it appends to."""
    numbered = re.fullmatch(r"/(?:dev|proc/self)/fd/(\d{1,9})", name := os.fspath(path))
    return int(numbered[1]) if numbered else _STREAMS.get(name)


def read_source(
    path: PathLike, encoding: str = DEFAULT_ENCODING, most: int = sys.maxsize, flag: str = "--encoding"
) -> Source:
    """The text with bare newlines. One of more than `most` characters is refused without being read whole."""
    return Source(printable(os.fspath(path)), "".join(read_pieces(path, encoding, most, flag)))


def read_pieces(path: PathLike, encoding: str, most: int, flag: str) -> Iterator[str]:
    size = lines = 0
    try:
        opener: Any = gzip.open if is_compressed(path) else open
        with opener(path, "rt", encoding=encoding) as file:
            while (piece := file.read(min(most + 1, _PIECE))) and (size := size + len(piece)) <= most:
                lines += piece.count("\n")
                yield piece
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"cannot read {path}: {getattr(error, 'strerror', None) or error}") from None
    except LookupError:
        raise InputError(f"{flag}: there is no encoding {encoding}") from None
    except UnicodeError as error:
        place = str(path)
        if isinstance(error, UnicodeDecodeError):
            line = lines + error.object.count(b"\n", 0, error.start) + 1
            place += f":{line}"
        advice = "save it as UTF-8" + (
            flag and f", or name its encoding, as in {flag} latin-1 or {flag} utf-16"
        )
        raise InputError(f"{place}: this is not {encoding.removesuffix('-sig')} text; {advice}") from None
    if size > most:
        raise InputError(f"{path} has more than {most:,} characters, which is the most that is read")


@contextmanager
def replacing(path: PathLike, *, binary: bool = False) -> Iterator[IO[Any]]:
    """A file that takes the place of `path` once it is complete and on disk. `.gz` compresses it."""
    try:
        with ExitStack() as layers:
            file: Any = layers.enter_context(_destination(path))
            if is_compressed(path):
                # Without a name or a time, the same content gives the same bytes.
                file = layers.enter_context(gzip.GzipFile("", "wb", 3, file, mtime=0))
            if not binary:
                file = io.TextIOWrapper(file, "utf-8", "backslashreplace", newline="")
                layers.callback(file.detach)
            yield file
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None


@contextmanager
def _destination(path: PathLike) -> Iterator[IO[bytes]]:
    descriptor = descriptor_of(path)
    if descriptor is not None or (Path(path).exists() and not Path(path).is_file()):  # Or a pipe or a device.
        with open(path if descriptor is None else descriptor, "wb", closefd=descriptor is None) as file:
            yield file
        return
    target = Path(path).resolve()
    DRAFTS.add(draft := target.with_name(f".fcce-{os.urandom(6).hex()}.part"))
    try:
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        with suppress(FileNotFoundError):
            shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
        DRAFTS.discard(draft)
