"""The flags that mean the same on every command."""

from __future__ import annotations

import functools
import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from estelle.support.settings import Limits, Settings
from fcce.cli.terminal import complain, watcher
from generators.options import MAX_HIDDEN, Options

if TYPE_CHECKING:
    from fcce.specification import Specification

Command = Callable[..., Any]
INPUT = click.Path(dir_okay=False)


def _assignments(_context: click.Context, option: click.Parameter, texts: Sequence[str]) -> dict[str, str]:
    pairs = [text.partition("=") for text in texts]
    for name, equals, value in pairs:
        if not (name.strip() and equals and value):
            raise click.BadParameter(f"write it as {option.metavar}, not {name}{equals}{value}")
    return {name.strip(): value for name, _, value in pairs}


def comma_names(_context: click.Context, _option: click.Parameter, texts: Sequence[str]) -> tuple[str, ...]:
    """Names between commas, except those inside an index."""
    return tuple(name.strip() for text in texts for name in re.findall(r"(?:\[[^\]]*\]|[^,])+", text))


def _reductions(context: click.Context, option: click.Parameter, texts: Sequence[str]) -> tuple[str, ...]:
    choice = click.Choice(["stubborn", "dead-values"], case_sensitive=False)
    return tuple(
        sorted({choice.convert(name, option, context) for name in comma_names(context, option, texts)})
    )


def _complete_criterion(_context: click.Context, _option: click.Parameter, typed: str) -> list[str]:
    from generators.criteria import CRITERIA

    return [name for name in CRITERIA if name.startswith(typed)]


def _size(_context: click.Context, _option: click.Parameter, text: str | None) -> int | None:
    if text is None:
        return None
    match = re.fullmatch(r"(\d{1,15}(?:\.\d+)?) *([KMGT]?)(?:I?B)?", text.strip().upper())
    if not match:
        raise click.BadParameter("write a size such as 500M or 4G")
    return int(float(match[1]) * 1024 ** "KMGT".index(match[2] or "M") * 1024)


def _option(*names: str, **attributes: Any) -> Callable[[Command], Command]:
    return click.option(*names, show_default="default" in attributes, **attributes)


def _number(flag: str, name: str, default: int | None, least: int, help: str) -> Callable[[Command], Command]:
    return _option(flag, name, type=click.IntRange(least, 2**31 - 1), default=default, metavar="N", help=help)


def _assignment(flag: str, name: str, metavar: str, help: str) -> Callable[[Command], Command]:
    return _option(flag, name, multiple=True, callback=_assignments, metavar=metavar, help=help)


encoding_option = _option(
    "--encoding", default="utf-8-sig", metavar="NAME", help="Of the files that are read."
)
_TEXT = [
    _assignment("--const", "constants", "NAME=VALUE", "Give or override a constant."),
    _assignment("--type", "types", "NAME=TYPE", "Say what a type left as ... is, as in payload=0..1."),
    _option("--primitives", type=INPUT, help="A Python file that defines the primitive routines."),
    encoding_option,
]
_GRAPH = [
    _number(
        "--queue-bound", "queue_bound", Settings.queue_bound, 1, "Cut steps that append to a queue this long."
    ),
    _number(
        "--max-instances",
        "max_instances",
        Settings.max_instances,
        1,
        "Cut steps that give a parent more children of one body.",
    ),
    _option(
        "--timeouts",
        type=click.Choice(["any", "idle"]),
        default="any",
        help="When delayed transitions may fire: at any time, or only when nothing else can.",
    ),
    _option("--closed", is_flag=True, help="Make no point open."),
    _option(
        "--component",
        "components",
        multiple=True,
        callback=comma_names,
        metavar="INSTANCE",
        help="Run only this instance, in a free environment. Repeatable.",
    ),
    _assignment("--domain", "domains", "NAME=VALUES", "The values that inputs try, as in size=0,5..7."),
    _option(
        "--reduce",
        "reductions",
        multiple=True,
        callback=_reductions,
        metavar="stubborn|dead-values",
        help="Explore less. Repeatable.",
    ),
    _number("--max-configurations", "configurations", Limits.configurations, 0, "Stop here; 0 is no limit."),
    _number("--max-branching", "branching", Limits.branching, 0, "The most steps from one configuration."),
    _option(
        "--max-memory",
        "memory",
        callback=_size,
        metavar="SIZE",
        help="Such as 500M or 4G.  [default: half the machine's]",
    ),
    _option(
        "--max-time", "seconds", type=click.FloatRange(0), default=0, metavar="SECONDS", help="0 is no limit."
    ),
]
view_option = _option(
    "--view",
    multiple=True,
    callback=comma_names,
    metavar="control[,VARIABLE...]",
    help="Tell configurations apart only by control states, queued names and these variables.",
)
_CRITERIA = [
    _option(
        "--criterion",
        "-c",
        "criteria",
        multiple=True,
        shell_complete=_complete_criterion,
        callback=comma_names,
        metavar="NAME",
        help="See `fcce criteria`. Repeatable.  [default: all-transitions]",
    ),
    _number("-k", "k", Options.k, 1, "The k of all-paths-k-c0 and all-paths-k-configurations."),
    _number("--limit", "limit", Options.limit, 1, "The most paths that a path criterion may have."),
    _number("--max-length", "max_length", None, 0, "The most steps in a sequence."),
    view_option,
    _option("--exclude", multiple=True, metavar="ID", help="Set a requirement aside. Repeatable."),
    _option("--per-instance", is_flag=True, help="Give each instance of a body requirements of its own."),
    _option(
        "--granularity",
        type=click.Choice(["variable", "field", "element", "cell"], case_sensitive=False),
        default=Options.granularity,
        help="What written and read cells must share, for all-action-... and all-message-...",
    ),
    _option(
        "--unspecified",
        type=click.Choice(["ignore", "block"], case_sensitive=False),
        default=Options.unspecified,
        help="An input that no transition takes is dropped, or else blocks its point and ends the sequence.",
    ),
]

