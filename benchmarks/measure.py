"""Time whole processes, and print figures as a Markdown table."""

import compileall
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

MODELS = Path(__file__).parent / "models"
FCCE = Path(sys.executable).with_name("fcce")

# An installed fcce has its bytecode, even where Python is told to write none.
for package in ("estelle", "fcce", "generators"):
    compileall.compile_dir(Path(__file__).parents[1] / package, quiet=1)

Command = Sequence[str | Path]


@dataclass(frozen=True)
class Measurement:
    seconds: float
    megabytes: float
    output: str
    processor_seconds: float


def measure(command: Command, folder: Path | None = None, exit_codes: Collection[int] = (0,)) -> Measurement:
    """Run a command to its end; give its wall time, peak resident memory and standard output.

    GNU time reads the memory, because a direct child's peak would start at this process's own.
    """
    words = [str(word) for word in command]
    with tempfile.NamedTemporaryFile("r") as peak:
        timed = ["time", "--quiet", "--format=%M %U %S", f"--output={peak.name}", *words]
        start = time.perf_counter()
        process = subprocess.run(timed, cwd=folder, capture_output=True, text=True)
        seconds = time.perf_counter() - start
        if process.returncode not in exit_codes:
            told = process.stderr or process.stdout
            raise SystemExit(f"{shlex.join(words)} exited with {process.returncode}:\n{told}")
        kilobytes, user, system = map(float, peak.read().split())
        return Measurement(seconds, kilobytes / 1024, process.stdout, user + system)


def measure_in_turn(commands: Iterable[Command], folder: Path | None = None) -> Measurement:
    """Run commands one after another; give their total time, highest peak and last output."""
    parts = [measure(command, folder) for command in commands]
    return Measurement(
        sum(part.seconds for part in parts),
        max(part.megabytes for part in parts),
        parts[-1].output,
        sum(part.processor_seconds for part in parts),
    )


def print_table(heading: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Print each row as soon as it is known. The first column is text and the others are figures."""
    print("|", " | ".join(heading), "|")
    print("|---|" + "--:|" * (len(heading) - 1))
    for row in rows:
        print("|", " | ".join(row), "|", flush=True)
