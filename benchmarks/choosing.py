"""The cost and mutation score of each criterion and strategy: python -m benchmarks.choosing [EXAMPLE...]

A cell is a suite's score on all mutants and, in brackets, its steps plus sequences. A strategy's suite is the
effective tests among the sequences that kill live mutants. The table does not depend on the machine, as long
as no mutant runs out of time. With --write it takes the place of the one in docs/mutation.md.
"""

import re
from collections.abc import Iterator
from pathlib import Path

import click

import fcce
from estelle.support.data import SPECS
from fcce.api.compare import compare
from fcce.files import replacing
from fcce.wording import percentage
from fcce_generators.mutation.strategies import COMPARED

EXAMPLES = ("abp", "faulty_handshake", "daemon_game", "transport")
PAGE = Path(__file__).parent.parent / "docs" / "mutation.md"
_TABLE = re.compile(r"(?<=<!-- benchmarks.choosing -->\n)(?:\|.*\n)*")


def column(name: str) -> Iterator[tuple[str, str]]:
    specification = fcce.load(str(SPECS / f"{name}.stl"))
    mutation = fcce.mutate(specification, compare=COMPARED)
    tally = mutation.tally
    yield "mutants", f"{tally.mutants:,}"
    yield "equivalent or extending", f"{tally.mutants - tally.killable:,}"
    yield "unknown", f"{tally.unknown:,}"
    comparison = compare(specification)
    comparison.run_mutants()
    for each in comparison.contenders:
        assert each.mutation
        cell = f"{percentage(each.mutation.score)} ({each.suite.header.cost:,})"
        yield each.criterion.name, cell if len(each.suite) else "-"
    for strategy in mutation.strategies:
        yield f"mutation, {strategy.name}", f"{percentage(strategy.score)} ({strategy.cost:,})"


@click.command(help=__doc__)
@click.argument(
    "names", nargs=-1, type=click.Choice([*EXAMPLES, "abracadabra", "inres", "sliding_window", "paper_abp"])
)
@click.option("--write", is_flag=True)
def main(names: tuple[str, ...], write: bool) -> None:
    columns = {name: dict(column(name)) for name in names or EXAMPLES}
    rows = [[row, *(cells[row] for cells in columns.values())] for row in next(iter(columns.values()))]
    lines = [["", *columns], ["---", *["--:"] * len(columns)], *rows]
    table = "".join(f"| {' | '.join(line)} |\n" for line in lines)
    print(table, end="")
    if write:
        page = _TABLE.sub(lambda _: table, PAGE.read_text(encoding="utf-8"))
        with replacing(PAGE) as file:
            file.write(page)


if __name__ == "__main__":
    main()
