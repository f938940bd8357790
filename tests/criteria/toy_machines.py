"""Random pairs of small machines, with an interpreter of their own that shares nothing with fcce.

It walks every short sequence and notes what each criterion should see, by source lines.
"""

from random import Random
from typing import NamedTuple

RELATIONS = {"=": {"eq"}, "<>": {"lt", "gt"}, "<": {"lt"}, ">=": {"eq", "gt"}}
CELLS = ("x", "y", "r[0]", "r[1]")
QUEUE_BOUND = 2

_HEAD = """specification toy; default individual queue; type bit = 0..1;
channel link(a, b); by a, b: m(v: bit);
module first systemactivity; ip p: link(a); u: link(a); end;
module second systemactivity; ip p: link(b); end;"""
_TAIL = """modvar a: first; b: second;
initialize begin init a with of_first; init b with of_second; connect a.p to b.p end; end."""


class Rule(NamedTuple):
    line: int
    source: int
    target: int
    point: str | None
    guard: list
    block: list


class Toy:
    def __init__(self, seed):
        self._random, self._lines = Random(seed), _HEAD.split("\n")
        self.machines = [
            self._machine("first", ["p", "u", "u", None]),
            self._machine("second", ["p", "p", None]),
        ]
        self.text = "\n".join([*self._lines, _TAIL])

    def _line(self, text):
        self._lines.append(text)
        return len(self._lines)

    def _machine(self, header, points):
        self._line(f"body of_{header} for {header}; var x, y: bit; r: array [bit] of bit; state s0, s1;")
        self._line("initialize to s0 begin")
        definitions = {cell: self._line(f"{cell} := 0;") for cell in CELLS}
        self._line("end;")
        rules = [self._rule(point) for point in points]
        self._line("end;")
        return definitions, rules

    def _term(self, point):
        return self._random.choice([*CELLS, "r[x]", "0", "1", "1", *["v"] * 4 * bool(point)])

    def _predicate(self, point):
        count = self._random.choice([1, 1, 2])
        return [
            (self._term(point), self._random.choice(list(RELATIONS)), self._term(point)) for _ in range(count)
        ]

    def _rule(self, point):
        source, target = self._random.choice([0, 0, 1]), self._random.randrange(2)
        guard = self._predicate(point) if self._random.random() < 0.6 else []
        clauses = f"when {point}.m " * bool(point) + f"provided {_spell(guard)}" * bool(guard)
        line = self._line(f"trans from s{source} to s{target} {clauses} begin")
        block = [self._statement(point, True) for _ in range(self._random.randint(1, 3))]
        self._line("end;")
        return Rule(line, source, target, point, guard, block)

    def _statement(self, point, may_branch):
        kind, term = self._random.choice(["set", "set", "output", *["if"] * may_branch]), self._term(point)
        if kind == "if":
            test = self._predicate(point)
            return kind, self._line(f"if {_spell(test)} then"), test, self._statement(point, False)
        if kind == "output":
            return kind, self._line(f"output p.m({term});"), term, None
        target = self._random.choice([*CELLS, "r[x]"])
        return kind, self._line(f"{target} := {term};"), term, target

    def seen_within(self, length, by_cell):
        """Tuples of a kind of requirement, its lines, and its outcome."""
        seen = {("statement", (line,), "") for defined, _ in self.machines for line in defined.values()}
        sides = [Side(0, dict.fromkeys(CELLS, 0), defined, (), None) for defined, _ in self.machines]
        level = [sides]
        for left in range(length, -1, -1):
            found = (self._steps(sides, who, left, seen, by_cell) for sides in level for who in (0, 1))
            level = list({repr(sides): sides for each in found for sides in each}.values())
        return seen

    def _steps(self, sides, who, left, seen, by_cell):
        side = sides[who]
        for rule in self.machines[who][1]:
            inputs = {None: [(None, ())], "p": side.queue[:1], "u": [(0, ()), (1, ())] * bool(left)}[
                rule.point
            ]
            for message in inputs if rule.source == side.state else ():
                firing = Firing(side, message, by_cell)
                holds = not rule.guard or firing.test(rule.guard, rule.line, "condition")
                # An input whose only takers are cut is neither taken nor refused.
                if rule.point != "u" or self._can_be_offered(sides, message):
                    seen |= firing.seen
                if holds and left:
                    after = firing.fire(rule)
                    other = sides[1 - who]
                    if not (firing.sent and len(other.queue) >= QUEUE_BOUND):
                        seen |= firing.seen
                        other = other._replace(queue=(*other.queue, *firing.sent))
                        yield [other, after] if who else [after, other]

    def _can_be_offered(self, sides, message):
        cut = []
        for rule in self.machines[0][1]:
            firing = Firing(sides[0], message, True)
            if (rule.point, rule.source) == ("u", sides[0].state) and firing.test(rule.guard, 0, "condition"):
                firing.fire(rule)
                cut.append(bool(firing.sent) and len(sides[1].queue) >= QUEUE_BOUND)
        return not cut or not all(cut)


