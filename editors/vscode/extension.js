// Starts `fcce lsp` for specifications and their properties.
const { workspace } = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

let client;

exports.activate = () => {
  const server = { command: workspace.getConfiguration("fcce").get("path"), args: ["lsp"] };
  client = new LanguageClient("fcce", server, { documentSelector: ["estelle", "estelle-properties"] });
  return client.start();
};

exports.deactivate = () => client?.stop();
