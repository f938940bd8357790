"""A suite as one Mermaid sequence diagram, with a band across it where each sequence starts."""

import re
from collections.abc import Iterator, Sequence

from estelle.space.walks import Walk
from fcce.formats.charts import Lifeline, Mark, lifeline_name, lifelines, marks
from fcce.formats.timing import Timings
from fcce.wording import counted

_NOT_PLAIN = re.compile(r"[^\w .,()\[\]?'=+:^-]|:(?! )|(?<=\bwrap):|(?<=\bnowrap):", re.IGNORECASE)
_ARROWS = {"send": "-)", "lose": "-x"}


def mermaid_pieces(walks: Sequence[Walk]) -> Iterator[str]:
    steps = dict.fromkeys(arc.step for walk in walks for arc in walk.arcs())
    lines = lifelines(mark for step in steps for mark in marks(step)) or [None]
    ids = {line: f"p{number}" for number, line in enumerate(lines)}
    texts = {step: "".join(_statement(mark, ids) for mark in marks(step)) for step in steps}
    yield "sequenceDiagram\n"
    yield from (f"  participant {ids[line]} as {_escaped(lifeline_name(line))}\n" for line in lines)
    everyone = ",".join(dict.fromkeys([ids[lines[0]], ids[lines[-1]]]))
    timings = Timings()
    for walk in walks:
        title = _escaped(f"{walk.id}: {counted(len(walk.steps), 'step')} from c{walk.start}")
        yield f"  rect rgba(128, 128, 128, 0.2)\n    Note over {everyone}: {title}\n  end\n"
        remarks = timings.remarks(walk)
        for position, arc in enumerate(walk.arcs()):
            if position in remarks:
                yield f"  Note over {everyone}: {_escaped(remarks[position])}\n"
            yield texts[arc.step]


def _statement(mark: Mark, ids: dict[Lifeline, str]) -> str:
    source, target = ids[mark.source], ids[mark.target]
    what = f"Note over {source}" if mark.kind == "fire" else f"{source}{_ARROWS[mark.kind]}{target}"
    return f"  {what}: {_escaped(mark.text)}\n"


def _escaped(text: str) -> str:
    """Write as entity codes whatever Mermaid could take for syntax."""
    return _NOT_PLAIN.sub(lambda match: f"#{ord(match[0])};", text)
