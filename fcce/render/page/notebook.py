"""Results as a notebook shows them."""

from itertools import islice

from fcce.api.generate import Suite
from fcce.findings import Analysis
from fcce.render.steps import text_pieces
from fcce.templating import render

_MOST_LINES = 300


def analysis_html(analysis: Analysis) -> str:
    return render("analysis", analysis=analysis)


def suite_html(suite: Suite) -> str:
    lines = list(islice(text_pieces(suite), _MOST_LINES + 1))
    text, is_whole = "".join(lines[:_MOST_LINES]), len(lines) <= _MOST_LINES
    return render("suite", header=suite.header, size=suite.summary, text=text, is_whole=is_whole)
