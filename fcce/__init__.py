"""An analyser and test generator for Estelle. Each name is imported when it is first used."""

import re
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from estelle.support.diagnostics import InputError as InputError
    from estelle.support.diagnostics import Source as Source
    from estelle.support.settings import Limits as Limits
    from estelle.support.settings import Settings as Settings
    from estelle.support.stops import Cause as Cause
    from estelle.support.stops import Stopped as Stopped
    from fcce.api.compare import Comparison as Comparison
    from fcce.api.compare import compare as compare
    from fcce.api.complete import generate_complete as generate_complete
    from fcce.api.conforms import Conformance as Conformance
    from fcce.api.conforms import conforms as conforms
    from fcce.api.draw import draw as draw
    from fcce.api.explore import explore as explore
    from fcce.api.extend import extend as extend
    from fcce.api.generate import generate as generate
    from fcce.api.graph import ReachabilityGraph as ReachabilityGraph
    from fcce.api.graph import graph as graph
    from fcce.api.import_mealy import Imported as Imported
    from fcce.api.import_mealy import import_mealy as import_mealy
    from fcce.api.mutate import mutants as mutants
    from fcce.api.mutate import mutate as mutate
    from fcce.api.regress import Regression as Regression
    from fcce.api.regress import regress as regress
    from fcce.api.report import Report as Report
    from fcce.api.report import report as report
    from fcce.api.requirements import RequirementList as RequirementList
    from fcce.api.requirements import requirements as requirements
    from fcce.api.run import Run as Run
    from fcce.api.run import run as run
    from fcce.api.score import score as score
    from fcce.api.simulate import Simulation as Simulation
    from fcce.api.simulate import simulate as simulate
    from fcce.api.tree import tree as tree
    from fcce.api.verify import Verification as Verification
    from fcce.api.verify import verify as verify
    from fcce.findings import Analysis as Analysis
    from fcce.formats.reading import read_suite as read_suite
    from fcce.formats.reading import read_traces as read_traces
    from fcce.mutation.results import Mutation as Mutation
    from fcce.render.drawings.drawing import Drawing as Drawing
    from fcce.render.drawings.tree import Tree as Tree
    from fcce.runner.adapters import Adapter as Adapter
    from fcce.runner.player import Player as Player
    from fcce.runner.sockets import LineAdapter as LineAdapter
    from fcce.runner.sockets import TcpAdapter as TcpAdapter
    from fcce.specification import Specification as Specification
    from fcce.specification import load as load
    from fcce.suites import Suite as Suite
    from fcce.traces.scoring import Score as Score
    from fcce_generators.options import MutationOptions as MutationOptions
    from fcce_generators.options import Options as Options
    from fcce_generators.options import RunOptions as RunOptions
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
