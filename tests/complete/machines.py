"""Random Mealy machines, and a judge of suites that shares nothing with the generator."""

from collections import defaultdict
from itertools import product

from fcce_generators.complete.machine import Mealy


def random_machine(random, states, inputs, outputs):
    def table(values):
        return [[random.randrange(values) for _ in range(inputs)] for _ in range(states)]

    return Mealy(table(states), table(outputs))


def answers(machine, word):
    state, heard = 0, []
    for symbol in word:
        heard.append(machine.outputs[state][symbol])
        state = machine.targets[state][symbol]
    return heard


def are_equivalent(one, other):
    seen = {(0, 0)}
    for left, right in (queue := [(0, 0)]):
        if one.outputs[left] != other.outputs[right]:
            return False
        following = set(zip(one.targets[left], other.targets[right], strict=True)) - seen
        seen |= following
        queue += following
    return True


def single_faults(machine):
    """Each transition, with the machine that has another target there, another output, or a new one."""
    values = {"targets": len(machine.states), "outputs": max(map(max, machine.outputs)) + 2}
    for (name, count), state, symbol in product(values.items(), machine.states, machine.inputs):
        table = getattr(machine, name)
        for value in set(range(count)) - {table[state][symbol]}:
            row = [*table[state][:symbol], value, *table[state][symbol + 1 :]]
            yield (state, symbol), machine._replace(**{name: [*table[:state], row, *table[state + 1 :]]})


def survivors(machine, words, faults):
    taking = defaultdict(dict)
    for word in words:
        state, heard = 0, answers(machine, word)
        for symbol in word:
            taking[state, symbol][word] = heard
            state = machine.targets[state][symbol]
    for transition, mutant in faults:
        passes = all(answers(mutant, word) == heard for word, heard in taking[transition].items())
        if passes and not are_equivalent(machine, mutant):
            yield mutant


def impostor(machine, words, states):
    """Tries every machine of so many states for one that passes and differs, filling it in as tests run."""
    steps = [
        (position == 0, *step)
        for w in words
        for position, step in enumerate(zip(w, answers(machine, w), strict=True))
    ]

    def search(table, used, done, state):
        for position in range(done, len(steps)):
            is_first, symbol, output = steps[position]
            state = 0 if is_first else state
            if (state, symbol) not in table:
                tries = (
                    search(
                        table | {(state, symbol): (target, output)},
                        max(used, target + 1),
                        position + 1,
                        target,
                    )
                    for target in range(min(used + 1, states))
                )
                return next(filter(None, tries), None)
            state, given = table[state, symbol]
            if given != output:
                return None
        # A transition that no test took may do anything, so it gives an output that is wrong everywhere.
        rows = [[table.get((s, symbol), (0, -1)) for symbol in machine.inputs] for s in range(used)]
        found = Mealy(*([[cell[part] for cell in row] for row in rows] for part in (0, 1)))
        return None if are_equivalent(machine, found) else found

    return search({}, 1, 0, 0)
