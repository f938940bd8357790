"""Flags that follow from the declarations of options, and others that several commands share."""

from __future__ import annotations  # Or else a dataclass would load what is imported lazily.

import functools
import os
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

import fcce
from estelle.support.diagnostics import InputError, Source, UnusedName
from estelle.support.options import Declared, Option, options_of
from estelle.support.settings import Limits, Settings, Substitutions
from fcce.cli.presets import FILE_NAME, Presets, merged
from fcce.cli.terminal import complain, note_json, note_presets, wants_json, watcher, yield_stdout
from fcce.files import DEFAULT_ENCODING, descriptor_of
from fcce.specification import FOR_TESTERS
from fcce.wording import flag_of
from fcce_generators.options import DEFAULT_CRITERION, MUTATION, MutationOptions, ReplayOptions
lazy from fcce.formats.traces import TraceFile
lazy from fcce_generators.criteria import CRITERIA

Command = Callable[..., Any]
INPUT = click.Path(dir_okay=False)
OUTPUT = click.Path(dir_okay=False, writable=True, readable=False, allow_dash=True)
_OTHER_FLAGS = "criteria", "properties", "lines", "primitives", "encoding", "trace_encoding"


def comma_names(_context: object, _option: object, texts: Iterable[str]) -> tuple[str, ...]:
    """Split at commas, except inside an index such as `grid[1,2]`."""
    return tuple(name.strip() for text in texts for name in re.findall(r"(?:\[[^\]]*\]|[^,])+", text))


def _assignments(texts: Sequence[str], metavar: str) -> dict[str, str]:
    pairs = [text.partition("=") for text in texts]
    for name, equals, value in pairs:
        if not (name.strip() and equals and value):
            raise click.BadParameter(f"write it as {metavar}, not {name}{equals}{value}")
    return {name.strip(): value for name, _, value in pairs}


def _size(text: str) -> int:
    if not (match := re.fullmatch(r"(\d{1,15}(?:\.\d+)?) *([KMGT]?)(?:I?B)?", text.strip().upper())):
        raise click.BadParameter("write a size such as 500M or 4G")
    return int(float(match[1]) * 1024 ** "KMGT".index(match[2] or "M") * 1024)


def flag_for(option: Option) -> Callable[[Command], Command]:
    """The flag of an option. It is None unless given, so that a suite's setting can be the default."""

    def checked(_context: object, _parameter: object, value: Any) -> Any:
        if value in (None, ()):
            return None
        if option.kind is dict:
            value = _assignments(value, option.metavar)
        elif option.is_repeated and option.metavar != "ID":  # An id may have commas of its own.
            value = comma_names(None, None, map(str.lower, value) if option.choices else value)
        return option.checked(value.lower() if option.choices and not option.is_repeated else value)

    is_repeated, is_flag = option.is_repeated or option.kind is dict, option.kind is bool
    kind = {"SIZE": _size, "FILE": OUTPUT}.get(
        option.metavar, option.kind if option.kind in (int, float) else None
    )
    default = f"  [default: {option.default}]" if option.default else ""
    return click.option(
        flag_of(option.name),
        *{"jobs": ["-j"]}.get(option.name, []),
        option.name,
        type=kind,
        multiple=is_repeated,
        is_flag=is_flag,
        default=None,
        callback=checked,
        metavar=None if is_flag else "|".join(option.choices) or option.metavar,
        help=option.help + (" Repeatable." if is_repeated else default),
    )


def _complete_criterion(_context: object, _option: object, typed: str) -> list[str]:
    return [name for name in CRITERIA if name.startswith(typed)]


def _note_json(_context: object, _option: object, is_given: bool) -> None:
    if is_given:
        note_json()


json_option = click.option(
    "--json", is_flag=True, expose_value=False, callback=_note_json, help="Print one JSON object."
)
encoding_option = click.option(
    "--encoding",
    default=DEFAULT_ENCODING,
    show_default=True,
    metavar="NAME",
    help="Of the specification or model, and its properties.",
)
_trace_encoding_option = click.option(
    "--trace-encoding", metavar="NAME", help="Of logs and typed traces.  [default: that of --encoding]"
)
_no_settings_option = click.option(
    "--no-settings", is_flag=True, help=f"Ignore the {FILE_NAME} beside the specification."
)
_primitives_option = click.option(
    "--primitives", type=INPUT, help="A Python file that defines the primitive routines."
)
_properties_options = [
    click.option("--properties", type=INPUT, metavar="FILE", help="A file of properties, as for verify."),
    click.option("--property", "lines", multiple=True, metavar="'LINE'", help="One such line. Repeatable."),
]
_criterion_option = click.option(
    "--criterion",
    "-c",
    "criteria",
    multiple=True,
    shell_complete=_complete_criterion,
    callback=comma_names,
    metavar="NAME",
    help=f"See `fcce criteria`. Repeatable.  [default: {DEFAULT_CRITERION}]",
)


