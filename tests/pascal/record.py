"""Store what Free Pascal prints for each program here: python tests/pascal/record.py [PROGRAM.pas...]"""

import subprocess
import sys
import tempfile
from pathlib import Path

# ISO mode has a 32-bit integer. Range checks stay off: they refuse a legal `succ` out of a subrange.
COMPILER = ["fpc", "-Miso", "-Co", "-l-", "-v0e"]
TIMEOUT_SECONDS = 20


def record(program: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([*COMPILER, f"-FE{folder}", program], check=True, timeout=TIMEOUT_SECONDS)
        printed = subprocess.check_output([Path(folder, program.stem)], timeout=TIMEOUT_SECONDS)
    program.with_suffix(".out").write_bytes(printed)


if __name__ == "__main__":
    for path in [Path(name) for name in sys.argv[1:]] or sorted(Path(__file__).parent.glob("*.pas")):
        record(path)
