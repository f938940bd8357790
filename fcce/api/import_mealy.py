"""`import_mealy`: a Mealy machine in DOT as an Estelle specification."""

import textwrap
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import PurePath

from estelle.support import text_limits
from estelle.support.diagnostics import Diagnostic, InputError, OptionError, Source, did_you_mean
from fcce.files import DEFAULT_ENCODING, PathLike, read_source, replacing
from fcce.formats.dot import MAX_CHARACTERS
from fcce.formats.identifiers import declaration, identifiers, quoted
from fcce.formats.mealy_dot import MealyEdge, MealyMachine, Slash, read_mealy

_TEMPLATE = """\
{{ The Mealy machine of {origin}.{silence} }}
specification {name};
default individual queue;

channel alphabet(tester, implementation);
{interactions}

module mealy systemactivity;
  ip port: alphabet(implementation);
end;

body mealy_body for mealy;
{states}
  initialize to {start} begin end;
{transitions}
end;

modvar machine: mealy;
initialize begin init machine with mealy_body end;
end.
"""


@dataclass(frozen=True)
class Imported:
    source: Source = field(repr=False)
    """The specification, which `load` takes."""
    states: int
    transitions: int
    inputs: dict[str, str]
    """The name of the interaction for each label."""
    outputs: dict[str, str]
    warnings: list[Diagnostic] = field(default_factory=list)

    def save(self, path: PathLike) -> None:
        with replacing(path) as file:
            file.write(self.source.text)


def import_mealy(
    model: PathLike | Source,
    *,
    silence: str | Iterable[str] = (),
    start: str | None = None,
    split: Slash | None = None,
    encoding: str = DEFAULT_ENCODING,
) -> Imported:
    """`silence` names the outputs that mean none, and `start` the start state. Raises InputError.

    `split` says which slash parts the input from the output, in a label that has several.
    """
    if split not in (None, "first", "last"):
        raise OptionError("split", f"it must be first or last, not {split!r:.60}")
    dot = model if isinstance(model, Source) else read_source(model, encoding, MAX_CHARACTERS)
    machine = read_mealy(dot, start, split)
    silent = [silence] if isinstance(silence, str) else list(silence)
    inputs, outputs = dict.fromkeys(edge.input for edge in machine.edges), _outputs(machine, silent)
    names = identifiers([*inputs, *outputs], "m")
    states, path = _state_names(machine), PurePath(dot.name)
    text = _TEMPLATE.format(
        origin=quoted(path.name),
        silence=f" It is silent where that says {' or '.join(map(quoted, silent))}." if silent else "",
        name=identifiers([path.stem], "m")[path.stem],
        interactions="\n".join(_interactions(names, inputs, outputs)),
        states=textwrap.fill(
            f"{', '.join(states.values())};", 100, initial_indent="  state ", subsequent_indent="    "
        ),
        start=states[machine.start],
        transitions="\n".join(_transitions(machine, states, names, outputs)),
    )
    if len(text) > text_limits.SOURCE_CHARACTERS:
        most = f"the limit of {text_limits.SOURCE_CHARACTERS:,} characters"
        raise InputError(f"{dot.name} would give a specification that is longer than {most}")
    inputs_named, outputs_named = ({label: names[label] for label in labels} for labels in (inputs, outputs))
    return Imported(
        Source(f"{path.stem}.stl", text),
        len(states),
        len(machine.edges),
        inputs_named,
        outputs_named,
        machine.warnings,
    )


def _outputs(machine: MealyMachine, silent: list[str]) -> dict[str, None]:
    outputs = dict.fromkeys(edge.output for edge in machine.edges if edge.output)
    for label in silent:
        if label not in outputs:
            hint = did_you_mean(label, outputs)
            raise InputError(f"--silence: no edge has the output {label}" + (hint and f"; {hint}"))
    return {label: None for label in outputs if label not in silent}


def _state_names(machine: MealyMachine) -> dict[str, str]:
    """Name states by their captions if those are distinct, else by their nodes."""
    are_distinct = len(set(machine.captions.values())) == len(machine.captions)
    texts = {node: caption if are_distinct else node for node, caption in machine.captions.items()}
    names = identifiers(texts.values(), "s")
    return {node: names[text] for node, text in texts.items()}


def _interactions(names: dict[str, str], inputs: Collection[str], outputs: Collection[str]) -> Iterator[str]:
    roles = {(True, False): "tester", (False, True): "implementation", (True, True): "tester, implementation"}
    for sides, senders in roles.items():
        if labels := [label for label in names if (label in inputs, label in outputs) == sides]:
            yield f"  by {senders}:"
            yield from (f"    {declaration(names[label], label)}" for label in labels)


def _transitions(
    machine: MealyMachine, states: dict[str, str], names: dict[str, str], outputs: Collection[str]
) -> Iterator[str]:
    leaving: dict[str, list[tuple[MealyEdge, str]]] = {node: [] for node in states}
    alternatives = Counter[str]()
    for edge in machine.edges:
        title = f"{states[edge.source]}_{names[edge.input]}"
        alternatives[title] += 1
        if alternatives[title] > 1:
            title += f" {alternatives[title]}"
        leaving[edge.source].append((edge, title))
    titles = identifiers((title for edges in leaving.values() for _, title in edges), "t")
    for node, edges in leaving.items():
        if edges:
            yield f"\n  trans from {states[node]}"
        for edge, title in edges:
            action = f"output port.{names[edge.output]} " if edge.output in outputs else ""
            yield f"    when port.{names[edge.input]} to {states[edge.target]}"
            yield f"      name {titles[title]}: begin {action}end;"
