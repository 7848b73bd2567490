// The links from the hover of a function to its details and, in Rust, to its MIR.

import * as vscode from "vscode";

export const SHOW_MIR = "irlens.showMir";
const SHOW_FUNCTION = "irlens.showFunction";

/** The server's text may quote the user's, and stays untrusted. So the links are a part of their own, written here. */
export function withLinks(hover: vscode.Hover, document: vscode.TextDocument): vscode.Hover {
  if (!hover.range) return hover;
  const target = { uri: document.uri.toString(), line: hover.range.start.line };
  // A parenthesis in a path would end the link.
  const query = encodeURIComponent(JSON.stringify([target]))
    .replaceAll("(", "%28")
    .replaceAll(")", "%29");
  const links = new vscode.MarkdownString(`[Show Details](command:${SHOW_FUNCTION}?${query})`);
  if (document.languageId === "rust") links.appendMarkdown(` · [Show MIR](command:${SHOW_MIR}?${query})`);
  links.isTrusted = { enabledCommands: [SHOW_FUNCTION, SHOW_MIR] };
  // Another server's hover may stand above this one, and the links should be in sight.
  return new vscode.Hover([links, ...hover.contents], hover.range);
}
