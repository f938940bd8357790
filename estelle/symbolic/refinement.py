"""Values that stand for all others in many splits at once: one from each cell of the common refinement."""

from collections.abc import Iterable, Sequence

from estelle.symbolic.solver import GaveUp, solve
from estelle.symbolic.terms import AND, NOT, Evaluation, Term, Values, term

MOST_CELLS = 200


def missing_values(conditions: Sequence[Term], known: Iterable[Values]) -> list[Values] | None:
    """Values such that, with the known, any others meet the same conditions as one of them.

    Each condition must be one of a group that covers all values without overlap, as the paths of a run do.
    None if too many would be needed, or the solver gives up.
    """

    def outside_the_cell_of(values: Values) -> Term:
        truth = Evaluation(values)
        return term(NOT, term(AND, *(each for each in conditions if truth[each])))

    elsewhere, found = dict.fromkeys(map(outside_the_cell_of, known)), list[Values]()
    try:
        while len(found) <= MOST_CELLS:
            if (values := solve(list(elsewhere))) is None:
                return found
            found.append(values)
            elsewhere[outside_the_cell_of(values)] = None
    except GaveUp:
        pass
    return None
