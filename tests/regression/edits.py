"""Seeded edits of random specifications, and what must hold of any selection."""

from contextlib import suppress
from dataclasses import asdict, replace
from random import Random

import fcce
from fcce_generators.mutation.mutants import changed
from fcce_generators.mutation.operators import OPERATORS
from fcce_generators.mutation.sites import Sites
from tests.random_specs import random_spec
from tests.support import ROOT, SPECS, from_text

PROTOCOLS = [ROOT / "examples" / "turnstile.stl", SPECS / "inres.stl", SPECS / "daemon_game.stl"]
LIMITS = fcce.Limits(configurations=1500, branching=2000)


def load(text, settings):
    return from_text(text, limits=LIMITS, **asdict(settings))


def edited(specification, random):
    model = specification.model
    sites = Sites(model, model.bodies)
    while True:
        changes = list(random.choice(list(OPERATORS.values())).changes(sites))
        with suppress(fcce.InputError, IndexError):
            if (text := changed(model.source.text, random.choice(changes))) != model.source.text:
                return load(text, specification.settings)


def versions(seed):
    """One to three edits apart. Every other pair is turned round, so that deletions become insertions."""
    random = Random(seed)
    text, settings = random_spec(seed // 2)
    if seed % 8 >= 6:
        text, settings = random.choice(PROTOCOLS).read_text(), fcce.Settings()
    first = last = load(text, replace(settings, closed=seed % 8 < 4 and not settings.components))
    for _ in range(random.choice([1, 1, 2, 3])):
        last = edited(last, random)
    return (first, last) if seed % 2 else (last, first)


def runs_of(specification, seed):
    """Short ones, so that some miss an edit."""
    runs = [run for steps in (1, 4, 14) for run in fcce.simulate(specification, 4, steps, seed + steps)]
    return [run.model_copy(update={"id": f"t{number}"}) for number, run in enumerate(runs, 1)]


def checked(seed):
    old, new = versions(seed)
    if not (old.space().initial_count and new.space().initial_count):
        return None
    result = fcce.regress(old, new, runs_of(old, seed), budget=300, examine=seed % 3 == 0)
    assert set(result.revealing) <= set(result.traversing) == set(result.selected)
    assert result.changes or not result.selected
    assert not result.updated or not fcce.score(new, result.updated, "all-states").impossible
    return result
