"""Small specifications, and adapters for them."""

from collections import deque

import fcce
from tests.support import ROOT, from_text

EXAMPLES = ROOT / "examples"


def machine(transitions, *, declarations="", start="", **settings):
    """One instance with the states s0 to s3, and the open points p and q."""
    text = f"""specification small; default individual queue; timescale seconds;
    channel talk(user, server); by user: a; b; c; put(n: integer); by server: x; y; z; got(n: integer);
    module m systemactivity; ip p, q: talk(server); end;
    body mb for m; {declarations} state s0, s1, s2, s3; initialize to s0 begin {start} end;
      trans {transitions} end;
    modvar it: m; initialize begin init it with mb end; end."""
    return from_text(text, **settings)


def output(name, point="p", **parameters):
    return {"point": point, "interaction": name, "parameters": parameters}


class Scripted:
    """Answers the n-th input since its reset with the outputs that the n-th word spells."""

    def __init__(self, *answers):
        self.answers = answers
        self.sent = []

    def reset(self):
        self.left, self.outputs = deque(self.answers), deque()

    def send(self, message):
        self.sent.append(message)
        self.outputs += map(output, self.left.popleft() if self.left else "")

    def receive(self, timeout):
        return self.outputs.popleft() if self.outputs else None


def typed(names):
    return fcce.Source("typed", names)


def only_test(specification, names, **options):
    (test,) = fcce.run(specification, typed(names), criteria=None, **options).record.tests
    return test
