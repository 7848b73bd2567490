// Asks the server for a function's view, remembers what came with its text, and places it.

import * as vscode from "vscode";

import type { FunctionTarget, FunctionView, SourceLine } from "./protocol";
import type { Server } from "./server";
import { fileName, labelText } from "./text";
import { noteSeen } from "./walkthrough";

export const LISTING_LANGUAGE = "irlens";
/** A listing is no file, so that its text can be replaced where it stands. */
export const LISTING_SCHEME = "irlens";
const INSTANCE_HEADING = ";; ==== ";
/** Beyond those that are open, so that a tab that is reopened still has its graph and its links. */
const CLOSED_VIEWS_KEPT = 8;
/** Follows the query of a comparison's URI in that of its left side. */
const BEFORE = "-before";

export interface ListedView extends FunctionView {
  /** In a comparison, the text on the left. */
  before?: string;
}

export interface Listing {
  /** What renews it. Its line moves with the edits. */
  target: FunctionTarget;
  view: ListedView;
}

/** The one that follows the cursor. It always exists, so that its tab works again after a reload of the window. */
export const liveListing: Listing = {
  target: { uri: "", line: 0, listingOnly: true },
  view: {
    uri: vscode.Uri.from({ scheme: LISTING_SCHEME, path: "/Live Listing.irlens" }).toString(),
    text: ";; Put the cursor in a function to see its code.\n",
    graph: [],
    sources: [],
  },
};

/** By URI, oldest first. */
const listings = new Map([[liveListing.view.uri, liveListing]]);
let listingsMade = 0;
/** The URI of the one that the graph is drawn from. */
let drawn: string | undefined;

const replaced = new vscode.EventEmitter<FunctionView>();
export const onDidReplaceView = replaced.event;

export function registerListingTexts(): vscode.Disposable {
  return vscode.workspace.registerTextDocumentContentProvider(LISTING_SCHEME, {
    onDidChange: (listener) =>
      onDidReplaceView(({ uri }) => {
        listener(vscode.Uri.parse(uri));
        listener(beforeUri(uri));
      }),
    provideTextDocumentContent: (uri) => textOf(uri) ?? ";; Click the function's lens for a new listing.\n",
  });
}

function textOf(uri: vscode.Uri): string | undefined {
  if (!uri.query.endsWith(BEFORE)) return viewOf(uri)?.text;
  return viewOf(uri.with({ query: uri.query.slice(0, -BEFORE.length) }))?.before;
}

function beforeUri(after: string): vscode.Uri {
  const uri = vscode.Uri.parse(after);
  return uri.with({ query: uri.query + BEFORE });
}

export function viewOf(listing: vscode.Uri): ListedView | undefined {
  return listings.get(listing.toString())?.view;
}

/** The listing's function, on the line where it is now, and without the listing's options. */
export function targetOf(uri: vscode.Uri): FunctionTarget | undefined {
  const listing = listings.get(uri.toString());
  const known = listing?.view.function;
  return known && { ...known, line: listing.target.line ?? known.line };
}

/** The function of a listing, or else the one at the cursor. */
export function functionIn({ document, selection }: vscode.TextEditor): FunctionTarget {
  return targetOf(document.uri) ?? { uri: document.uri.toString(), line: selection.active.line };
}

export function setDrawnView(view: FunctionView | undefined): void {
  drawn = view?.uri;
}

/** Those in a tab or in the graph. */
export function listingsInUse(): Listing[] {
  const inUse = new Set([drawn]);
  for (const { input } of vscode.window.tabGroups.all.flatMap(({ tabs }) => tabs)) {
    if (input instanceof vscode.TabInputText) inUse.add(input.uri.toString());
    if (input instanceof vscode.TabInputTextDiff) inUse.add(input.modified.toString());
  }
  return [...listings.values()].filter(({ view }) => inUse.has(view.uri));
}

export async function fetchView(server: Server, target: FunctionTarget): Promise<ListedView> {
  if (!target.changes) {
    const view = await server.execute("irlens.showFunction", [target]);
    if (view.graph.length > 0) noteSeen("Listing");
    return view;
  }
  const { after, ...changes } = await server.execute("irlens.showChanges", [target]);
  return { ...changes, text: after, graph: [] };
}

export async function requestView(server: Server, target: FunctionTarget): Promise<FunctionView> {
  const answer = await fetchView(server, target);
  const kept = [liveListing, ...listingsInUse()];
  const closed = [...listings.values()].filter((listing) => !kept.includes(listing));
  for (const { view } of closed.slice(0, -CLOSED_VIEWS_KEPT)) listings.delete(view.uri);
  const path = `/${fileName(vscode.Uri.parse(answer.uri).path).replace(/\.diff$/, ".irlens")}`;
  const uri = vscode.Uri.from({ scheme: LISTING_SCHEME, path, query: String(++listingsMade) }).toString();
  const view = { ...answer, uri };
  listings.set(uri, { target: { ...target, ...answer.function }, view });
  return view;
}

export function replaceView(listing: Listing, view: ListedView): void {
  const isRewritten = view.text !== listing.view.text || view.before !== listing.view.before;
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

/** In VS Code's own diff editor. */
export async function showComparison({ uri, function: known }: FunctionView, viewColumn = columnForView()) {
  const title = `${labelText(known?.name ?? "")} (before ↔ after)`;
  const options: vscode.TextDocumentShowOptions = { viewColumn, preview: true };
  await vscode.commands.executeCommand("vscode.diff", beforeUri(uri), vscode.Uri.parse(uri), title, options);
}

/** Where the lines of a view lead now. Lines may have been added above its function since it was made. */
export function presentSources({ uri, sources, function: known }: FunctionView): SourceLine[] {
  const target = listings.get(uri)?.target;
  const isTracked = known && target && "name" in target && target.name === known.name && target.uri === known.uri;
  const shift = isTracked ? (target.line ?? known.line) - known.line : 0;
  if (shift === 0) return sources;
  return sources.map((source) =>
    source.uri === known?.uri ? { ...source, sourceLine: Math.max(0, source.sourceLine + shift) } : source,
  );
}

/** The place in the source that a line of the listing comes from. */
export function sourceOf(view: FunctionView, line: number): { uri: vscode.Uri; line: number } | undefined {
  const source = presentSources(view).find((candidate) => candidate.line === line);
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
