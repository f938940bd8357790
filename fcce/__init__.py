"""An analyser and test generator for Estelle. Each name is imported when it is first used."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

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

_MODULES = {
    "estelle.diagnostics": ["InputError", "Source"],
    "estelle.settings": ["Limits", "Settings", "Stopped"],
    "fcce.analysis": ["Analysis", "explore"],
    "fcce.comparison": ["Comparison", "compare"],
    "fcce.completeness": ["generate_complete"],
    "fcce.coverage": ["RequirementList", "requirements"],
    "fcce.drawings.drawing": ["Drawing"],
    "fcce.drawings.kinds": ["draw"],
    "fcce.drawings.tree": ["Tree", "tree"],
    "fcce.graphs": ["ReachabilityGraph", "graph"],
    "fcce.importing": ["Imported", "import_mealy"],
    "fcce.extension": ["extend"],
    "fcce.formats.reading": ["read_suite", "read_traces"],
    "fcce.mutation.options": ["MutationOptions"],
    "fcce.mutation.results": ["Mutation"],
    "fcce.mutation.scoring": ["mutants", "mutate"],
    "fcce.regression.results": ["Regression"],
    "fcce.regression.selecting": ["regress"],
    "fcce.runner.adapters": ["Adapter"],
    "fcce.runner.options": ["RunOptions"],
    "fcce.runner.player": ["Player"],
    "fcce.runner.running": ["Run", "run"],
    "fcce.scoring": ["Score", "score"],
    "fcce.simulation": ["Simulation", "simulate"],
    "fcce.reports.page": ["Report", "report"],
    "fcce.specification": ["Specification", "load"],
    "fcce.suites": ["Suite", "generate"],
    "generators.options": ["Options"],
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'fcce' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return sorted(_HOMES)
