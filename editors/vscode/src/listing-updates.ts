// Keeps executed counts in open listings and graphs from outliving their run or their source.
//
// Only the server knows what went into a program, so whatever may have made a run stale has it asked again.

import * as vscode from "vscode";

import { DOCUMENTS } from "./client";
import { LISTING_SCHEME, type Listing, listingsInUse, replaceView } from "./listing";
import type { FunctionView } from "./protocol";
import { runMarkedIn } from "./run/marks";
import type { Server } from "./server";
import { errorText, labelText } from "./text";
import { watch } from "./watch";

/** Not put off by further typing, during which old counts would stay. */
const DELAY_MS = 200;
/** A listing that says that its run is stale misleads nobody, so it waits until typing pauses. */
const PAUSE_MS = 1000;

/** Which listings are renewed. Each takes in those before it. */
const SCOPES = ["none", "current", "marked", "all"] as const;
type Scope = (typeof SCOPES)[number];

export class ListingUpdates implements vscode.Disposable {
  readonly #listeners: vscode.Disposable[];
  /** For the files of listings that are no open documents, such as binaries. */
  readonly #watchers = new Map<string, vscode.Disposable>();
  /** Those whose counts were taken away, and that wait for their function to come back. */
  readonly #withdrawn = new WeakSet<Listing>();
  #due: Scope = "none";
  #pause: NodeJS.Timeout | undefined;
  #isWorking = false;

  constructor(private readonly server: Server) {
    this.#listeners = [
      server.onDidChangeLenses(() => this.#check()),
      server.onDidChangeState(() => this.#check()),
      vscode.workspace.onDidChangeTextDocument((event) => this.#edited(event)),
      vscode.workspace.onDidSaveTextDocument(() => this.#check()),
      // Closing drops unsaved changes, and a listing that is shown again may have missed some.
      vscode.window.tabGroups.onDidChangeTabs(({ opened, closed }) => {
        if (opened.length + closed.length > 0) this.#check();
      }),
    ];
  }

  /** After a run, which also gives counts to listings that had none. */
  renewAll(): void {
    this.#schedule("all");
  }

  dispose(): void {
    clearTimeout(this.#pause);
    vscode.Disposable.from(...this.#listeners, ...this.#watchers.values()).dispose();
  }

  #edited({ document, contentChanges }: vscode.TextDocumentChangeEvent): void {
    if (document.uri.scheme === LISTING_SCHEME || vscode.languages.match(DOCUMENTS, document) === 0) return;
    for (const { target } of listingsInUse()) {
      if (target.line === undefined || vscode.Uri.parse(target.uri).toString() !== document.uri.toString()) continue;
      for (const change of contentChanges) target.line = lineAfter(change, target.line);
    }
    this.#check();
  }

  /** Something has happened that may have made a run stale, or current again. */
  #check(): void {
    this.#schedule("current");
    clearTimeout(this.#pause);
    this.#pause = setTimeout(() => this.#schedule("marked"), PAUSE_MS);
  }

  #schedule(scope: Scope): void {
    if (SCOPES.indexOf(scope) > SCOPES.indexOf(this.#due)) this.#due = scope;
    if (this.#isWorking) return;
    this.#isWorking = true;
    setTimeout(() => void this.#work(), DELAY_MS);
  }

  async #work(): Promise<void> {
    const scope = this.#due;
    this.#due = "none";
    const due = listingsInUse().filter((listing) => this.#isIn(scope, listing));
    await Promise.all(due.map((listing) => this.#renew(listing)));
    this.#watchBinaries();
    this.#isWorking = false;
    this.#scheduleWhatCameMeanwhile();
  }

  #scheduleWhatCameMeanwhile(): void {
    if (this.#due !== "none") this.#schedule(this.#due);
  }

  #isIn(scope: Scope, listing: Listing): boolean {
    const run = runMarkedIn(listing.view);
    if (scope === "all" || run === "current" || run === "partial") return true;
    return scope === "marked" && (run === "stale" || this.#withdrawn.has(listing));
  }

  async #renew(listing: Listing): Promise<void> {
    try {
      replaceView(listing, await this.server.execute("irlens.showFunction", [listing.target]));
      this.#withdrawn.delete(listing);
    } catch (error) {
      if (runMarkedIn(listing.view) === "none") return;
      this.#withdrawn.add(listing);
      replaceView(listing, withdrawal(listing.view, errorText(error)));
    }
  }

  #watchBinaries(): void {
    const followed = listingsInUse().filter((listing) => this.#isIn("marked", listing));
    const open = new Set(vscode.workspace.textDocuments.map(({ uri }) => uri.toString()));
    const files = followed.map(({ target }) => vscode.Uri.parse(target.uri).toString()).filter((uri) => !open.has(uri));
    for (const [uri, watcher] of this.#watchers) {
      if (!files.includes(uri) && this.#watchers.delete(uri)) watcher.dispose();
    }
    for (const uri of files) {
      if (this.#watchers.has(uri)) continue;
      this.#watchers.set(
        uri,
        watch(vscode.Uri.parse(uri), () => this.#check()),
      );
    }
  }
}

function lineAfter({ range, text }: vscode.TextDocumentContentChangeEvent, line: number): number {
  const isAbove = range.end.isBeforeOrEqual(new vscode.Position(line, 0));
  return isAbove ? line + text.split("\n").length - 1 - (range.end.line - range.start.line) : line;
}

function withdrawal({ uri, text }: FunctionView, reason: string): FunctionView {
  const notice = `Its executed counts may no longer hold, and irlens cannot renew them: ${labelText(reason)}`;
  return { uri, text: `${text.split("\n", 1).join()}\n;; ${notice}\n`, graph: [], sources: [] };
}