def fail_under_option(help: str) -> Callable[[Command], Command]:
    return flag_for(Option("fail_under", float, 0, help, "PERCENT", 0, 100))


def output_option(
    help: str, *, required: bool = False, names: Sequence[str] = ("--output", "-o")
) -> Callable[[Command], Command]:
    def in_a_folder(_context: object, _option: object, path: str | None) -> str | None:
        if path is not None and not Path(path).parent.is_dir():
            raise click.BadParameter(f"there is no folder {Path(path).parent}")
        return path

    return click.option(*names, type=OUTPUT, required=required, callback=in_a_folder, help=help)


@dataclass(frozen=True)
class Flags:
    """The shared flags of one command: those `given`, and the defaults that its `files` `recorded`."""

    given: dict[str, Any]
    typed: frozenset[str] = frozenset()
    """Those that were given on the command line. The others come from fcce.toml, and may not be needed."""
    files: list[TraceFile] = field(default_factory=list)
    recorded: dict[str, Any] = field(default_factory=dict)

    def keywords(self, *groups: type[Declared]) -> dict[str, Any]:
        values = self.recorded | self.given
        return {name: values[name] for group in groups for name in options_of(group) if name in values}

    @property
    def criteria(self) -> Sequence[str]:
        return self.given.get("criteria") or self.recorded.get("criteria") or [DEFAULT_CRITERION]

    @property
    def mutation(self) -> dict[str, Any]:
        """The options that only concern mutants."""
        shared = options_of(ReplayOptions) | options_of(Limits)
        return {name: value for name, value in self.keywords(MutationOptions).items() if name not in shared}

    @property
    def has_mutants(self) -> bool:
        return MUTATION in map(str.lower, self.criteria)

    def require_mutants(self) -> None:
        """Refuse a flag for mutants if none will run."""
        for name in () if self.has_mutants else sorted(self.typed.intersection(self.mutation)):
            raise click.UsageError(f"--{name} needs --criterion {MUTATION}")

    def with_traces(self, paths: Sequence[str]) -> Flags:
        """Read the files, and take the settings and criteria that they recorded as defaults."""
        encoding = self.given.get("trace_encoding") or self.given["encoding"]
        files = [fcce.read_traces(path, encoding) for path in paths]
        headers = {file.name: file.header for file in files if file.header}
        recorded, origins = dict[str, Any](), dict[str, str]()
        for file, header in headers.items():
            for name, value in header.settings.model_dump(
                exclude_defaults=True, exclude={"purposes"}
            ).items():
                first = origins.setdefault(name, file)
                if recorded.setdefault(name, value) != value and name not in self.given:
                    both = f"{first} has {recorded[name]} and {file} has {value}"
                    raise InputError(
                        f"the files differ in {name.replace('_', ' ')}: {both}; choose with its flag"
                    )
        # Mutants run only when they are asked for.
        named = list(
            dict.fromkeys(c.name for each in headers.values() for c in each.criteria if c.name != MUTATION)
        )
        if not set(named) <= {name.lower() for name in self.given.get("criteria", named)}:
            recorded.pop("exclude", None)  # Its ids may be those of a criterion that is not asked for.
        recorded = {name: value for name, value in recorded.items() if name not in FOR_TESTERS}
        return Flags(self.given, self.typed, files, recorded | {"criteria": named})

    def load(self, path: str, *properties: str, needs_values: bool = True) -> fcce.Specification:
        files = [*properties, *filter(None, [self.given.get("properties")])]
        specification = fcce.load(
            path,
            primitives=self.given.get("primitives"),
            properties=[*files, *(Source("--property", line) for line in self.given.get("lines", ()))],
            encoding=self.given["encoding"],
            limits=Limits(**self.keywords(Limits)),
            needs_values=needs_values,
            **self.keywords(Substitutions, Settings),
        )
        complain(*map(str, specification.warnings))
        return replace(specification, watcher=watcher)

    def load_pair(
        self, first: str, second: str, *, shares_components: bool = True
    ) -> tuple[fcce.Specification, fcce.Specification]:
        """Each gets the constants and types that it has. The properties are the first's."""
        own = ("properties", "lines", *([] if shares_components else ["components"]))
        others = replace(self, given={name: value for name, value in self.given.items() if name not in own})
        (one, spare), (other, unused) = self._load_leniently(first), others._load_leniently(second)
        for name in spare.keys() & unused.keys():
            raise spare[name]
        return one, other

    def _load_leniently(self, path: str) -> tuple[fcce.Specification, dict[str, UnusedName]]:
        unused: dict[str, UnusedName] = {}
        while True:
            groups = self.keywords(Substitutions).items()
            fewer = {key: {n: text for n, text in texts.items() if n not in unused} for key, texts in groups}
            try:
                return replace(self, given=self.given | fewer).load(path), unused
            except UnusedName as error:
                unused[error.name] = error


