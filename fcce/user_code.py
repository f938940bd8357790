"""Running the Python files that users name: adapters and primitives."""

import runpy
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any
lazy from tempfile import TemporaryDirectory
lazy from traceback import extract_tb

from estelle.support.diagnostics import InputError
from fcce.files import PathLike


def run_python(path: PathLike) -> dict[str, Any]:
    """The names that the file defines. Like a script, it can import the files beside it."""
    if not Path(path).is_file():
        raise InputError(f"cannot read {path}: there is no such file")
    if (folder := str(Path(path).resolve().parent)) not in sys.path:
        sys.path.append(folder)  # Last, so that no file there hides a library from fcce.
    try:
        return runpy.run_path(str(path), run_name=Path(path).stem)
    except (Exception, SystemExit) as error:
        lines = [frame.lineno for frame in extract_tb(error.__traceback__) if frame.filename == str(path)]
        line = error.lineno if isinstance(error, SyntaxError) else lines[-1] if lines else None
        raise InputError(f"{path}:{line or 1}: {type(error).__name__}: {error}") from error


class PrimitivesFile(dict[str, Callable[..., Any]]):
    """The functions of a file. A worker gets its text and runs that, so they need not be picklable."""

    def __init__(self, path: PathLike) -> None:
        super().__init__({name: value for name, value in run_python(path).items() if callable(value)})
        self.path, self._content = Path(path).absolute(), Path(path).read_bytes()

    def __reduce__(self) -> tuple[Any, ...]:
        return _arrived, (self.path, self._content)


def _arrived(path: Path, content: bytes) -> PrimitivesFile:
    if path.is_file() and path.read_bytes() == content:
        return PrimitivesFile(path)
    with TemporaryDirectory() as folder:
        (copy := Path(folder, path.name)).write_bytes(content)
        return PrimitivesFile(copy)