max_hidden_option = _number(
    "--max-hidden",
    "max_hidden",
    MAX_HIDDEN,
    10,
    "The most configurations to search between two interactions of a log.",
)


def _a_number(_context: click.Context, _option: click.Parameter, value: float) -> float:
    if math.isnan(value):
        raise click.BadParameter("it must be a number from 0 to 100")
    return value


def fail_under_option(help: str) -> Callable[[Command], Command]:
    kind = click.FloatRange(0, 100)
    return click.option(
        "--fail-under", type=kind, default=0, callback=_a_number, metavar="PERCENT", help=help
    )


def _note_json(context: click.Context, _option: click.Parameter, value: bool) -> bool:
    context.meta["as_json"] = value
    return value


json_option = click.option(
    "--json", "as_json", is_flag=True, callback=_note_json, help="Print one JSON object."
)


def output_option(
    help: str, *, required: bool = False, names: Sequence[str] = ("--output", "-o")
) -> Callable[[Command], Command]:
    def in_a_folder(_context: click.Context, _option: click.Parameter, path: str | None) -> str | None:
        if path is not None and not Path(path).parent.is_dir():
            raise click.BadParameter(f"there is no folder {Path(path).parent}")
        return path

    kind = click.Path(dir_okay=False, writable=True)
    return click.option(*names, type=kind, required=required, callback=in_a_folder, help=help)


@dataclass(frozen=True)
class Flags:
    """The shared flags of one run. Where a suite's `recorded` settings are given, they are the defaults."""

    values: dict[str, Any]
    given: frozenset[str]

    def _chosen(self, kind: type, recorded: Mapping[str, Any] | None) -> dict[str, Any]:
        return {f.name: self._value(f.name, recorded) for f in fields(kind) if f.name in self.values}

    def _value(self, name: str, recorded: Mapping[str, Any] | None) -> Any:
        return (
            recorded[name] if recorded and name in recorded and name not in self.given else self.values[name]
        )

    @property
    def encoding(self) -> str:
        return str(self.values["encoding"])

    def criteria(self, otherwise: Sequence[str] = ()) -> Sequence[str]:
        return self.values.get("criteria") or otherwise or ["all-transitions"]

    def options(self, recorded: Mapping[str, Any] | None = None) -> dict[str, Any]:
        return self._chosen(Options, recorded)

    def load(self, path: str, recorded: Mapping[str, Any] | None = None) -> Specification:
        from fcce.specification import load

        specification = load(
            path,
            constants=self._value("constants", recorded),
            types=self._value("types", recorded),
            primitives=self.values["primitives"],
            encoding=self.encoding,
            limits=Limits(**self._chosen(Limits, None)),
            **self._chosen(Settings, recorded),
        )
        for warning in specification.warnings:
            complain(str(warning))
        return replace(specification, watcher=watcher)


def shared_flags(*, graph: bool = True, criteria: bool = False) -> Callable[[Command], Command]:
    """Adds the flags, and passes them to the command as `flags`."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def collect(**arguments: Any) -> Any:
            context = click.get_current_context()
            protect_inputs(context)
            values = {name: arguments.pop(name) for name in names}
            given = (
                name for name in names if context.get_parameter_source(name) is not ParameterSource.DEFAULT
            )
            return command(flags=Flags(values, frozenset(given)), **arguments)

        own = list(getattr(command, "__click_params__", ()))
        vars(collect)["__click_params__"] = []
        for option in reversed(_CRITERIA * criteria + _TEXT + _GRAPH * graph):
            option(collect)
        names = [parameter.name for parameter in vars(collect)["__click_params__"]]
        vars(collect)["__click_params__"] += own
        return collect

    return decorate


def protect_inputs(context: click.Context) -> None:
    """Refuse to write over a file that the same command reads."""
    paths: dict[bool, list[Path]] = {True: [], False: []}
    for parameter in context.command.params:
        if isinstance(parameter.type, click.Path) and (value := context.params.get(parameter.name or "")):
            named = map(Path, value if isinstance(value, tuple | list) else [value])
            paths[parameter.type.writable] += [path for path in named if path.is_file()]
    for output in paths[True]:
        if any(output.samefile(path) for path in paths[False]):
            raise click.UsageError(f"{output} is an input of this command, so it cannot be the output too")
