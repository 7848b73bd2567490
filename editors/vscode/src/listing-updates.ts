// Keeps open listings and graphs current.
//
// Only the server knows what went into a function's code, so whatever may have changed that has it asked again.

import * as vscode from "vscode";

import { DOCUMENTS } from "./client";
import { statusOfFile } from "./file-status";
import { type ListedView, type Listing, fetchView, listingsInUse, replaceView } from "./listing";
import { runMarkedIn } from "./run/marks";
import type { Server } from "./server";
import { errorText, labelText } from "./text";
import { watch } from "./watch";

/** Not put off by further typing, during which old code would pass for current. */
const DELAY_MS = 200;
/** A listing that says that it is old misleads nobody, so it waits for a build, or until typing pauses. */
const PAUSE_MS = 1000;

export class ListingUpdates implements vscode.Disposable {
  readonly #listeners: vscode.Disposable[];
  /** For the files of listings that are no open documents, such as binaries. */
  readonly #watchers = new Map<string, vscode.Disposable>();
  /** The request whose answer each listing waits for. One at a time keeps typing from piling them up. */
  readonly #awaited = new WeakMap<Listing, Promise<ListedView>>();
  /** Those whose awaited answer may be old already. */
  readonly #outdated = new WeakSet<Listing>();
  /** Which listings the next round renews. */
  #due: "current" | "all" = "current";
  #pause: NodeJS.Timeout | undefined;
  #delay: NodeJS.Timeout | undefined;

  constructor(private readonly server: Server) {
    this.#listeners = [
      server.onDidChangeLenses(() => this.renewAll()),
      server.onDidChangeState(() => this.#statusChanged()),
      vscode.workspace.onDidChangeTextDocument((event) => this.#edited(event)),
      vscode.workspace.onDidSaveTextDocument(() => this.renewAll()),
      // Closing drops unsaved changes, and a listing that is shown again may have missed some.
      vscode.window.tabGroups.onDidChangeTabs(({ opened, closed }) => {
        if (opened.length + closed.length > 0) this.renewAll();
      }),
    ];
  }

  renewAll(): void {
    this.#due = "all";
    this.#schedule();
  }

  /** At once. An answer that is still on its way is dropped. */
  async renew(listing: Listing): Promise<void> {
    const askedLine = listing.target.line ?? 0;
    const request = fetchView(this.server, listing.target);
    this.#awaited.set(listing, request);
    this.#outdated.delete(listing);
    try {
      const view = await request;
      if (this.#awaited.get(listing) !== request) return;
      const shiftMeanwhile = (listing.target.line ?? 0) - askedLine;
      if (view.function) {
        listing.target = { ...listing.target, ...view.function, line: view.function.line + shiftMeanwhile };
      }
      replaceView(listing, view);
    } catch (error) {
      if (this.#awaited.get(listing) !== request) return;
      replaceView(listing, withdrawn(listing.view, errorText(error)));
    }
    this.#awaited.delete(listing);
    if (this.#outdated.has(listing)) await this.renew(listing);
  }

  dispose(): void {
    clearTimeout(this.#delay);
    clearTimeout(this.#pause);
    vscode.Disposable.from(...this.#listeners, ...this.#watchers.values()).dispose();
  }

  #edited({ document, contentChanges }: vscode.TextDocumentChangeEvent): void {
    if (contentChanges.length === 0 || vscode.languages.match(DOCUMENTS, document) === 0) return;
    for (const { target } of listingsInUse()) {
      if (target.line === undefined || vscode.Uri.parse(target.uri).toString() !== document.uri.toString()) continue;
      for (const change of contentChanges) target.line = lineAfter(change, target.line);
    }
    this.#schedule();
    clearTimeout(this.#pause);
    this.#pause = setTimeout(() => this.renewAll(), PAUSE_MS);
  }

  /** A view of two targets needs a build of its own, which only the user starts. */
  #statusChanged(): void {
    const { state } = this.server;
    for (const listing of listingsInUse().filter(({ target }) => target.beside)) {
      if (state.kind === "running" && statusOfFile(state.status, vscode.Uri.parse(listing.target.uri)).isStale) {
        replaceView(listing, markedOld(listing.view, "This listing is from an older text. Run its command again."));
      }
    }
    this.renewAll();
  }

  #schedule(): void {
    this.#delay ??= setTimeout(() => this.#renewThoseDue(), DELAY_MS);
  }

  #renewThoseDue(): void {
    const renewable = listingsInUse().filter(({ target }) => "namesake" in target && !target.beside);
    const due = this.#due === "all" ? renewable : renewable.filter(({ view }) => !view.stale);
    this.#due = "current";
    this.#delay = undefined;
    for (const listing of due) {
      if (this.#awaited.has(listing)) this.#outdated.add(listing);
      else void this.renew(listing);
    }
    this.#watchBinaries(renewable);
  }

  #watchBinaries(followed: Listing[]): void {
    const open = new Set(vscode.workspace.textDocuments.map(({ uri }) => uri.toString()));
    const files = followed.map(({ target }) => vscode.Uri.parse(target.uri).toString()).filter((uri) => !open.has(uri));
    for (const [uri, watcher] of this.#watchers) {
      if (!files.includes(uri) && this.#watchers.delete(uri)) watcher.dispose();
    }
    for (const uri of files) {
      if (this.#watchers.has(uri)) continue;
      this.#watchers.set(
        uri,
        watch(vscode.Uri.parse(uri), () => this.renewAll()),
      );
    }
  }
}

function lineAfter({ range, text }: vscode.TextDocumentContentChangeEvent, line: number): number {
  const isAbove = range.end.isBeforeOrEqual(new vscode.Position(line, 0));
  return isAbove ? line + text.split("\n").length - 1 - (range.end.line - range.start.line) : line;
}

/** What is left of a view that cannot be renewed. Executed counts are all over it, so then nothing else stays. */
function withdrawn(view: ListedView, reason: string): ListedView {
  if (runMarkedIn(view) === "none") {
    return markedOld(view, `This listing is old, and irlens cannot renew it: ${labelText(reason)}`);
  }
  const notice = `Its executed counts may no longer hold, and irlens cannot renew them: ${labelText(reason)}`;
  return markedOld({ ...view, text: `${view.text.split("\n", 1).join()}\n\n`, graph: [] }, notice);
}

/** The notice takes the place of the counts, so the other lines stay where the graph has them. */
function markedOld(view: ListedView, notice: string): ListedView {
  const text = view.text.split("\n").toSpliced(1, 1, `;; ${notice}`).join("\n");
  return { ...view, text, sources: [], stale: true };
}
