"""Verdicts kept as they come, a line of JSON each, so that a run that was stopped can go on."""

import hashlib
import inspect
import json
from contextlib import suppress
from pathlib import Path

from estelle.support.diagnostics import InputError
from fcce.files import PathLike
from fcce.mutation.trial import Finish, MutantTrial, Task

_HEADING = b'{"fcce": "mutation journal", "version": 1}\n'
_RULES = 4
"""Raised whenever a release would judge a mutant differently, so that older verdicts are made again."""


def _fingerprint(trial: MutantTrial) -> bytes:
    """A hash of all that decides a verdict, so that no other run's verdicts are reused."""
    given, code = trial.specification, []
    for name, primitive in sorted(given.primitives.items()):
        with suppress(OSError, TypeError):
            code.append((name, Path(inspect.getfile(primitive)).read_bytes()))
    seen = vars(trial.tester) | {"inner": sorted(trial.tester.inner)}
    text = given.model.source.text, given.constants, given.types, code, given.settings
    words = [probe.word.codes for probe in trial.probes]
    facts = _RULES, text, seen, trial.budget, trial.may_rest, trial.groups, list(map(len, words))
    content = [repr(facts).encode(errors="replace"), *(word.tobytes() for word in words)]
    return hashlib.sha256(b"".join(content)).digest()


class VerdictJournal:
    """With no path it keeps nothing. One file can serve several runs, and is only ever added to."""

    def __init__(self, path: PathLike | None, trial: MutantTrial) -> None:
        self._path = path
        self._fingerprint = _fingerprint(trial) if path else b""
        self._known: dict[str, Finish] = {}
        if path:
            self._read(Path(path))

    def get(self, task: Task) -> Finish | None:
        return self._known.get(self._key(task))

    def add(self, task: Task, outcome: Finish) -> None:
        if self._path and not outcome.is_lost:
            fields = outcome.model_dump(mode="json", exclude_unset=True)
            entry = {"key": self._key(task), "id": task.mutant.id, **fields}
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
                self._known[entry["key"]] = Finish.model_validate(entry)
        return self._append(b"" if content.endswith(b"\n") else b"\n")

    def _append(self, line: bytes) -> None:
        try:
            with Path(self._path or "").open("ab") as file:
                file.write(line)
        except OSError as error:
            raise InputError(f"cannot write {self._path}: {error.strerror}") from None
