"""`simulate --interactive`: a person chooses each step."""

import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from random import Random

from estelle.runtime.steps import failure_of
from estelle.runtime.values import spell_step
from estelle.space.walks import Arc, Walk
from estelle.support.diagnostics import InputError, Source
from estelle.support.stops import Halted, Stopped
from fcce.api.simulate import Simulation, limitless
from fcce.cli.terminal import say, say_all
from fcce.findings import changes
from fcce.formats.names import read_names
from fcce.formats.timing import Timings
from fcce.specification import Specification
from fcce.traces.expectations import Expectations
from fcce.wording import remarked, spell_contents, spell_stop
from fcce_generators.strategies.random_walk import Walker

_LISTED = 40
_HELP = """\
  NUMBER      take that step
  NAME ...    take steps by name; any input can be given, as in accept ?u.request(7)
  random [N]  take one random step, or N
  undo [N]    take back one step, or N
  list        every enabled step
  show        the whole configuration
  history     the steps so far
  new [N]     keep this run and begin another, from the N-th outcome of initialisation
  save [FILE] write the runs as traces
  quit        a command may be cut to its first letter"""


def quoted(pieces: Iterable[str]) -> str:
    """What `write` printed, set off from the steps."""
    printed = "".join(pieces)
    return "".join(f"       | {line}\n" for line in printed.removesuffix("\n").split("\n")) if printed else ""


