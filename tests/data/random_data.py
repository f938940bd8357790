"""Random specifications whose inputs are wide enough to be solved for, and few enough to list."""

from random import Random

DOMAINS = {"a": "0..11", "b": "-5..6", "w": "0..30", "c": "'a'..'l'"}
_HEAD = """specification data; default individual queue;
type flag = (x, y, z, t); flags = set of flag; pair = record w: 0..30; on: boolean end;
channel outer(u, s); by u: two(a: 0..11; b: -5..6); one(r: pair); marked(c: 'a'..'l'; f: flags);
  by s: say(v: integer);
channel inner(u, s); by u: pass(w: 0..30);
module front systemactivity; ip p: outer(s); o: inner(u); end;
module back systemactivity; ip i: inner(s); end;
"""
_DECLARATIONS = """var kept: 0..30; bit: 0..1; table: array [0..3] of 0..5; state s0, s1, s2;
function twice(n: integer): integer; begin if n > 9 then twice := n else twice := 2 * n end;
function sum(n: integer): integer; var k, s: integer;
begin s := 0; for k := 1 to n mod 5 do s := s + k; sum := s end;
initialize to s0 begin kept := 0; bit := 0; all k: 0..3 do table[k] := (k * 3) mod 5 end;
"""
_FIELDS = {
    "p.two": (["a", "b"], []),
    "p.one": (["r.w"], ["r.on"]),
    "p.marked": (
        ["(ord(c) - 97)"],
        ["(x in f)", "(f = [y])", "(f >= [z, t])", "(f * [x, y] = [])", "(c in ['b'..'d'])"],
    ),
    "i.pass": (["w"], []),
    None: (["bit"], []),
}


def random_data(seed, keeps=False):
    """Unless it `keeps` them, no input outlives its step."""
    writer = _Writer(Random(seed), keeps)
    front = writer.body(["p.two", "p.one", "p.marked", *[None] * keeps], 5)
    back = writer.body(["i.pass"], 2)
    return f"""{_HEAD}body fb for front; {front} end;\nbody bb for back; {back} end;
    modvar m: front; n: back; initialize begin init m with fb; init n with bb; connect m.o to n.i end; end."""


class _Writer:
    def __init__(self, random, keeps):
        self.random, self.pick, self.keeps = random, random.choice, keeps

    def body(self, inputs, count):
        lines = [_DECLARATIONS]
        for number in range(count):
            self.when = self.pick(inputs)
            self.numbers, self.truths = _FIELDS[self.when]
            self.numbers = [*self.numbers, *self.numbers, *["kept"] * self.keeps]
            clauses = f"from s{number % 2 if count > 2 else 0} to s{self.pick('0011' if count > 2 else '0')}"
            clauses += f" when {self.when}" if self.when else ""
            clauses += f" provided {self.condition()}"
            lines.append(f"trans {clauses} begin\n{self.statement()};\n{self.statement()} end;")
        return "\n".join(lines)

    def number(self, depth=2):
        if depth == 0 or self.random.random() < 0.4:
            return self.pick(self.numbers)
        part, other, small = self.number(depth - 1), self.number(0), self.random.randint(2, 7)
        forms = [f"({part} + {other})", f"({part} - {small})", f"({part} * {small})", f"({part} mod {small})"]
        forms += [
            f"({part} div {small})",
            f"abs({part})",
            f"twice({part})",
            f"sum({part})",
            f"table[{part} mod 4]",
        ]
        return self.pick([*forms, f"({part} * {other})"])

    def condition(self, depth=1):
        if depth and self.random.random() < 0.4:
            return f"({self.condition(0)} {self.pick(['and', 'or', 'and not'])} {self.condition(0)})"
        if self.truths and self.random.random() < 0.4:
            return self.pick(self.truths)
        other = self.pick([self.number(1), *[str(self.random.randint(0, 24))] * 2])
        return f"({self.number()} {self.pick(['=', '<', '>', '>=', '<>'])} {other})"

    def statement(self, depth=1):
        if depth and self.random.random() < 0.5:
            one, other = self.statement(0), self.statement(0)
            if self.random.random() < 0.3:
                return f"case {self.number(1)} of 3, 7..9:\n{one}; 20:\n{other} otherwise\nbit := 0 end"
            return f"if {self.condition()} then\n{one} else\n{other}"
        value = self.number(1)
        forms = ["bit := 1 - bit", f"bit := ord({self.condition(0)})", f"bit := table[{value}] mod 2"]
        forms += [f"bit := (60 div ({value} - {self.random.randint(0, 15)})) mod 2"]
        if self.when != "i.pass":
            forms += [f"output p.say({value})"] * 2
            forms += [f"kept := {value} mod 31", f"output o.pass({value} mod 31)"] * 2 * self.keeps
        return self.pick(forms)
