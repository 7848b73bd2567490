// Goes to the source: from a function on the report page, or from an instruction.

import * as vscode from "vscode";
import { ErrorCodes, ResponseError } from "vscode-languageclient/node";

import { requestView, showListing } from "./listing";
import type { Server } from "./server";

/** What the page posts: see `PageMessage` beside it. `line` counts from 1. */
export interface PageFunction {
  uri: string;
  name: string;
  module?: number;
  index?: number | null;
  line?: number | null;
}

export async function jumpTo(
  server: Server,
  target: PageFunction,
  pageColumn: vscode.ViewColumn | undefined,
): Promise<void> {
  const uri = vscode.Uri.parse(target.uri, true);
  if (uri.scheme !== "file" && uri.scheme !== "untitled") return;
  if (target.line) await showSource(uri, target.line - 1, pageColumn, { name: target.name });
  else await showWithoutSource(server, uri, target);
}

/** In another group than the one that it is reached from, which stays in sight for the next click. */
export async function showSource(
  uri: vscode.Uri,
  line: number,
  fromColumn: vscode.ViewColumn | undefined,
  { name, preserveFocus }: { name?: string; preserveFocus?: boolean } = {},
): Promise<void> {
  const document = await vscode.workspace.openTextDocument(uri);
  // The file may have become shorter since it was measured.
  const { text, lineNumber, firstNonWhitespaceCharacterIndex } = document.lineAt(
    Math.min(line, document.lineCount - 1),
  );
  const found = name === undefined ? -1 : findName(text, name);
  const position = new vscode.Position(lineNumber, found >= 0 ? found : firstNonWhitespaceCharacterIndex);
  const others = vscode.window.visibleTextEditors.filter(({ viewColumn }) => viewColumn && viewColumn !== fromColumn);
  const host = others.find((editor) => editor.document === document) ?? others[0];
  await vscode.window.showTextDocument(document, {
    viewColumn: host?.viewColumn ?? vscode.ViewColumn.Beside,
    selection: new vscode.Range(position, position),
    preserveFocus,
  });
}

function findName(text: string, name: string): number {
  const ownName = (name.split("::").at(-1) ?? name).replace(/[^\p{L}\p{N}_]/gu, ".");
  return text.search(new RegExp(`(?<![\\p{L}\\p{N}_])${ownName}(?![\\p{L}\\p{N}_])`, "u"));
}

/** A function in a binary has no line, so its view stands in for it; failing that, its file does. */
async function showWithoutSource(server: Server, file: vscode.Uri, { uri, name, module, index }: PageFunction) {
  try {
    await showListing(await requestView(server, { uri, name, module, index: index ?? undefined }));
  } catch (error) {
    if (!(error instanceof ResponseError) || error.code !== ErrorCodes.InvalidParams) throw error;
    await vscode.commands.executeCommand("vscode.open", file);
  }
}
