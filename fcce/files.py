"""Reading what users wrote, and replacing their files whole or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from estelle.support.diagnostics import InputError, Source

PathLike = str | os.PathLike[str]
DEFAULT_ENCODING = "utf-8-sig"


def read_source(path: PathLike, encoding: str = DEFAULT_ENCODING, most: int | None = None) -> Source:
    """The text with bare newlines. One of more than `most` characters is refused without being read."""
    try:
        with Path(path).open(encoding=encoding) as file:
            text = file.read(-1 if most is None else most + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except LookupError:
        raise InputError(f"--encoding: there is no encoding {encoding}") from None
    except UnicodeError as error:
        place = str(path)
        if isinstance(error, UnicodeDecodeError):
            line = error.object.count(b"\n", 0, error.start) + 1
            place += f":{line}"
        advice = "save it as UTF-8, or name its encoding, as in --encoding latin-1 or --encoding utf-16"
        raise InputError(f"{place}: this is not {encoding.removesuffix('-sig')} text; {advice}") from None
    if most is not None and len(text) > most:
        raise InputError(f"{path} has more than {most:,} characters, which is the most that is read")
    return Source(os.fspath(path), text)


@contextmanager
def replacing(path: PathLike, *, binary: bool = False) -> Iterator[IO[Any]]:
    """A file that takes the place of `path` once it is complete and on disk."""
    mode: dict[str, Any] = {"mode": "wb"} if binary else {"mode": "w", "encoding": "utf-8", "newline": ""}
    try:
        if Path(path).exists() and not Path(path).is_file():  # A pipe or a device cannot be replaced.
            with Path(path).open(**mode) as file:
                yield file
            return
        target = Path(path).resolve()
        draft = target.with_name(f".fcce-{os.urandom(6).hex()}.part")
        try:
            with draft.open(**mode) as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            with suppress(FileNotFoundError):
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
