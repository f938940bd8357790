"""The grammar and the examples: inside this package once it is installed, and beside it in a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).parent.parent
_HOME = _PACKAGE if (_PACKAGE / "grammar").is_dir() else _PACKAGE.parent

GRAMMARS = [_HOME / "grammar" / name for name in ("estelle.lark", "properties.lark")]
SPECS = _HOME / "specs"
