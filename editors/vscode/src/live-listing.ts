// The listing that follows the cursor from function to function.

import * as vscode from "vscode";

import { DOCUMENTS } from "./client";
import { columnForView, listingsInUse, liveListing } from "./listing";
import type { ListingUpdates } from "./listing-updates";
import type { KnownFunction } from "./protocol";
import type { Server } from "./server";

/** A cursor that is held down passes over functions without a request for each. */
const REST_MS = 80;

export class LiveListing implements vscode.Disposable {
  readonly #listeners: vscode.Disposable[];
  #rest: NodeJS.Timeout | undefined;
  #moves = 0;

  constructor(
    private readonly server: Server,
    private readonly updates: ListingUpdates,
  ) {
    this.#listeners = [
      vscode.commands.registerCommand("irlens.showLiveListing", () => this.#show()),
      vscode.window.onDidChangeTextEditorSelection(() => this.#moved()),
      vscode.window.onDidChangeActiveTextEditor(() => this.#moved()),
      // A function that a macro writes is known only after a build.
      server.onDidChangeState(() => this.#moved()),
    ];
  }

  dispose(): void {
    clearTimeout(this.#rest);
    vscode.Disposable.from(...this.#listeners).dispose();
  }

  /** The cursor stays in the source. */
  async #show(): Promise<void> {
    const uri = vscode.Uri.parse(liveListing.view.uri);
    await vscode.window.showTextDocument(uri, { viewColumn: columnForView(), preserveFocus: true, preview: false });
    this.#moved();
  }

  #moved(): void {
    clearTimeout(this.#rest);
    this.#rest = setTimeout(() => void this.#follow(), REST_MS);
  }

  /** Between functions, the last one stays. */
  async #follow(): Promise<void> {
    const editor = vscode.window.activeTextEditor;
    if (!editor || vscode.languages.match(DOCUMENTS, editor.document) === 0) return;
    if (!listingsInUse().includes(liveListing)) return;
    const move = ++this.#moves;
    const cursor = { uri: editor.document.uri.toString(), line: editor.selection.active.line };
    // A server that is down has said so, and the listing says that it is old.
    const found = await this.server.execute("irlens.functionAt", [cursor]).catch(() => null);
    if (!found || move !== this.#moves || isListed(found)) return;
    liveListing.target = { ...found, listingOnly: true };
    for (const shown of vscode.window.visibleTextEditors) {
      if (shown.document.uri.toString() === liveListing.view.uri) shown.revealRange(new vscode.Range(0, 0, 0, 0));
    }
    await this.updates.renew(liveListing);
  }
}

/** Whether the live listing has this function, or has asked for it. */
function isListed({ uri, name, namesake }: KnownFunction): boolean {
  const listed: Partial<KnownFunction> = liveListing.target;
  return listed.uri === uri && listed.name === name && listed.namesake?.position === namesake.position;
}
