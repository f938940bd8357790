"""How long an enabled transition waits before it may fire, and by when it must."""

from typing import NamedTuple

from estelle.model.machines import Transition
from estelle.runtime.chooser import Disabled, each_way
from estelle.runtime.instances import Place
from estelle.runtime.pascal import Failure
from estelle.runtime.run import Binding, Execution, Journal
from estelle.runtime.steps import Window

AT_ONCE = Window(0, 0)
WHENEVER = Window(0, None)


class Waiting(NamedTuple):
    window: Window
    timer: Place | None = None


def wait_of(
    run: Execution, transition: Transition, bound: list[Binding], *, takes_input: bool
) -> Waiting | None:
    """Evaluate `provided` and `delay`. None if the guard is false."""
    program = run.program
    chooses = transition in program.choosing_clauses
    widest: Window | None = run.once(lambda: _widest(run, transition, bound)) if chooses else None
    if not run.holds(transition, bound):
        return None
    if program.settings.timeouts != "exact" or takes_input or not (transition.delay or widest):
        own = _window(run, transition, bound)
        return Waiting(own._replace(most=None) if widest and widest.most is None else own)
    timer = run.instance.timer(transition, tuple(value for (value,) in bound[: len(transition.choices)]))
    varies = chooses or transition in program.varying_delays
    started: Window | None = run.store.source.read(timer) if varies else None
    try:
        own = _window(run, transition, bound)
    except Failure:
        if not started:
            raise
    # A timer that is running keeps the bounds that it started with.
    window = started or widest or own
    return Waiting(
        window, timer if transition.delay and (varies or window not in (AT_ONCE, WHENEVER)) else None
    )


def _window(run: Execution, transition: Transition, bound: list[Binding]) -> Window:
    bounds = run.program.functions[transition].delay
    if not (bounds and transition.delay):
        return AT_ONCE
    least, most = (max(0, int(value)) for value in run.evaluate(bounds, bound))
    if least > most:
        message = f"a delay of at least {least} and at most {most}"
        raise Failure(message, transition.clauses.get("delay", transition.span))
    return Window(least, most if transition.delay.most else None)


def _widest(run: Execution, transition: Transition, bound: list[Binding]) -> Window | None:
    """The window that spans all the ways in which the clauses can choose. None if none enables it.

    Where the guard can come out false, the transition need never fire, and so it hides nothing.
    """
    windows, is_sure = [], True
    for chooser in each_way():
        scratch = Execution(run.program, run.instance, run.store.copy(), Journal(chooser))
        try:
            if not scratch.holds(transition, bound):
                raise Disabled
            windows.append(_window(scratch, transition, bound))
        except Disabled, Failure:
            is_sure = False
    if not windows:
        return None
    mosts = [window.most for window in windows if window.most is not None]
    return Window(min(window.least for window in windows), max(mosts) if is_sure and mosts else None)
