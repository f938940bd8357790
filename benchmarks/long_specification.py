"""Print a specification of at least LINES lines: python -m benchmarks.long_specification [LINES]

A token goes round a ring of stations. Each has a body of its own, so the text is long and the graph is
small: what takes time is reading, checking and compiling it.
"""

import math

import click

STAGES = 10

OPENING = """\
{{ fcce explore: configurations={size} edges={size} deadlocks=0 cut=0

  A token ring of {stations} stations, each with a body of its own. }}
specification long_ring;
default individual queue;
const stations = {stations};
type place = 1..stations; load = 0..99;

channel wire(source, sink);
  by source: token(weight: load);

module station systemactivity;
  ip incoming: wire(sink); outgoing: wire(source);
end;
"""

BODY = """
body station{number} for station;
  var held: load;
  state idle, {stages};

  pure function mixed(a, b: load): load;
  begin
    mixed := (a * {number} + b) mod 100
  end;

  initialize to {start} begin held := 0 end;

  trans
    from idle to stage0 when incoming.token
      name take: begin held := weight end;
{steps}\
    from stage{last} to idle
      name pass: begin output outgoing.token(held); held := 0 end;
end;
"""

STEP = """\
    from stage{stage} to stage{following} provided held <= 99
      name work{stage}: begin
        if odd(held) then held := mixed(held, {stage})
        else held := mixed({following}, held)
      end;
"""

CLOSING = """
modvar ring: array [place] of station;
initialize begin
{inits}\
  all i: place do connect ring[i].outgoing to ring[i mod stations + 1].incoming
end;
end.
"""


def body(number: int) -> str:
    steps = "".join(STEP.format(stage=stage, following=stage + 1) for stage in range(STAGES))
    stages = ", ".join(f"stage{stage}" for stage in range(STAGES + 1))
    text = BODY.format(
        number=number, stages=stages, steps=steps, last=STAGES, start="stage0" if number == 1 else "idle"
    )
    # The first station drops the token's weight, so that every round is the same.
    return text.replace("held := weight", "held := 0") if number == 1 else text


def long_specification(lines: int = 5_000) -> str:
    stations = max(2, math.ceil(lines / (body(1).count("\n") + 1)))
    numbers = range(1, stations + 1)
    inits = "".join(f"  init ring[{number}] with station{number};\n" for number in numbers)
    opening = OPENING.format(stations=stations, size=stations * (STAGES + 2))
    return opening + "".join(map(body, numbers)) + CLOSING.format(inits=inits)


@click.command(help=__doc__)
@click.argument("lines", default=5_000)
def main(lines: int) -> None:
    print(long_specification(lines), end="")


if __name__ == "__main__":
    main()
