"""Small random specifications. The same seed and style always give the same text and settings."""

from dataclasses import dataclass, field, replace
from random import Random
from typing import NamedTuple

from estelle.checker.specification import check
from estelle.codegen.functions import translated
from estelle.space.search import Search
from estelle.space.space import Space
from estelle.support.diagnostics import Source
from estelle.support.settings import Limits, Settings
from estelle.support.watch import Watch
from estelle.syntax.parser import parse

STYLES = ("flat", "nested", "dynamic", "data", "arithmetic", "racing")
"""Plain systems; hierarchies; changing structure; Pascal's data; whole numbers; modules that only talk.

The style `crossing`, which is not among these, has arrivals that hide steps.
"""
_DELAYS = ["delay(1)", "delay(0, *)", "delay(0)", "delay(x)"]
_TIMED_DELAYS = [*_DELAYS, "delay(2)", "delay(3)", "delay(1, 2)", "delay(0, 2)", "delay(2, *)", "delay(x, 3)"]

_ROLES = {"p": "a", "q": "b", "r": "a", "s": "b"}
_CHANNEL = """type small = 0..2; bit = 0..1;
  pair = record x, y: bit end;
  either = record case tag: boolean of true: (yes: bit); false: (no: bit) end;
channel link(a, b); by a, b: ping; pong; data(v: bit); wide(w: 0..20);"""
_DATA = """var row: array [bit] of bit; two: pair; alt: either; ptr: ^bit; k: bit;
procedure put(var target: bit; source: bit); begin target := source end;
procedure flip(var target: bit); begin target := 1 - target end;
procedure leave; label 9; begin if x = 0 then goto 9; y := 1; 9: end;
procedure down(n: bit; var target: bit); begin if n = 0 then target := y else down(n - 1, row[0]) end;
procedure twice(procedure action); begin action; action end;
function peek: bit; begin peek := row[1] end;
function touch: bit; begin k := 0; touch := 1 end;"""
_DATA_START = (
    "row[0] := 0; row[1] := 1; two.x := 0; two.y := 0; alt.tag := true; alt.yes := 0; new(ptr); ptr^ := 0;"
)
_DATA_PLACES = ("y", "row[0]", "row[1]", "row[y]", "two.x", "two.y", "alt.yes", "ptr^", "k")
_DATA_STATEMENTS = (
    "put({place}, {bit})",
    "flip({place})",
    "leave",
    "twice(leave)",
    "down({bit}, {place})",
    "for k := 0 to {bit} do row[k] := {bit}",
    "with two do begin x := {bit}; y := x end",
    "begin alt.tag := true; alt.yes := {bit} end",
    "begin alt.no := {bit}; alt.tag := false end",
    "alt.yes := {bit}",
    "begin new(ptr); ptr^ := {bit} end",
    "case {bit} of 0: {place} := 1; 1: {place} := {bit} end",
    "repeat {place} := {bit} until true",
    "writeln({place})",
    "all j: bit do row[j] := {bit}",
)
_RANGES = ((-3, 4), (0, 6), (-9, -2), (5, 12), (-300, 300), (0, 1000), (-70000, 5), (-(2**31) + 1, 2**31 - 1))


class RandomSpec(NamedTuple):
    text: str
    settings: Settings

    def search(self, limit=2000, **changes):
        """A finished search, which is partial if there are more than `limit` configurations."""
        specification = check(parse(Source("random.stl", self.text)), {}, {})
        program = translated(specification, replace(self.settings, **changes))
        return Search(Space(program, Watch(Limits(limit, branching=2000)))).run()


def random_spec(seed, style=None, timed=False):
    """Without a style, seeds take turns through them. A `timed` one mostly has exact timeouts."""
    return _Writer(Random(seed), style or STYLES[seed % len(STYLES)], timed).specification()


@dataclass
class _Module:
    name: str
    kind: str
    ports: list[str]
    children: list[_Module] = field(default_factory=list)
    runs: bool = True
    external: bool = False
    internal: list[str] = field(default_factory=list)
    ranges: dict[str, tuple[int, int]] = field(default_factory=dict)


