"""The language server. It only reads text: it runs no search, and no user's Python."""

import asyncio
import re
from collections import defaultdict
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer
from pygls.uris import from_fs_path, to_fs_path

from estelle.support import text_limits
from estelle.support.diagnostics import InputError, Source, Span
from fcce.editing.outline import Symbol, outline
from fcce.editing.project import Project
from fcce.files import DEFAULT_ENCODING, read_source

_PROPERTIES = ".properties"
_PAUSE_SECONDS = 0.1
"""Diagnostics wait so long for the next key."""
_REQUEST_FAILED = -32803


class EstelleServer(LanguageServer):
    """The name of each Source is its URI."""

    def __init__(self) -> None:
        super().__init__("fcce", version("fcce"))
        self._latest: tuple[list[tuple[str, str]], Project] | None = None
        self.edits: dict[str, int] = defaultdict(int)

    def project(self, uri: str) -> tuple[Project, Source]:
        """The texts that belong with a document, and the document."""
        specification = self._specification_of(uri)
        uris = dict.fromkeys([specification, *self._properties_of(specification), uri])
        texts = [(each, self._text(each)) for each in uris]
        if not self._latest or self._latest[0] != texts:
            first, *others = (Source(*each) for each in texts)
            self._latest = texts, Project(first, others)
        project = self._latest[1]
        return project, next(each for each in project.sources if each.name == uri)

    def _specification_of(self, uri: str) -> str:
        """For properties, the .stl file of the same name, or else the only one in the folder."""
        if not uri.lower().endswith(_PROPERTIES):
            return uri
        found = self._beside(uri, ".stl")
        namesake = uri[: -len(_PROPERTIES)] + ".stl"
        return (
            found[0] if len(found) == 1 else next((e for e in found if _path(e) == _path(namesake)), namesake)
        )

    def _properties_of(self, specification: str) -> list[str]:
        return [
            e for e in self._beside(specification, _PROPERTIES) if self._specification_of(e) == specification
        ]

    def _beside(self, uri: str, suffix: str) -> list[str]:
        """An open document keeps the editor's spelling of its URI."""
        folder = _path(uri).parent
        saved = {path: from_fs_path(str(path)) or "" for path in folder.glob(f"*{suffix}") if to_fs_path(uri)}
        opened = {_path(each.uri): each.uri for each in self.workspace.text_documents.values()}
        every = saved | opened
        return [
            every[path] for path in sorted(every) if path.parent == folder and path.suffix.lower() == suffix
        ]

    def is_open(self, uri: str) -> bool:
        return any(each.uri == uri for each in self.workspace.text_documents.values())

    def _text(self, uri: str) -> str:
        if self.is_open(uri):
            return re.sub("\r\n?", "\n", self.workspace.get_text_document(uri).source)
        with suppress(InputError):
            return read_source(_path(uri), DEFAULT_ENCODING, text_limits.SOURCE_CHARACTERS).text
        return ""

    def place(self, params: Any) -> tuple[Project, Source, int]:
        project, source = self.project(params.text_document.uri)
        line, units = min(params.position.line, len(source.lines) - 1), params.position.character
        column = 0
        for character in source.lines[line]:
            if (units := units - self.workspace.position_codec.client_num_units(character)) >= 0:
                column += 1
        return project, source, source.line_starts[line] + column

    def name_at(self, params: Any) -> tuple[Project, Span | None]:
        project, source, offset = self.place(params)
        return project, project.name_at(source, offset)

    def range(self, span: Span) -> lsp.Range:
        def position(at: Span) -> lsp.Position:
            before = at.source.lines[at.line - 1][: at.column - 1]
            return lsp.Position(at.line - 1, self.workspace.position_codec.client_num_units(before))

        return lsp.Range(position(span), position(span._replace(start=span.end)))

    def location(self, span: Span) -> lsp.Location:
        return lsp.Location(span.source.name, self.range(span))

    def publish(self, uri: str) -> None:
        project, _ = self.project(uri)
        for source in project.sources:
            found = [
                lsp.Diagnostic(
                    self.range(each.span),
                    each.message + (each.hint and f"\n{each.hint}"),
                    lsp.DiagnosticSeverity[each.severity.title()],
                    source="fcce",
                )
                for each in project.diagnostics
                if each.span.source is source
            ]
            if self.is_open(source.name):
                self.text_document_publish_diagnostics(lsp.PublishDiagnosticsParams(source.name, found))


