from pathlib import Path

import fcce

ROOT = Path(__file__).parent.parent
CASES = ROOT / "tests" / "cases"
FAULTS = ROOT / "tests" / "faults"
SPECS = ROOT / "specs"
MODELS = ROOT / "benchmarks" / "models"
EXAMPLES = sorted(SPECS.glob("*.stl"))


def from_text(text, **options):
    return fcce.load(fcce.Source("test.stl", text), **options)
