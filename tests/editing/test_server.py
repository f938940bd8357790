"""The language server, through a real client."""

import json
import re
import sys

import pytest
import pytest_lsp
from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException

from estelle.syntax.properties import KEYWORDS, WORDS
from estelle.syntax.tables import tables
from tests.support import ROOT

TURNSTILE = (ROOT / "examples" / "turnstile.stl").read_text()
PROPERTIES = "require fair_price: always (g.paid < fare)\n"


@pytest_lsp.fixture(config=pytest_lsp.ClientServerConfig([sys.executable, "-m", "fcce", "lsp", "--stdio"]))
async def client(lsp_client: pytest_lsp.LanguageClient):
    capabilities = pytest_lsp.client_capabilities("visual-studio-code")
    await lsp_client.initialize_session(lsp.InitializeParams(capabilities=capabilities))
    yield
    await lsp_client.shutdown_session()


class Document:
    def __init__(self, client, path, text):
        self.client, self.uri, self.text = client, path.as_uri(), text
        self.id = lsp.TextDocumentIdentifier(self.uri)
        client.text_document_did_open(
            lsp.DidOpenTextDocumentParams(lsp.TextDocumentItem(self.uri, "estelle", 1, text))
        )

    def at(self, words, further=0):
        *earlier, line = self.text[: self.text.index(words) + further].split("\n")
        return {
            "text_document": self.id,
            "position": lsp.Position(len(earlier), len(line.encode("utf-16-le")) // 2),
        }

    def replace(self, old, new):
        ends = (self.at(old, further)["position"] for further in (0, len(old)))
        change = lsp.TextDocumentContentChangePartial(lsp.Range(*ends), new)
        self.client.text_document_did_change(
            lsp.DidChangeTextDocumentParams(lsp.VersionedTextDocumentIdentifier(2, self.uri), [change])
        )
        self.text = self.text.replace(old, new, 1)

    async def diagnostics(self):
        await self.client.wait_for_notification(lsp.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
        await self.client.text_document_document_symbol_async(lsp.DocumentSymbolParams(self.id))
        return [(each.range.start, each.message) for each in self.client.diagnostics[self.uri]]


@pytest.mark.asyncio
async def test_editing_a_specification(client, tmp_path):
    (tmp_path / "a b.properties").write_text(PROPERTIES)
    spec = Document(
        client, tmp_path / "a b.stl", TURNSTILE.replace("\n", "\r\n").replace("save:", "save: {😀}")
    )
    assert await spec.diagnostics() == []
    spec.replace("paid + value end", "pid + value end")
    ((place, message),) = await spec.diagnostics()
    assert (place, message.endswith("did you mean paid?")) == (spec.at("pid")["position"], True)
    spec.replace("pid + value end", "paid + (value end")
    assert "`)`" in (await spec.diagnostics())[0][1]

    # The text does not parse now.
    use = spec.at("paid + (value")
    assert (await client.text_document_definition_async(lsp.DefinitionParams(**use))).range.start.line == 16
    hover = await client.text_document_hover_async(lsp.HoverParams(**use))
    assert re.fullmatch(r"paid: a variable of type .* \(line 17\)\s+var paid: 0..fare;", hover.contents.value)
    found = await client.text_document_references_async(
        lsp.ReferenceParams(lsp.ReferenceContext(False), **use)
    )
    assert len(found) == TURNSTILE.count("paid")
    changes = (await client.text_document_rename_async(lsp.RenameParams(**use, new_name="credit"))).changes
    assert {uri.rpartition(".")[2]: len(edits) for uri, edits in changes.items()} == {
        "stl": TURNSTILE.count("paid"),
        "properties": 1,
    }
    with pytest.raises(JsonRpcException, match="cannot be a name"):
        await client.text_document_rename_async(lsp.RenameParams(**use, new_name="end"))
    (root,) = await client.text_document_document_symbol_async(lsp.DocumentSymbolParams(spec.id))
    body = next(each for each in root.children if each.name == "gate_body")
    assert {"paid", "locked", "save", "pass"} <= {each.name for each in body.children}
    offered = await client.text_document_completion_async(lsp.CompletionParams(**spec.at("p.alarm", 2)))
    assert [each.label for each in offered] == ["unlocked", "refund", "turned", "alarm"]


@pytest.mark.asyncio
async def test_editing_properties(client, tmp_path):
    (tmp_path / "gate.stl").write_text(TURNSTILE)
    properties = Document(client, tmp_path / "safety.properties", PROPERTIES + "cover c: fires g.unlok")
    assert ["did you mean unlock?" in message for _, message in await properties.diagnostics()] == [True]
    home = await client.text_document_definition_async(lsp.DefinitionParams(**properties.at("paid")))
    assert (home.uri, home.range.start.line) == ((tmp_path / "gate.stl").as_uri(), 16)
    symbols = await client.text_document_document_symbol_async(lsp.DocumentSymbolParams(properties.id))
    assert [each.name for each in symbols] == ["fair_price", "c"]
    spec = Document(client, tmp_path / "gate.stl", TURNSTILE.replace("name unlock", "name unlok"))
    assert await spec.diagnostics() == []
    assert not client.diagnostics[properties.uri]


@pytest.mark.parametrize(
    ("name", "words"),
    [("estelle", filter(str.islower, tables().spellings)), ("properties", [*KEYWORDS, *WORDS])],
)
def test_the_textmate_grammars_know_every_keyword(name, words):
    grammar = json.loads((ROOT / "editors" / "vscode" / f"{name}.tmLanguage.json").read_text())
    patterns = [
        each["match"]
        for each in grammar["patterns"]
        if each.get("name", "").startswith(("keyword", "constant"))
    ]
    assert [word for word in words if not any(re.fullmatch(each, word.upper()) for each in patterns)] == []
