"""Several threads number the nodes, and find the edges, just as one does."""

import ctypes
import operator
from _thread import interrupt_main
from dataclasses import replace
from functools import partial

import numpy as np
import pytest

import fcce
from estelle.jit.sharing import Callback
from estelle.runtime.values import spell_step
from estelle.space import crew, search
from estelle.space.search import Search
from tests.support import MODELS, SPECS, from_text


@pytest.fixture
def shifts(monkeypatch):
    """Makes small graphs use threads, in tiny chunks. Gives how many sources each shift expanded."""
    counts, shift = [], crew.Crew.shift
    monkeypatch.setattr(search, "LARGE", 0)
    monkeypatch.setattr(search, "_FEW_MISSES", 10**9)
    monkeypatch.setattr(crew, "LEAST_FRONTIER", 3)
    monkeypatch.setattr(crew, "CHUNK_ENTRIES", 32)
    monkeypatch.setattr("estelle.space.space._LARGEST_BATCH", 1)
    monkeypatch.setattr(crew.Crew, "shift", lambda *given: counts.append(shift(*given)) or counts[-1])
    return counts


def found(specification, jobs, keeps_edges, most):
    space = replace(specification, limits=fcce.Limits(most, jobs=jobs)).space()
    whole = Search(space, keep_edges=keeps_edges).run(most // 3).run()
    graph, nodes = whole.exploration(), space.nodes
    uses = [sorted((spell_step(step), node) for step, node in graph.first_uses(fate)) for fate in (0, -1, -2)]
    some = [space.configuration(node).describe() for node in range(0, len(nodes), 97)]
    result = [whole.expanded, nodes.totals, nodes.parents, nodes.exits[: whole.expanded], uses, some]
    if keeps_edges:
        offsets, targets, steps = whole.successors()
        result += [offsets, targets, np.array(list(map(spell_step, space.steps)))[steps]]
    return [np.asarray(each).tolist() if isinstance(each, np.ndarray) else each for each in result]


@pytest.mark.parametrize(
    ("path", "options", "most"),
    [
        (MODELS / "philosophers.stl", {"constants": {"N": 5}}, 25_000),
        (MODELS / "window.stl", {}, 30_000),
        (MODELS / "workers.stl", {"constants": {"N": 7}, "max_instances": 6}, 100_000),
        (MODELS / "window.stl", {"timeouts": "exact"}, 30_000),
        (SPECS / "inres.stl", {}, 12_000),
    ],
    ids=lambda value: getattr(value, "stem", ""),
)
@pytest.mark.parametrize("keeps_edges", [False, True])
def test_the_graph_is_the_same(shifts, path, options, most, keeps_edges):
    specification = fcce.load(path, **options)
    alone = found(specification, 1, keeps_edges, most)
    assert not shifts
    assert found(specification, 3, keeps_edges, most) == alone
    assert sum(shifts) > 100 or (shifts and "timeouts" in options)  # New zones keep ending the shifts.


def test_a_ctrl_c_that_comes_while_a_kernel_runs_is_not_lost():
    teacher = fcce.load(MODELS / "window.stl").space().teacher
    call_back = partial(Callback(teacher.address()), (ctypes.c_int64 * 4)())
    for _ in range(2):  # No Python runs between the two calls.
        assert list(map(operator.call, [interrupt_main, call_back])) == [None, 0]
        with pytest.raises(KeyboardInterrupt):
            teacher.raise_any_error()


def test_a_late_part_of_a_wide_step_is_known_to_have_fired(monkeypatch):
    monkeypatch.setattr(search, "LARGE", 0)
    text = """specification wheels systemprocess;
      module wheel process; end;
      body turning for wheel; var angle: 0..9000;
        initialize begin angle := 0 end;
        trans provided angle < 9000 name turn: begin angle := angle + 1 end;
              provided angle = 9000 name stop: begin end;
      end;
      modvar a, b: wheel;
      initialize begin init a with turning; init b with turning end; end."""
    graph = Search(from_text(text).space(), keep_edges=False).run().exploration()
    uses = {step[0].name: node for step, node in graph.first_uses()}
    assert uses == {"a.turn": 0, "b.turn": 0, "a.stop": 9000, "b.stop": 9000}
