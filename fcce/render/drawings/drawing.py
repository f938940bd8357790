"""The base of all drawings. Each can be written as a picture, as DOT, as text or as JSON."""

import subprocess
from abc import ABC, abstractmethod
from collections.abc import Iterator

from graphviz import Digraph

from estelle.support.diagnostics import InputError
from fcce.files import PathLike, replacing
from fcce.render.drawings import FORMATS, format_of, has_dot, require_dot
from fcce.results import Result


class Drawing(Result, ABC):
    @abstractmethod
    def dot(self) -> Digraph:
        """Made with `labels`, which keeps a specification's text from being taken for markup."""

    @abstractmethod
    def lines(self) -> Iterator[str]: ...

    def __str__(self) -> str:
        return "".join(f"{line}\n" for line in self.lines())

    def render(self, format: str = "svg") -> bytes:
        if format not in FORMATS:
            raise InputError(f"a drawing has no format {format}; there are: {', '.join(FORMATS)}")
        if format == "text":
            return str(self).encode()
        require_dot(format)
        source: bytes = self.dot().source.encode()
        if format == "dot":
            return source
        done = subprocess.run(["dot", f"-T{format}"], input=source, capture_output=True, check=False)
        if done.returncode:
            cause = done.stderr.decode(errors="replace").strip() or f"exit code {done.returncode}"
            raise InputError(f"Graphviz could not draw this ({cause:.300}); draw less, or write DOT or text")
        return done.stdout

    def save(self, path: PathLike, format: str | None = None) -> None:
        """By default the file's suffix tells the format."""
        content = self.render(format or format_of(path))
        with replacing(path, binary=True) as file:
            file.write(content)

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        picture = {"image/svg+xml": self.render().decode()} if has_dot() else {}
        return picture | {"text/plain": str(self)}