def _path(uri: str) -> Path:
    return Path(to_fs_path(uri) or uri)


server = EstelleServer()


@server.feature(lsp.TEXT_DOCUMENT_DID_OPEN)
def opened(params: lsp.DidOpenTextDocumentParams) -> None:
    server.publish(params.text_document.uri)


@server.feature(lsp.TEXT_DOCUMENT_DID_CHANGE)
async def changed(params: lsp.DidChangeTextDocumentParams) -> None:
    uri = params.text_document.uri
    server.edits[uri] = edit = server.edits[uri] + 1
    await asyncio.sleep(_PAUSE_SECONDS)
    if server.edits[uri] == edit:
        server.publish(uri)


@server.feature(lsp.TEXT_DOCUMENT_DID_CLOSE)
def closed(params: lsp.DidCloseTextDocumentParams) -> None:
    server.text_document_publish_diagnostics(lsp.PublishDiagnosticsParams(params.text_document.uri, []))
    server.publish(params.text_document.uri)


@server.feature(lsp.TEXT_DOCUMENT_DEFINITION)
def definition(params: lsp.DefinitionParams) -> lsp.Location | None:
    project, name = server.name_at(params)
    return server.location(project.declaration(name)) if name else None


@server.feature(lsp.TEXT_DOCUMENT_REFERENCES)
def references(params: lsp.ReferenceParams) -> list[lsp.Location] | None:
    project, name = server.name_at(params)
    if not name:
        return None
    left_out = None if params.context.include_declaration else project.declaration(name)
    return [server.location(span) for span in project.references(name) if span != left_out]


@server.feature(lsp.TEXT_DOCUMENT_HOVER)
def hover(params: lsp.HoverParams) -> lsp.Hover | None:
    project, name = server.name_at(params)
    if not name:
        return None
    text = lsp.MarkupContent(lsp.MarkupKind.PlainText, "\n\n".join(project.description(name)))
    return lsp.Hover(text, server.range(name))


@server.feature(lsp.TEXT_DOCUMENT_PREPARE_RENAME)
def prepare_rename(params: lsp.PrepareRenameParams) -> lsp.Range | None:
    _, name = server.name_at(params)
    return server.range(name) if name else None


@server.feature(lsp.TEXT_DOCUMENT_RENAME)
def rename(params: lsp.RenameParams) -> lsp.WorkspaceEdit | None:
    (project, name), changes = server.name_at(params), defaultdict(list)
    try:
        for span in project.renaming(name, params.new_name) if name else ():
            changes[span.source.name].append(lsp.TextEdit(server.range(span), params.new_name))
    except InputError as error:
        raise JsonRpcException(str(error), _REQUEST_FAILED) from None
    return lsp.WorkspaceEdit(dict(changes)) if name else None


@server.feature(lsp.TEXT_DOCUMENT_DOCUMENT_SYMBOL)
def symbols(params: lsp.DocumentSymbolParams) -> list[lsp.DocumentSymbol]:
    def told(symbol: Symbol) -> lsp.DocumentSymbol:
        ranges = server.range(symbol.whole), server.range(symbol.name)
        children = list(map(told, symbol.children))
        return lsp.DocumentSymbol(
            symbol.name.phrase[:80], lsp.SymbolKind[symbol.kind], *ranges, children=children
        )

    project, source = server.project(params.text_document.uri)
    return list(map(told, outline(project.trees.get(source, ()))))


@server.feature(lsp.TEXT_DOCUMENT_COMPLETION, lsp.CompletionOptions(trigger_characters=["."]))
def completion(params: lsp.CompletionParams) -> list[lsp.CompletionItem]:
    project, source, offset = server.place(params)
    kinds = lsp.CompletionItemKind.Variable, lsp.CompletionItemKind.Keyword
    found = zip(project.completions(source, offset), kinds, strict=True)
    return [lsp.CompletionItem(label, kind=kind) for labels, kind in found for label in labels]
