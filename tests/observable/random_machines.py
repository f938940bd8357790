"""Small random machines behind open points. The same seed always gives the same text.

Each seed takes some of the features on which two accounts of what a tester sees could differ: choices, hidden
steps and their cycles, timers, undefined values, and a second point.
"""

from random import Random

_TEXT = """\
specification random;
default individual queue;
type bit = 0..1;
channel link(user, box); by user: a; b; by box: x; y(v: bit);
module box systemactivity; ip {points}: link(box); end;
body box_body for box;
  var n, unset: bit;
  state {states};
  initialize to s0 begin n := 0 end;
{transitions}
end;
modvar g: box;
initialize begin init g with box_body end;
end.
"""


def random_machine(seed):
    random = Random(seed)
    chooses, hides, waits, forgets = (random.random() < odds for odds in (0.5, 0.6, 0.3, 0.3))
    points = ["p", "q"][: 1 + (random.random() < 0.3)]
    states = [f"s{number}" for number in range(random.randint(2, 4))]

    def block():
        outputs = ["x", "x", "y(n)", "y(0)", "y(1)", *["y(unset)"] * 2 * forgets]
        statements = [f"output {random.choice(points)}.{random.choice(outputs)}" for _ in range(2)]
        return "; ".join(
            statements[: random.choice([0, 1, 1, 2])] + ["n := 1 - n"] * (random.random() < 0.15)
        )

    transitions = []
    for number, state in enumerate(states):
        clauses = [f"when {random.choice(points)}.{name}" for name in "ab" if random.random() < 0.85]
        if clauses and chooses and random.random() < 0.6:
            clauses.append(random.choice(clauses))
        if number and hides and random.random() < 0.5:
            clauses = [""] * random.choice([1, 1 + chooses]) + clauses[: random.choice([0, 0, 1])]
        if waits and random.random() < 0.4:
            clauses.append(f"delay({(2, 2, 5)[(seed + number) % 3]})")
        for position, clause in enumerate(clauses):
            target = random.choice(states) if position else states[(number + 1) % len(states)]
            transitions.append(f"  trans from {state} to {target} {clause} begin {block()} end;")
    return _TEXT.format(
        points=", ".join(points), states=", ".join(states), transitions="\n".join(transitions)
    )