class Prompt:
    def __init__(
        self, specification: Specification, seed: int, output: str | None, inputs: Sequence[str | None]
    ) -> None:
        self._specification, self._replay = specification, limitless(specification)
        self._runs: list[Walker] = []
        self._expectations = Expectations(self._replay.interface)
        self._random, self._timings = Random(seed), Timings()
        self._output = output
        self._inputs = [Path(path) for path in inputs if path]
        self._commands: dict[str, Callable[[str], None]] = {
            "random": self._wander,
            "undo": self._undo,
            "list": lambda _: self._list(None),
            "show": self._show,
            "history": self._history,
            "new": self._new,
            "save": self._save,
            "help": lambda _: say(_HELP),
        }

    @property
    def _walk(self) -> Walker:
        return self._runs[-1]

    def _simulation(self) -> Simulation:
        return Simulation(self._specification, self._replay, self._runs)

    def run(self) -> Simulation:
        if not self._replay.space.starts:
            return self._simulation()
        say("Type a step's number or name, or: random, undo, list, show, history, new, save, help, quit")
        line = "new"
        while line.lower() not in ("q", "quit", "exit"):
            try:
                self._obey(line)
            except (InputError, Stopped) as error:
                say(spell_stop(error.stop) if isinstance(error, Stopped) else str(error), fg="red")
            except Halted:
                break
            except KeyboardInterrupt:
                say("interrupted")
            line = self._ask()
        return self._simulation()

    def _ask(self) -> str:
        try:
            line = input("> ").strip()
        except EOFError, KeyboardInterrupt:
            say()
            return "quit"
        if not sys.stdin.isatty():
            say(line)
        return line

    def _obey(self, line: str) -> None:
        word, _, rest = line.partition(" ")
        names = (name for name in self._commands if word.lower() in (name, name[0]))
        if command := "help" if word == "?" else next(names, None):
            self._commands[command](rest.strip())
        elif line.isdecimal():
            enabled = self._walk.enabled
            self._take(enabled[_number(line, len(enabled)) - 1])
            self._list()
        elif line:
            self._take_named(line)

    def _contents(self) -> dict[str, str]:
        return self._replay.space.configuration(self._walk.here).describe()

    def _spell(self, arc: Arc, remark: str | None) -> str:
        exchange = self._replay.interface.exchange(arc.step)
        return f"{remarked(spell_step(arc.step, with_input=False), remark)}  {exchange}".rstrip()

    def _spell_next(self, arc: Arc) -> str:
        """With the wait that it would have as the last step."""
        walk, space = self._walk, self._replay.space
        has_remarks = space.program.is_timed or space.remembers
        remarks = self._timings.remarks(Walk.of(space, walk.origin, [*walk.arcs, arc])) if has_remarks else {}
        return self._spell(arc, remarks.get(len(walk.arcs)))

    def _list(self, most: int | None = _LISTED) -> None:
        enabled = self._walk.enabled
        for number, arc in enumerate(enabled[:most], 1):
            say(f"  [{number}] {self._spell_next(arc)}{'  (fails)' if arc.target < 0 else ''}")
        if most and len(enabled) > most:
            say(f"  and {len(enabled) - most:,} more, which `list` shows")
        if not enabled:
            say("  deadlock: nothing can fire")

    def _take(self, arc: Arc) -> None:
        before, printed = self._contents(), quoted(firing.printed for firing in arc.step)
        if failure := failure_of(arc.step):
            say(f"{printed}{spell_step(arc.step)} fails, and is not taken\n{failure}", fg="red")
            return
        say(f"{len(self._walk.arcs) + 1:>5}. {self._spell_next(arc)}", bold=True)
        self._walk.arcs.append(arc)
        say(f"{printed}       {spell_contents(changes(before, self._contents())) or 'nothing changed'}")

    def _take_named(self, line: str) -> None:
        file = read_names(Source("input", line))
        for record in (file.steps[entry] for trace in file.traces for entry in trace.entries):
            expected, name = self._expectations.step(record, is_typed=True), " + ".join(record.fired)
            arcs = self._replay.arcs(self._walk.here, expected.offered)
            fitting = [arc for arc in arcs if expected.fits(arc.step)]
            if len(fitting) != 1:
                why = self._expectations.objection(record, is_typed=True) or "`help` lists the commands"
                several = f"{name} fits {len(fitting):,} steps; choose by number"
                say(several if fitting else f"{name} cannot fire here; {why}", fg="red")
                break
            self._take(fitting[0])
        self._list()

    def _wander(self, count: str) -> None:
        for _ in range(_number(count, sys.maxsize)):
            if not (arc := self._walk.draw(self._random)):
                break
            self._take(arc)
            if arc.target < 0:
                break
        self._list()

    def _undo(self, count: str) -> None:
        if not self._walk.arcs:
            raise InputError("there is no step to undo")
        before = self._contents()
        del self._walk.arcs[-_number(count, len(self._walk.arcs)) :]
        restored = spell_contents(changes(before, self._contents())) or "nothing changed"
        say(f"back at step {len(self._walk.arcs)}: {restored}")
        self._list()

    def _show(self, _: str = "") -> None:
        for name, text in self._contents().items():
            say(f"       {name} = {text}")

    def _history(self, _: str) -> None:
        remarks = self._timings.remarks(self._walk.walk())
        for position, arc in enumerate(self._walk.arcs):
            say(f"{position + 1:>5}. {self._spell(arc, remarks.get(position))}")

    def _new(self, outcome: str) -> None:
        count = len(self._replay.space.starts)
        number = _number(outcome, count)
        if self._runs and not self._walk.arcs:
            self._runs.pop()
        walk = Walker(self._replay, f"r{len(self._runs) + 1}", *self._replay.space.starts[number - 1])
        self._runs.append(walk)
        others = f", outcome {number} of {count:,} of initialisation (`new N` picks another)"
        say(f"{walk.id} from c{walk.origin}{others if count > 1 else ''}", bold=True)
        say_all([quoted(walk.start.journal.printed)])
        self._show()
        self._list()

    def _save(self, path: str) -> None:
        if not (path := path or self._output or ""):
            raise InputError("name a file, as in: save traces.json")
        if Path(path).exists() and any(Path(path).samefile(each) for each in self._inputs):
            raise InputError(f"{path} is an input of this command, so it cannot be the output too")
        self._simulation().save(path)
        say(f"written to {path}")


def _number(text: str, most: int) -> int:
    """A typed number from 1 to `most`. The default is 1."""
    if not (text := text or "1").isdecimal() or len(text) > 18 or not 1 <= int(text) <= most:
        wanted = "a positive number" if most == sys.maxsize else f"a number from 1 to {most:,}"
        raise InputError(f"expected {wanted}" if most else "nothing can fire; `undo` goes back")
    return int(text)
