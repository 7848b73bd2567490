// Shows the server's report page in a webview, for as long as that is open.

import * as vscode from "vscode";

import { type PageFunction, jumpTo } from "./jump";
import { showError } from "./messages";
import type { Server } from "./server";
import { errorText, htmlText } from "./text";

type PageMessage = { type: "refresh" } | ({ type: "open" } & PageFunction);

export class ReportPage {
  #loading: vscode.CancellationTokenSource | undefined;
  #shows: "notice" | "failure" | "report" = "notice";

  /** Without a file, it reports the workspace. */
  constructor(
    private readonly server: Server,
    readonly panel: vscode.WebviewPanel,
    private readonly file?: vscode.Uri,
  ) {
    panel.webview.options = { enableScripts: true, enableForms: false, localResourceRoots: [] };
    let serverState = server.state.kind;
    const listeners = vscode.Disposable.from(
      panel.webview.onDidReceiveMessage((message: PageMessage) => this.#receive(message)),
      server.onDidChangeState(({ kind }) => {
        if (kind === "running" && serverState !== "running" && this.#shows === "failure") void this.load();
        serverState = kind;
      }),
    );
    panel.onDidDispose(() => {
      listeners.dispose();
      this.#loading?.cancel();
    });
    void this.load();
  }

  /** An earlier report stays until the new one is there. */
  async load(): Promise<void> {
    this.#loading?.cancel();
    const { token } = (this.#loading = new vscode.CancellationTokenSource());
    if (this.#shows !== "report") this.#show("notice", noticePage("Measuring…"));
    try {
      const uris = this.file && [this.file.toString()];
      const page = await this.server.execute("irlens.workspaceMetrics", [{ format: "html", uris }], token);
      if (!token.isCancellationRequested) this.#show("report", page);
    } catch (error) {
      if (!token.isCancellationRequested) this.#show("failure", noticePage(`No report. ${errorText(error)}`));
    }
  }

  #show(kind: "notice" | "failure" | "report", html: string): void {
    this.#shows = kind;
    this.panel.webview.html = html;
  }

  async #receive(message: PageMessage): Promise<void> {
    try {
      await (message.type === "refresh" ? this.load() : jumpTo(this.server, message, this.panel.viewColumn));
    } catch (error) {
      showError(`irlens cannot show that function: ${errorText(error)}`);
    }
  }
}

export function noticePage(text: string): string {
  const policy = `<meta http-equiv="Content-Security-Policy" content="default-src 'none'">`;
  return `<!DOCTYPE html><html lang="en"><head>${policy}</head><body><p role="status">${htmlText(text)}</p></body></html>`;
}
