// Asks the server for a function's view, remembers what came with its text, and places it.

import * as vscode from "vscode";

import type { FunctionTarget, FunctionView } from "./protocol";
import type { Server } from "./server";
import { fileName } from "./text";

export const LISTING_LANGUAGE = "irlens";
/** A listing is no file, so that its text can be replaced where it stands. */
export const LISTING_SCHEME = "irlens";
const INSTANCE_HEADING = ";; ==== ";
/** Beyond those that are open, so that a tab that is reopened still has its graph and its links. */
const CLOSED_VIEWS_KEPT = 8;

export interface Listing {
  readonly target: FunctionTarget;
  view: FunctionView;
}

/** By URI, oldest first. */
const listings = new Map<string, Listing>();
let listingsMade = 0;
/** The URI of the one that the graph is drawn from. */
let drawn: string | undefined;

const replaced = new vscode.EventEmitter<FunctionView>();
export const onDidReplaceView = replaced.event;

export function registerListingTexts(): vscode.Disposable {
  return vscode.workspace.registerTextDocumentContentProvider(LISTING_SCHEME, {
    onDidChange: (listener) => onDidReplaceView(({ uri }) => void listener(vscode.Uri.parse(uri))),
    provideTextDocumentContent: (uri) => viewOf(uri)?.text ?? ";; Click the function's lens for a new listing.\n",
  });
}

export function viewOf(listing: vscode.Uri): FunctionView | undefined {
  return listings.get(listing.toString())?.view;
}

export function targetOf(listing: vscode.Uri): FunctionTarget | undefined {
  return listings.get(listing.toString())?.target;
}

export function setDrawnView(view: FunctionView | undefined): void {
  drawn = view?.uri;
}

/** Those in a tab or in the graph. */
export function listingsInUse(): Listing[] {
  const inputs = vscode.window.tabGroups.all.flatMap(({ tabs }) => tabs.map(({ input }) => input));
  const open = inputs.flatMap((input) => (input instanceof vscode.TabInputText ? [input.uri.toString()] : []));
  return [...listings.values()].filter(({ view }) => view.uri === drawn || open.includes(view.uri));
}

export async function requestView(server: Server, target: FunctionTarget): Promise<FunctionView> {
  const answer = await server.execute("irlens.showFunction", [target]);
  const inUse = listingsInUse();
  const closed = [...listings.values()].filter((listing) => !inUse.includes(listing));
  for (const { view } of closed.slice(0, -CLOSED_VIEWS_KEPT)) listings.delete(view.uri);
  const path = `/${fileName(vscode.Uri.parse(answer.uri).path)}`;
  const uri = vscode.Uri.from({ scheme: LISTING_SCHEME, path, query: String(++listingsMade) }).toString();
  const view = { ...answer, uri };
  listings.set(uri, { target: { ...target }, view });
  return view;
}

export function replaceView(listing: Listing, view: FunctionView): void {
  const isRewritten = view.text !== listing.view.text;
  listing.view = { ...view, uri: listing.view.uri };
  if (isRewritten) replaced.fire(listing.view);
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