class _Writer:
    def __init__(self, random, style, timed):
        self.random, self.style, self.timed = random, style, timed
        self.pick = random.choice
        self.count = 0
        self.is_pascal = style in ("data", "arithmetic")
        self.listening = 0.2 if self.is_pascal else self.pick([0.3, 0.5])
        # Each specification leaves some features out, or those that forbid a reduction would hide the rest.
        self.priorities, self.delays, self.common, self.faults = (self.pick(odds) for odds in [(0, 0.4)] * 4)
        if style == "racing":
            self.faults, self.listening = 0, 0.6
        if style == "crossing":
            self.faults, self.listening = 0, 0.5
        if timed:
            self.priorities, self.delays = 0.5, self.pick([0.3, 0.7])

    def chance(self, probability):
        return self.random.random() < probability

    def specification(self):
        kind = self.pick(
            ["", "", "", "systemactivity", "systemprocess"]
            if self.style not in ("flat", "racing", "crossing")
            else [""]
        )
        root = _Module("random", kind, [], runs=bool(kind) and self.chance(0.3))
        sizes = {
            "flat": (2, 3, 3, 4),
            "nested": (2, 2, 3),
            "dynamic": (2, 2, 3),
            "racing": (2, 3),
            "crossing": (2, 2, 3),
        }.get(self.style, (1, 2))
        root.children = [self.module(kind, 1) for _ in range(self.pick(sizes))]
        lines = [
            f"specification random {kind};",
            "default individual queue;",
            _CHANNEL,
            *self.body(root),
            "end.",
        ]
        names = [f"v{child.name}" for child in root.children]
        settings = Settings(
            queue_bound=self.pick([1, 1, 2, 2, 3]),
            max_instances=self.pick([1, 2]),
            timeouts=self.pick(["any", "idle"]),
            closed=self.chance(0.4),
            components=tuple(self.random.sample(names, min(2, len(names)))) if self.chance(0.12) else (),
        )
        if self.timed:
            timeouts, inputs = self.pick(["exact"] * 4 + ["any", "idle"]), self.pick(["any", "any", "rest"])
            settings = replace(settings, timeouts=timeouts, inputs=inputs)
        return RandomSpec("\n".join(lines), settings)

    def module(self, parent_kind, depth):
        self.count += 1
        kinds = ["activity"] if "activity" in parent_kind else ["activity", "process", "process"]
        kind = self.pick(kinds) if parent_kind else "system" + self.pick(kinds)
        module = _Module(f"m{self.count}", kind, list(_ROLES)[: self.pick([2, 2, 3, 4])])
        nesting = {"nested": 0.55, "dynamic": 0.55, "racing": 0.3, "crossing": 0.4}.get(self.style, 0)
        if self.chance(nesting / depth**2) and self.count < 6:
            module.children = [self.module(kind, depth + 1) for _ in range(self.pick([1, 2, 2, 3]))]
            module.runs = self.chance(0.9 if self.style == "dynamic" else 0.5)
            module.internal = ["s"] if "s" not in module.ports and self.chance(0.4) else []
        else:
            module.external = self.chance(0.04)
        return module

    def points(self, names):
        queue = " common queue"
        return " ".join(
            f"{name}: link({_ROLES[name]}){queue * self.chance(1.5 * self.common)};" for name in names
        )

    def declaration(self, module):
        name = module.name
        yield f"module {name} {module.kind}; ip {self.points(module.ports)} export e: bit; end;"
        if module.external:
            yield f"body b{name} for {name}; external;"
        else:
            yield from (f"body b{name} for {name};", *self.body(module), "end;")

    def body(self, module):
        for child in module.children:
            yield from self.declaration(child)
            yield f"modvar v{child.name}: {child.name};"
        if module.internal:
            yield f"ip {self.points(module.internal)}"
        start = ["e := 0"] if module.ports else []
        states = [
            f"s{number}"
            for number in range(
                self.pick([1, 2] if self.style in ("racing", "crossing") else [1, 2, 3, 3, 4])
            )
        ]
        if module.runs:
            yield f"var x: small; y: bit; state {', '.join(states)};"
            start += ["x := 0", *(["y := 0"] if not self.chance(self.faults / 3) else [])]
            if self.style == "data":
                yield _DATA
                start += [_DATA_START + " k := 0"]
            if self.style == "arithmetic":
                module.ranges = {name: self.pick(_RANGES) for name in ("i", "n", "u")}
                yield "var " + " ".join(
                    f"{name}: {low}..{high};" for name, (low, high) in module.ranges.items()
                )
                start += [f"{name} := {self.near_zero(*module.ranges[name])}" for name in ("i", "n")]
        start += [f"init v{child.name} with b{child.name}" for child in module.children]
        yield "initialize"
        for _ in range(1 + self.chance(0.07)):
            yield f"{f'to {self.pick(states)}' if module.runs else ''} begin"
            yield from (f"  {statement};" for statement in [*start, *self.wiring(module)])
            yield "end;"
        for port in module.ports + module.internal if module.runs else ():
            if self.chance(0.3):
                yield f"trans when {port}.ping begin end;"
            elif self.style == "crossing" and self.chance(0.7):
                yield f"trans to {self.pick(states)} when {port}.ping priority {self.pick([0, 1])} begin end;"
        for number in range(len(states) + self.pick([0, 1, 2, 3]) + 3 * self.is_pascal if module.runs else 0):
            yield from self.transition(module, states, number)

    def near_zero(self, low, high):
        return max(low, min(high, self.random.randint(-4, 4)))

    def ends(self, module):
        children = [f"v{child.name}.{port}" for child in module.children for port in child.ports]
        return children, children + module.internal

    def wiring(self, module):
        children, free = self.ends(module)
        self.random.shuffle(free)
        for port in module.ports:
            fitting = [end for end in free if end in children and _role(end) == _role(port)]
            if fitting and self.chance(0.5):
                free.remove(fitting[0])
                yield f"attach {port} to {fitting[0]}"
        sides = ([end for end in free if _role(end) == role] for role in "ab")
        for first, second in zip(*sides, strict=False):
            if self.chance(0.85):
                yield f"connect {first} to {second}"

    def transition(self, module, states, number):
        clauses, bits, ports = [], [], module.ports + module.internal
        if not self.chance(0.1):
            # The first few make a ring, so that most states are reached.
            source = states[number] if number < len(states) else self.pick(states)
            clauses.append(f"from {', '.join(dict.fromkeys([source, self.pick([source] * 9 + states)]))}")
        following = states[(number + 1) % len(states)]
        clauses.append(f"to {following if self.chance(0.7) else self.pick([*states, 'same'])}")
        if ports and self.chance(self.listening if number else self.listening / 3):
            interaction = self.pick(
                ["ping"] * 10 + ["pong", "data", "data"] + ["wide"] * (self.style == "data") * 3
            )
            clauses.append(f"when {self.pick(ports)}.{interaction}")
            bits += {"data": ["v"], "wide": ["ord(w > x)", "ord(w = y)"]}.get(interaction, [])
            clauses += [self.pick(_TIMED_DELAYS)] if self.timed and self.chance(0.1) else []
        elif self.chance(self.delays):
            clauses.append(self.pick(_TIMED_DELAYS if self.timed else _DELAYS))
        if self.chance(0.12):
            clauses.append("any c: bit do")
            bits.append("c")
        if self.chance(0.25 if number >= len(states) else 0.1):
            clauses.append(f"provided {self.condition(module, bits)}")
        if self.chance(self.priorities):
            clauses.append(f"priority {self.pick([0, 1, 2])}")
        yield f"trans {' '.join(clauses)} begin"
        for _ in range(
            self.pick(
                [1, 1, 2]
                if self.style in ("flat", "nested")
                else [1]
                if self.style == "racing"
                else [1, 2, 3]
            )
        ):
            yield f"  {self.statement(module, bits)};"
        yield "end;"

    def bit(self, module, bits):
        options = ["0", "1", "y", "1 - y", "x mod 2", *bits, *bits]
        options += [f"v{child.name}.e" for child in module.children] + ["e"] * bool(module.ports)
        if self.style == "data":
            options += [*_DATA_PLACES, "peek", "touch"]
        return self.pick(options)

    def number(self, depth=2):
        if depth == 0 or self.chance(0.25):
            return self.pick(["i", "i", "n", "n", "x", "1", "2", "3", "7", "(-2)"] + ["u"] * self.chance(0.2))
        if self.chance(0.15):
            return f"({self.number(depth - 1)} {self.pick(['div 2', 'div (-3)', 'mod 3'])})"
        if self.chance(0.2):
            return f"{self.pick(['abs', 'sqr', 'succ', 'pred', '0 - '])}({self.number(depth - 1)})".join("()")
        operator = self.pick(["+", "-", "*"] * 3 + ["div", "mod"])
        return f"({self.number(depth - 1)} {operator} {self.number(depth - 1)})"

    def condition(self, module, bits):
        if module.ranges and self.chance(0.8):
            relation = f"{self.number(1)} {self.pick(['=', '<>', '<', '<=', '>', '>='])} {self.number(1)}"
            return self.pick([relation] * 4 + [f"odd({self.number(1)})", f"{self.number(1)} in [-1..2, n]"])
        return self.pick(
            [f"x {self.pick(['<', '<>', '='])} {self.pick('12')}", f"{self.bit(module, bits)} = 0"]
        )

    def statement(self, module, bits, depth=0):
        if self.style == "crossing":
            return f"output {self.pick(module.ports + module.internal)}.ping" * self.chance(0.7)
        if self.style == "racing":
            if module.children and self.chance(0.4):
                return self.restructuring(module)
            return f"output {self.pick(module.ports + module.internal)}.ping" * self.chance(0.5)
        if depth < 2 and self.chance(0.12):
            then, otherwise = (self.statement(module, bits, depth + 1) for _ in range(2))
            ending = f"\n  else {otherwise}" * self.chance(0.5)
            return f"if {self.condition(module, bits)} then\n  begin {then} end{ending}"
        if self.chance(self.faults / 4):
            return self.pick(["x := x + 1", "y := 1 div x", "y := x"])
        if module.ranges and self.chance(0.75):
            return self.calculation(module)
        if self.style == "data" and module.runs and self.chance(0.7):
            text = self.pick([*_DATA_STATEMENTS, *["{place} := {bit}"] * 8])
            while "{" in text:
                text = text.replace("{place}", self.pick(_DATA_PLACES), 1)
                text = text.replace("{bit}", self.bit(module, bits), 1)
            return text.replace("touch", "peek") if text.startswith("for k") else text  # It changes k.
        if self.style == "dynamic" and module.children and self.chance(0.6):
            return self.restructuring(module)
        ports = module.ports + module.internal
        if ports and self.chance(0.25 if self.is_pascal else 0.5):
            interaction = self.pick(["ping"] * 7 + ["pong", f"data({self.bit(module, bits)})"])
            return f"output {self.pick(ports)}.{interaction}"
        targets = ["y", "y", *["e"] * bool(module.ports), *(f"v{child.name}.e" for child in module.children)]
        assignment = f"{self.pick(targets)} := {self.bit(module, bits)}"
        choice = "forone f: small suchthat f <> x do x := f"
        return self.pick([assignment] * 3 + ["x := (x + 1) mod 3", "x := 0", choice])

    def calculation(self, module):
        name = self.pick(["i", "i", "n", "n", "u"])
        low, high = module.ranges[name]
        size = min(high - low + 1, self.pick([5, 8, 13]))
        first = max(low, min(high - size + 1, self.pick([-size // 2, low, high])))
        wrapped = f"{name} := {self.number()} mod {size} + ({first})"
        counted = (
            f"{name} := ({name} {self.pick(['+ 1', '* 3 + 1', '- 2', '+ x + 1'])}) mod {size} + ({first})"
        )
        return self.pick(
            [wrapped] * 3
            + [counted] * 3
            + [f"{name} := n + {self.number()}", f"{name} := {self.pick('inu')}"]
        )

    def restructuring(self, module):
        child = self.pick(module.children)
        variable, (_, ends) = f"v{child.name}", self.ends(module)
        own = f"{variable}.{self.pick(child.ports)}"
        create = f"init {variable} with b{child.name}"
        options = [
            f"release {variable}",
            f"terminate {variable}",
            create,
            f"disconnect {own}",
            f"detach {own}",
        ]
        options += [f"all o: {child.name} do release o", f"begin release {variable}; {create} end"]
        for port in (port for port in module.ports if _role(port) == _role(own)):
            options += [f"detach {port}", f"begin detach {port}; {create}; attach {port} to {own} end"]
            options += [f"begin detach {port}; disconnect {own}; attach {port} to {own} end"]
        for end in [end for end in ends if _role(end) != _role(own)][:2]:
            options += [f"begin disconnect {own}; disconnect {end}; connect {own} to {end} end"]
        return self.pick(options)


def _role(point):
    return _ROLES[point[-1]]
