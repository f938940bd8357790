import fcce
from fcce_generators.covering import monitoring
from fcce_generators.covering.product import Budget
from fcce_generators.criteria import CRITERIA
from tests.support import from_text

STRUCTURAL = [name for name, criterion in CRITERIA.items() if criterion.is_textual]


def follow_in_parts(monkeypatch):
    monkeypatch.setattr(monitoring, "JOINT_BUDGET", Budget(0, 0))


def machine(text):
    """One machine with an open point `u`. The text begins on line 2."""
    head = (
        "specification s; type bit = 0..1; channel c(a, b); by a: put(v: 0..3); by b: got(w: integer); "
        "module h systemactivity; ip u: c(b) individual queue; end; body m for h;"
    )
    return from_text(f"{head}\n{text}\nend; modvar it: h; initialize begin init it with m end; end.")


def statuses(specification, criterion, **options):
    """Of each requirement, by its id without the kind and the owner."""
    listed = list(fcce.requirements(specification, criterion, **options))
    assert len({each.id for each in listed}) == len(listed)
    return {each.id.partition(":")[2].removeprefix("m:").removeprefix("m."): each.status for each in listed}


def feasible(specification, criterion, **options):
    return {
        name for name, status in statuses(specification, criterion, **options).items() if status == "feasible"
    }


def rescored(specification, suite, **options):
    """What the scorer makes of the suite's file."""
    source = fcce.Source("suite.json", "".join(suite.json_pieces()))
    score = fcce.score(specification, source, [each.name for each in suite.header.criteria], **options)
    assert not score.impossible
    return score


def assert_claims_hold(specification, suite, **options):
    scored = rescored(specification, suite, **options).criteria
    assert [(each.name, each.covered) for each in scored] == [
        (c.name, c.covered) for c in suite.header.criteria
    ]
