// Goes to the source: from a function on the report page, or from an instruction.

import * as vscode from "vscode";
import { ErrorCodes, ResponseError } from "vscode-languageclient/node";

import { requestView, showListing } from "./listing";
import type { NamedFunction, PageFunction } from "./protocol";
import type { Server } from "./server";

/** What the page posts: see `PageMessage` beside it. Lines count from 1. */
export type PageJump =
  { type: "source"; uri: string; line: number; within?: PageFunction } | ({ type: "listing" } & NamedFunction);

export async function jumpTo(server: Server, jump: PageJump, pageColumn: vscode.ViewColumn | undefined): Promise<void> {
  const uri = vscode.Uri.parse(jump.uri, true);
  if (uri.scheme !== "file" && uri.scheme !== "untitled") return;
  if (jump.type === "listing") {
    await showWithoutSource(server, uri, jump);
    return;
  }
  const moved = jump.within ? await linesMoved(server, uri, jump.within) : 0;
  await showSource(uri, Math.max(0, jump.line + moved - 1), pageColumn, { name: jump.within?.name });
}

/** How far edits have moved a function since the page was made. */
async function linesMoved(server: Server, uri: vscode.Uri, wanted: PageFunction): Promise<number> {
  // The server follows only open documents.
  const document = await vscode.workspace.openTextDocument(uri);
  const found = await server.execute("irlens.locateFunction", [{ ...wanted, uri: document.uri.toString() }]);
  if (found?.line) return found.line - wanted.line;
  // A symbol, or a function without a signature, may come from a macro, and so never was in the text.
  if (found && !wanted.isSymbol && wanted.signature) throw new Error(`${wanted.name} is no longer in its file.`);
  return 0;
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
async function showWithoutSource(server: Server, file: vscode.Uri, { uri, name, module, index }: NamedFunction) {
  try {
    await showListing(await requestView(server, { uri, name, module, index }));
  } catch (error) {
    if (!(error instanceof ResponseError) || error.code !== ErrorCodes.InvalidParams) throw error;
    await vscode.commands.executeCommand("vscode.open", file);
  }
}