def _spell(predicate):
    return " and ".join(f"({' '.join(comparison)})" for comparison in predicate)


class Side(NamedTuple):
    state: int
    values: dict
    defined: dict
    queue: tuple
    last: int | None


class Firing:
    def __init__(self, side, message, by_cell):
        self.side, self.by_cell = side, by_cell
        self.values, self.defined = dict(side.values), dict(side.defined)
        self.parameter, self.origins = message
        self.fresh, self.sent, self.seen = set(), [], set()

    def note(self, kind, lines, outcome=""):
        self.seen.add((kind, tuple(dict.fromkeys(lines)), outcome))

    def cell(self, term):
        return f"r[{self.values['x']}]" if term == "r[x]" else term

    def value(self, term):
        return (
            self.parameter if term == "v" else int(term) if term.isdigit() else self.values[self.cell(term)]
        )

    def reads(self, term):
        return [] if term.isdigit() else ["x"] * (term == "r[x]") + [self.cell(term)]

    def sharing(self, cell):
        return [each for each in CELLS if each == cell or (each[0] == cell[0] and not self.by_cell)]

    def use(self, cells, line, part, outcome=""):
        for cell in cells:
            if cell == "v":
                for origin in self.origins:
                    self.note(f"message-{part}", [*origin, line], outcome)
                continue
            self.note("def", [self.defined[cell]])
            self.note("use", [self.defined[cell], line], outcome)
            for each in set(self.sharing(cell)) - self.fresh:
                self.note(f"action-{part}", [self.defined[each], line], outcome)

    def test(self, predicate, line, part):
        truth, cells, relations, truths = True, [], [], []
        for left, operator, right in predicate:
            cells += [*self.reads(left), *self.reads(right)] * truth
            relations.append(["eq", "gt", "lt"][self.value(left) - self.value(right)])
            truths.append("ft"[relations[-1] in RELATIONS[operator]])
            truth = truth and truths[-1] == "t"
        self.note("bor", [line], "-".join(truths))
        self.note("bro", [line], "-".join(relations))
        self.use(cells, line, part, str(truth).lower())
        return truth

    def reach(self, line, outcome=""):
        for definition in self.defined.values():
            self.note("potential-use", [definition, line], outcome)

    def fire(self, rule):
        self.reach(rule.line)
        if self.side.last:
            self.note("pair", [self.side.last, rule.line])
        for origin in self.origins:
            self.note("action-event", [origin[-1], rule.line])
        for statement in rule.block:
            self.run(*statement)
        return Side(rule.target, self.values, self.defined, self.side.queue[rule.point == "p" :], rule.line)

    def run(self, kind, line, operand, other):
        self.note("statement", [line])
        if kind == "if":
            truth = self.test(operand, line, "action")
            self.note("branch", [line], str(truth).lower())
            self.reach(line, str(truth).lower())
            if truth:
                self.run(*other)
            return
        self.use(self.reads(operand) + ["x"] * (other == "r[x]"), line, "action")
        if kind == "output":
            cells = (each for cell in self.reads(operand) for each in self.sharing(cell))
            origins = sorted({(self.defined[cell], line) for cell in cells}) or [(line,)]
            self.sent.append((self.value(operand), tuple(origins)))
        else:
            cell = self.cell(other)
            self.values[cell], self.defined[cell] = self.value(operand), line
            self.fresh.add(cell)
