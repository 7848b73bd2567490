// Asks the server for a function's view, remembers what came with its text, and places it.

import * as vscode from "vscode";

import type { FunctionTarget, FunctionView } from "./protocol";
import type { Server } from "./server";

export const LISTING_LANGUAGE = "irlens";
const INSTANCE_HEADING = ";; ==== ";
/** Beyond those that are open, so that a tab that is reopened still has its graph and its links. */
const CLOSED_VIEWS_KEPT = 8;

/** By the URI of the listing, oldest first. */
const views = new Map<string, FunctionView>();

export function viewOf(listing: vscode.Uri): FunctionView | undefined {
  return views.get(listing.toString());
}

export async function requestView(server: Server, target: FunctionTarget): Promise<FunctionView> {
  const view = await server.execute("irlens.showFunction", [target]);
  const open = new Set(vscode.workspace.textDocuments.map(({ uri }) => uri.toString()));
  const closed = [...views.keys()].filter((uri) => !open.has(uri));
  for (const uri of closed.slice(0, -CLOSED_VIEWS_KEPT)) views.delete(uri);
  views.set(vscode.Uri.parse(view.uri).toString(), view);
  return view;
}

/** Where the last listing is, unless that would cover the active editor. */
export function columnForView(): vscode.ViewColumn {
  const active = vscode.window.tabGroups.activeTabGroup.viewColumn;
  const earlier = vscode.window.visibleTextEditors.find(
    (editor) => editor.document.languageId === LISTING_LANGUAGE && editor.viewColumn !== active,
  );
  return earlier?.viewColumn ?? vscode.ViewColumn.Beside;
}

/** As a preview, so that the next view takes the place of this one. */
export async function showListing(view: FunctionView, viewColumn = columnForView(), line = 0): Promise<void> {
  const selection = new vscode.Range(line, 0, line, 0);
  await vscode.window.showTextDocument(vscode.Uri.parse(view.uri), { viewColumn, selection, preview: true });
}

/** The place in the source that a line of the listing comes from. */
export function sourceOf(view: FunctionView, line: number): { uri: vscode.Uri; line: number } | undefined {
  const source = view.sources.find((candidate) => candidate.line === line);
  return source && { uri: vscode.Uri.parse(source.uri), line: source.sourceLine };
}

/** The position in `graph` of the instance whose part of the listing holds the cursor. */
export function instanceAt({ document, selection }: vscode.TextEditor): number {
  let heading = selection.active.line;
  while (heading > 0 && !document.lineAt(heading).text.startsWith(INSTANCE_HEADING)) heading--;
  const graphs = viewOf(document.uri)?.graph ?? [];
  return Math.max(
    0,
    graphs.findIndex(({ blocks }) => (blocks[0]?.line ?? 0) > heading),
  );
}
