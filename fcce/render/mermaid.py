"""A suite as one Mermaid sequence diagram, with a band across it where each sequence starts."""

import re
from collections.abc import Iterator

from fcce.api.generate import Suite
from fcce.render.charts import Event, Lifeline, events, lifeline_name, lifelines
from fcce.wording import counted

_NOT_PLAIN = re.compile(r"[^\w .,()\[\]?'=+:^-]|:(?! )|(?<=\bwrap):|(?<=\bnowrap):", re.IGNORECASE)
_ARROWS = {"send": "-)", "lose": "-x"}


def mermaid_pieces(suite: Suite) -> Iterator[str]:
    steps = dict.fromkeys(step for _, _, moves in suite.walks() for step, _ in moves)
    lines = lifelines(event for step in steps for event in events(step)) or [None]
    ids = {line: f"p{number}" for number, line in enumerate(lines)}
    texts = {step: "".join(_statement(event, ids) for event in events(step)) for step in steps}
    yield "sequenceDiagram\n"
    yield from (f"  participant {ids[line]} as {_escaped(lifeline_name(line))}\n" for line in lines)
    everyone = ",".join(dict.fromkeys([ids[lines[0]], ids[lines[-1]]]))
    for name, start, moves in suite.walks():
        title = _escaped(f"{name}: {counted(len(moves), 'step')} from c{start}")
        yield f"  rect rgba(128, 128, 128, 0.2)\n    Note over {everyone}: {title}\n  end\n"
        yield from (texts[step] for step, _ in moves)


def _statement(event: Event, ids: dict[Lifeline, str]) -> str:
    source, target = ids[event.source], ids[event.target]
    what = f"Note over {source}" if event.kind == "fire" else f"{source}{_ARROWS[event.kind]}{target}"
    return f"  {what}: {_escaped(event.text)}\n"


def _escaped(text: str) -> str:
    """As entity codes, all that Mermaid could take for markup, a comment or the end of a statement."""
    return _NOT_PLAIN.sub(lambda match: f"#{ord(match[0])};", text)