def shared_flags(
    *groups: type[Declared], criteria: bool = False, without: Sequence[str] = ()
) -> Callable[[Command], Command]:
    """Add --json, the flags that load a specification and those of `groups`. They arrive as `flags`."""
    declared: dict[str, Option] = {}
    for group in (*groups, Substitutions, Settings, Limits):
        declared |= {name: option for name, option in options_of(group).items() if name not in without}
    options = [*map(flag_for, declared.values()), *_properties_options, _primitives_option, encoding_option]
    options += [_trace_encoding_option, _no_settings_option]
    if criteria:
        options.insert(0, _criterion_option)

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def collect(**arguments: Any) -> Any:
            context = click.get_current_context()
            typed = frozenset(
                n for n in arguments if context.get_parameter_source(n) is ParameterSource.COMMANDLINE
            )
            if not arguments.pop("no_settings"):
                _apply_presets(context, arguments, typed)
            protect_inputs()
            values = {name: arguments.pop(name, None) for name in (*declared, *_OTHER_FLAGS)}
            flags = Flags({name: value for name, value in values.items() if value not in (None, ())}, typed)
            watcher(Limits(**flags.keywords(Limits)))  # Limits hold while the files are read, too.
            return command(flags=flags, **arguments)

        # Click lists the last that was added first, and a command's own flags should lead its help.
        own = vars(collect).pop("__click_params__")
        for option in reversed([json_option, *options]):
            option(collect)
        vars(collect)["__click_params__"] += own
        return collect

    return decorate


def _apply_presets(context: click.Context, arguments: dict[str, Any], typed: frozenset[str]) -> None:
    """Fill in what fcce.toml says and the flags do not."""
    first = next(each for each in context.command.params if isinstance(each, click.Argument))
    spec = Path(arguments[first.name or ""])
    if not (spec.parent / FILE_NAME).is_file():
        return
    presets, used = Presets(spec, context), []
    for name, value in presets.values.items():
        value = merged(value, arguments[name]) if name in typed else value
        if value != arguments[name]:
            context.params[name] = arguments[name] = value
            used.append(presets.keys[name])
    if used:
        note_presets(f"settings from {presets.path}: {', '.join(used)}")


def protect_inputs() -> None:
    """Refuse to write over a file that the same command reads, or to write one file twice."""
    context, inputs, outputs = click.get_current_context(), list[Path](), list[Path]()
    for parameter in context.command.params:
        if isinstance(parameter.type, click.Path) and (value := context.params.get(parameter.name or "")):
            paths = outputs if parameter.type.writable else inputs
            paths += map(Path, value if isinstance(value, tuple | list) else [value])
    if adapter := context.params.get("adapter"):
        inputs.append(Path(adapter.rpartition(":")[0]))
    for number, output in enumerate(outputs):
        if any(_are_one_file(output, path) for path in inputs if path.is_file()):
            raise click.UsageError(f"{output} is an input of this command, so it cannot be the output too")
        if any(_are_one_file(output, path) for path in outputs[:number]) and output != Path(os.devnull):
            raise click.UsageError(
                f"two outputs name the same file, {output}; they must name different files"
            )
        if descriptor_of(output) == 1:
            if wants_json():
                raise click.UsageError(f"--json and the output {output} both use standard output")
            yield_stdout()


def _are_one_file(*paths: Path) -> bool:
    """Also through links, or a stream that the shell has led into the file."""

    def identity(path: Path) -> object:
        descriptor = descriptor_of(path)
        try:
            status = path.stat() if descriptor is None else os.fstat(descriptor)
        except OSError:
            return path.resolve()
        return status.st_dev, status.st_ino

    return len(set(map(identity, paths))) == 1
