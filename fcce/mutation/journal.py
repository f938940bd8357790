"""Verdicts kept as they come, a line of JSON each, so that a run that was stopped can go on."""

import hashlib
import inspect
import json
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from estelle.support.diagnostics import InputError
from fcce.files import PathLike
from fcce.mutation.trial import Outcome, Task, Trial

_HEADING = b'{"fcce": "mutation journal", "version": 1}\n'


def _fingerprint(trial: Trial) -> bytes:
    """Of all that decides a verdict, so that those of another run are never taken for this one's."""
    recipe, interface = trial.recipe, trial.interface
    code = []
    for name, primitive in sorted(recipe.primitives.items()):
        with suppress(OSError, TypeError):
            code.append((name, Path(inspect.getfile(primitive)).read_bytes()))
    seen = asdict(interface) | {"inner": sorted(interface.inner)}
    facts = (
        recipe.text,
        recipe.constants,
        recipe.types,
        code,
        recipe.settings,
        seen,
        trial.budget,
        trial.groups,
    )
    digest = hashlib.sha256(repr((facts, [len(word) for word in trial.words])).encode(errors="replace"))
    for word in trial.words:
        digest.update(word.tobytes())
    return digest.digest()


class Journal:
    """With no path it keeps nothing. One file can serve several runs, and is only ever added to."""

    def __init__(self, path: PathLike | None, trial: Trial) -> None:
        self._path = path
        self._fingerprint = _fingerprint(trial) if path else b""
        self._known: dict[str, Outcome] = {}
        if path:
            self._read(Path(path))

    def get(self, task: Task) -> Outcome | None:
        return self._known.get(self._key(task))

    def add(self, task: Task, outcome: Outcome) -> None:
        if self._path and not outcome.is_lost:
            entry = {
                "key": self._key(task),
                "id": task.mutant.id,
                **outcome.model_dump(exclude_defaults=True),
            }
            self._append(json.dumps(entry).encode() + b"\n")

    def _key(self, task: Task) -> str:
        content = repr((task.mutant.change, task.searches)).encode(errors="replace")
        return hashlib.sha256(self._fingerprint + content).hexdigest()[:24]

    def _read(self, path: Path) -> None:
        content = path.read_bytes() if path.exists() else b""
        if not content:
            return self._append(_HEADING)
        heading, *lines = content.splitlines()
        if heading != _HEADING.rstrip():
            raise InputError(
                f"{path} is not a journal of `fcce mutate`, so it is left alone; name another file"
            )
        for line in lines:
            with suppress(ValueError, LookupError, TypeError):  # A run that was killed leaves half a line.
                entry = json.loads(line)
                self._known[entry["key"]] = Outcome.model_validate(entry)
        return self._append(b"" if content.endswith(b"\n") else b"\n")

    def _append(self, line: bytes) -> None:
        try:
            with Path(self._path or "").open("ab") as file:
                file.write(line)
        except OSError as error:
            raise InputError(f"cannot write {self._path}: {error.strerror}") from None
