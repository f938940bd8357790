"""An analyser and test generator for Estelle. Each name is imported when it is first used."""

import re
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from estelle.diagnostics import InputError as InputError
    from estelle.diagnostics import Source as Source
    from estelle.settings import Limits as Limits
    from estelle.settings import Settings as Settings
    from estelle.settings import Stopped as Stopped
    from fcce.analysis import Analysis as Analysis
    from fcce.analysis import explore as explore
    from fcce.comparison import Comparison as Comparison
    from fcce.comparison import compare as compare
    from fcce.completeness import generate_complete as generate_complete
    from fcce.coverage import RequirementList as RequirementList
    from fcce.coverage import requirements as requirements
    from fcce.drawings.drawing import Drawing as Drawing
    from fcce.drawings.kinds import draw as draw
    from fcce.drawings.tree import Tree as Tree
    from fcce.drawings.tree import tree as tree
    from fcce.extension import extend as extend
    from fcce.formats.reading import read_suite as read_suite
    from fcce.formats.reading import read_traces as read_traces
    from fcce.graphs import ReachabilityGraph as ReachabilityGraph
    from fcce.graphs import graph as graph
    from fcce.importing import Imported as Imported
    from fcce.importing import import_mealy as import_mealy
    from fcce.mutation.options import MutationOptions as MutationOptions
    from fcce.mutation.results import Mutation as Mutation
    from fcce.mutation.scoring import mutants as mutants
    from fcce.mutation.scoring import mutate as mutate
    from fcce.regression.results import Regression as Regression
    from fcce.regression.selecting import regress as regress
    from fcce.reports.page import Report as Report
    from fcce.reports.page import report as report
    from fcce.runner.adapters import Adapter as Adapter
    from fcce.runner.options import RunOptions as RunOptions
    from fcce.runner.player import Player as Player
    from fcce.runner.running import Run as Run
    from fcce.runner.running import run as run
    from fcce.scoring import Score as Score
    from fcce.scoring import score as score
    from fcce.simulation import Simulation as Simulation
    from fcce.simulation import simulate as simulate
    from fcce.specification import Specification as Specification
    from fcce.specification import load as load
    from fcce.suites import Suite as Suite
    from fcce.suites import generate as generate
    from generators.options import Options as Options
else:
    # The imports above are the one list of what is public.
    _HOMES = {
        name: module
        for module, name in re.findall(r"from (\S+) import (\w+) as \2", Path(__file__).read_text("utf-8"))
    }
    __all__ = sorted(_HOMES)

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'fcce' has no attribute {name!r}")
        return getattr(import_module(_HOMES[name]), name)

    def __dir__() -> list[str]:
        return __all__
