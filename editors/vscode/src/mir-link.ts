// The link from the hover of a Rust function to its MIR.

import * as vscode from "vscode";

export const SHOW_MIR = "irlens.showMir";

/** The server's text may quote the user's, and stays untrusted. So the link is a part of its own, written here. */
export function withMirLink(hover: vscode.Hover, document: vscode.TextDocument): vscode.Hover {
  if (document.languageId !== "rust" || !hover.range) return hover;
  const target = { uri: document.uri.toString(), line: hover.range.start.line };
  // A parenthesis in a path would end the link.
  const query = encodeURIComponent(JSON.stringify([target]))
    .replaceAll("(", "%28")
    .replaceAll(")", "%29");
  const link = new vscode.MarkdownString(`[Show MIR](command:${SHOW_MIR}?${query})`);
  link.isTrusted = { enabledCommands: [SHOW_MIR] };
  // The hover can be long, and the link should be in sight.
  return new vscode.Hover([link, ...hover.contents], hover.range);
}
