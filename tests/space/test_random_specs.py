"""The engine against a plain reference, against itself without its fast paths, and against its reductions."""

import pytest

from tests.random_specs import STYLES, random_spec
from tests.space.comparisons import (
    check_fast_paths,
    check_hopeless_stalls,
    check_recall,
    check_reductions,
    check_scheduling,
    check_stubbornness,
    check_termination,
    check_times,
)


def count_agreeing(check, style, seeds, timed=False):
    agreeing = 0
    for seed in seeds:
        try:
            agreeing += check(random_spec(seed, style, timed))
        except AssertionError as error:
            error.add_note(f"random_spec({seed}, {style!r}, {timed})")
            raise
    return agreeing


@pytest.mark.parametrize("style", STYLES)
def test_scheduling_matches_the_reference(style):
    assert count_agreeing(check_scheduling, style, range(4, 12)) >= 4


@pytest.mark.parametrize("style", ["flat", "crossing", "nested", "dynamic"])
def test_selections_and_zones_match_whole_number_clocks(style):
    assert count_agreeing(check_scheduling, style, range(18), timed=True) >= 8


@pytest.mark.parametrize("style", ["racing", "nested"])
def test_waits_and_times_match_whole_number_clocks(style):
    assert count_agreeing(check_times, style, range(12), timed=True) >= 6


@pytest.mark.parametrize("style", ["crossing", "nested"])
def test_reductions_keep_the_findings_where_something_is_remembered(style):
    assert count_agreeing(check_reductions, style, range(15), timed=True) >= 8


def test_no_larger_bound_helps_a_hopeless_stall():
    assert count_agreeing(check_hopeless_stalls, "nested", range(40), timed=True) >= 2


@pytest.mark.parametrize("style", ["flat", "nested", "dynamic", "data"])
def test_reductions_keep_the_findings(style):
    assert count_agreeing(check_reductions, style, range(6)) >= 3


@pytest.mark.parametrize("style", ["racing", "nested", "dynamic"])
def test_stubborn_sets_meet_their_definition(style):
    assert count_agreeing(check_stubbornness, style, range(12)) >= 4


@pytest.mark.parametrize(("style", "seeds"), [("arithmetic", 15), ("data", 4), ("dynamic", 4)])
def test_traced_trees_give_the_same_numbered_graph(style, seeds):
    assert count_agreeing(check_fast_paths, style, range(seeds)) == seeds


@pytest.mark.parametrize("style", ["flat", "nested", "dynamic", "arithmetic"])
def test_recalled_steps_give_the_same_numbered_graph(style):
    assert count_agreeing(check_recall, style, range(10)) >= 1


def test_a_graph_that_surely_ends_has_no_cycle():
    assert count_agreeing(check_termination, "flat", range(70)) >= 1


def test_a_seed_always_gives_the_same_specification():
    assert random_spec(7) == random_spec(7) != random_spec(12)
