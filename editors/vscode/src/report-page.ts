// Shows a page of the server's in a webview, for as long as that is open.

import * as vscode from "vscode";
import { LSPErrorCodes, ResponseError } from "vscode-languageclient/node";

import { type PageJump, jumpTo } from "./jump";
import { showError } from "./messages";
import type { Server } from "./server";
import { errorText, htmlText, printableText } from "./text";

/** What the page posts: see `PageMessage` beside it. */
type PageMessage = { type: "ready" } | { type: "refresh" } | { type: "findings" } | PageJump;

/** Why the page's numbers may not be current. An empty text says that they are. */
interface PageStatus {
  text: string;
  error?: string;
}

export interface PageSource {
  /** Such as "Measuring". */
  activity: string;
  /** Its numbers come from source files, so an edit outdates them. */
  followsSource: boolean;
  /** It is cheap and safe enough to make again unasked, as after the server has restarted. */
  mayReload: boolean;
  offersFindings: boolean;
  fetch(token: vscode.CancellationToken, findings: boolean): Promise<string>;
}

const EDITED = "Files have changed since this was measured.";

/** Without a file, it reports the workspace. */
export function reportSource(server: Server, file?: vscode.Uri): PageSource {
  const uris = file && [file.toString()];
  return {
    activity: "Measuring",
    followsSource: !file,
    mayReload: true,
    offersFindings: true,
    fetch: (token, findings) => server.execute("irlens.workspaceMetrics", [{ format: "html", uris, findings }], token),
  };
}

export class ReportPage {
  #loading: vscode.CancellationTokenSource | undefined;
  #hasReport = false;
  #hasFailed = false;
  #wantsFindings = false;
  #editsSeen = 0;
  #status: PageStatus = { text: "" };

  constructor(
    private readonly server: Server,
    readonly panel: vscode.WebviewPanel,
    private readonly source: PageSource,
  ) {
    panel.webview.options = { enableScripts: true, enableForms: false, localResourceRoots: [] };
    let serverState = server.state.kind;
    const listeners = vscode.Disposable.from(
      panel.webview.onDidReceiveMessage((message: PageMessage) => this.#receive(message)),
      server.onDidChangeState(({ kind }) => {
        if (kind === "running" && serverState !== "running" && this.#hasFailed && source.mayReload) void this.load();
        serverState = kind;
      }),
      vscode.workspace.onDidChangeTextDocument((event) => this.#noticeEdit(event)),
      vscode.workspace.onDidGrantWorkspaceTrust(async () => {
        if (!source.mayReload || !source.followsSource) return;
        // The server must know of the trust before it measures. If it is down, the load says so.
        await server.execute("irlens.trust", []).catch(() => undefined);
        await this.load();
      }),
    );
    panel.onDidDispose(() => {
      listeners.dispose();
      this.#loading?.cancel();
    });
    void this.load();
  }

  /** An earlier page stays until the new one is there, and for good if none comes. */
  async load(): Promise<void> {
    this.#loading?.cancel();
    const { token } = (this.#loading = new vscode.CancellationTokenSource());
    const editsBefore = this.#editsSeen;
    this.#hasFailed = false;
    this.#tell({ text: `${this.source.activity}…` });
    try {
      const page = await this.source.fetch(token, this.#wantsFindings);
      if (token.isCancellationRequested) return;
      this.#hasReport = true;
      this.panel.webview.html = page;
      this.#tell({ text: this.#editsSeen === editsBefore ? "" : EDITED });
    } catch (error) {
      if (token.isCancellationRequested) return;
      this.#hasFailed = true;
      const outcome = `${this.source.activity} ${isCancellation(error) ? "was cancelled" : "failed"}.`;
      this.#tell({
        text: this.#hasReport ? `${outcome} These numbers are older.` : outcome,
        error: isCancellation(error) ? undefined : printableText(errorText(error)),
      });
    }
  }

  #tell(status: PageStatus): void {
    this.#status = status;
    const findings = this.source.offersFindings ? this.#wantsFindings : undefined;
    if (this.#hasReport) void this.panel.webview.postMessage({ type: "status", ...status, findings });
    else this.panel.webview.html = noticePage(status.text, status.error);
  }

  #noticeEdit({ document, contentChanges }: vscode.TextDocumentChangeEvent): void {
    const isProjectFile = vscode.workspace.getWorkspaceFolder(document.uri) !== undefined;
    if (!this.source.followsSource || contentChanges.length === 0 || !isProjectFile) return;
    this.#editsSeen++;
    if (this.#status.text === "") this.#tell({ text: EDITED });
  }

  async #receive(message: PageMessage): Promise<void> {
    try {
      if (message.type === "findings") this.#wantsFindings = !this.#wantsFindings;
      if (message.type === "ready") this.#tell(this.#status);
      else if (message.type === "refresh" || message.type === "findings") await this.load();
      else await jumpTo(this.server, message, this.panel.viewColumn);
    } catch (error) {
      showError(`irlens cannot show that function: ${errorText(error)}`);
    }
  }
}

function isCancellation(error: unknown): boolean {
  const isRefused = error instanceof ResponseError && error.code === LSPErrorCodes.RequestCancelled;
  return isRefused || error instanceof vscode.CancellationError;
}

/** `details` keeps its lines, as a linker's error needs. */
export function noticePage(text: string, details?: string): string {
  const policy = `<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">`;
  const more = details ? `<pre role="alert" style="white-space: pre-wrap">${htmlText(details)}</pre>` : "";
  const body = `<p role="status">${htmlText(text)}</p>${more}`;
  return `<!DOCTYPE html><html lang="en"><head>${policy}</head><body>${body}</body></html>`;
}

/** The pages of one kind, by what they are of. To show one again brings it to the front and up to date. */
export class PagePanels {
  readonly #pages = new Map<string, ReportPage>();

  constructor(
    private readonly server: Server,
    private readonly viewType: string,
  ) {}

  show(key: string, title: string, source: PageSource): void {
    const known = this.#pages.get(key);
    if (known) {
      known.panel.reveal();
      void known.load();
      return;
    }
    const options = { retainContextWhenHidden: true };
    const panel = vscode.window.createWebviewPanel(this.viewType, title, vscode.ViewColumn.Active, options);
    panel.onDidDispose(() => this.#pages.delete(key));
    this.#pages.set(key, new ReportPage(this.server, panel, source));
  }
}
