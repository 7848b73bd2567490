// The one panel that shows a control-flow graph.

import { randomBytes } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import * as vscode from "vscode";

import { showSource } from "../jump";
import { onDidReplaceView, setDrawnView, showListing, sourceOf } from "../listing";
import { showError, showInformation } from "../messages";
import type { FunctionView } from "../protocol";
import { type MarkedRun, runMarkedIn } from "../run/marks";
import { counted, errorText, labelText } from "../text";
import { draw } from "./draw";
import type { Choice, PageMessage, PageState } from "./drawing";

/** With more, the shape is lost among the instructions, so they start hidden. */
const MAX_BLOCKS_WITH_INSTRUCTIONS = 100;
const MAX_TITLE_LENGTH = 40;
/** The last drawing stays this long while its successor is laid out, so that an edit does not make it blink. */
const RENEWAL_MS = 500;
const STALE = "This graph is from an older text.";
const PREVIEW = "This graph is a preview from a partial build. The full build will replace it.";
const CAVEATS: Record<MarkedRun, string> = {
  none: "",
  current: "",
  partial: "The run was cut short, so its counts are upper bounds.",
  stale: "The last run was of an older text, so no block is marked.",
};

export class GraphPanel implements vscode.Disposable {
  #panel: vscode.WebviewPanel | undefined;
  #shown: { view: FunctionView; state: PageState } | undefined;
  #drawing = new AbortController();
  readonly #replacements = onDidReplaceView((view) => void this.#follow(view));

  async show(view: FunctionView, instance: number, column: vscode.ViewColumn): Promise<void> {
    const graph = view.graph[instance];
    if (!graph) {
      showInformation("This function has no compiled code to draw. Its listing says why.");
      await showListing(view, column);
      return;
    }
    if (this.#panel) this.#panel.reveal();
    else this.#panel = this.#createPanel(column);
    await this.#choose(view, { instance, withInstructions: graph.blocks.length <= MAX_BLOCKS_WITH_INSTRUCTIONS });
  }

  dispose(): void {
    this.#replacements.dispose();
    this.#panel?.dispose();
  }

  async #follow(view: FunctionView): Promise<void> {
    if (this.#shown?.view.uri !== view.uri) return;
    const { view: old, state } = this.#shown;
    const name = old.graph[state.instance]?.name;
    const instance = Math.max(
      0,
      view.graph.findIndex((graph) => graph.name === name),
    );
    const graph = view.graph[instance];
    if (graph) {
      // The live listing may have gone on to a much larger function.
      const mayShowInstructions = graph.name === name || graph.blocks.length <= MAX_BLOCKS_WITH_INSTRUCTIONS;
      return this.#choose(view, { instance, withInstructions: state.withInstructions && mayShowInstructions });
    }
    this.#drawing.abort();
    const content = "There is no graph of this function at present. Its listing says why.";
    this.#post(view, { ...state, instances: [name ?? ""], instance, caveat: "", content });
  }

  #createPanel(column: vscode.ViewColumn): vscode.WebviewPanel {
    const panel = vscode.window.createWebviewPanel("irlens.graph", "Graph", column, {
      enableScripts: true,
      enableForms: false,
      localResourceRoots: [],
      retainContextWhenHidden: true,
    });
    panel.webview.onDidReceiveMessage((message: PageMessage) =>
      this.#receive(message).catch((error: unknown) => showError(`irlens cannot go there: ${errorText(error)}`)),
    );
    panel.onDidDispose(() => {
      this.#drawing.abort();
      this.#panel = this.#shown = undefined;
      setDrawnView(undefined);
    });
    panel.webview.html = page();
    return panel;
  }

  async #choose(view: FunctionView, { instance, withInstructions }: Choice): Promise<void> {
    const graph = view.graph[instance];
    if (!graph || !this.#panel) return;
    this.#drawing.abort();
    const { signal } = (this.#drawing = new AbortController());
    const name = graph.name.length > MAX_TITLE_LENGTH ? `${graph.name.slice(0, MAX_TITLE_LENGTH)}…` : graph.name;
    this.#panel.title = `Graph of ${labelText(name)}`;
    const instances = view.graph.map(({ name, blocks }) => {
      const insts = blocks.reduce((sum, block) => sum + block.insts, 0);
      return `${name} · ${counted(blocks.length, "block")} · ${counted(insts, "inst")}`;
    });
    const subject = JSON.stringify([view.uri, graph.name, withInstructions]);
    const state = { instances, instance, withInstructions, subject, caveat: caveatOf(view) };
    const wait = () => {
      if (!signal.aborted) this.#post(view, { ...state, content: "Laying out…" });
    };
    const waiting = setTimeout(wait, RENEWAL_MS);
    if (this.#shown?.state.subject !== subject) wait();
    const content = await draw(graph, view.sources, withInstructions, signal);
    clearTimeout(waiting);
    if (!signal.aborted) this.#post(view, { ...state, content });
  }

  #post(view: FunctionView, state: PageState): void {
    this.#shown = { view, state };
    setDrawnView(view);
    void this.#panel?.webview.postMessage(state);
  }

  async #receive(message: PageMessage): Promise<void> {
    if (!this.#shown) return;
    const { view, state } = this.#shown;
    const column = this.#panel?.viewColumn;
    switch (message.type) {
      // Also after a move to another window, which loads the page again.
      case "ready":
        this.#post(view, state);
        return;
      case "choose":
        return this.#choose(view, message);
      case "listing":
        return showListing(view, column, message.line ?? view.graph[state.instance]?.blocks[0]?.line);
      case "source": {
        const source = sourceOf(view, message.line);
        if (source) await showSource(source.uri, source.line, column, { preserveFocus: message.keepFocus });
      }
    }
  }
}

function caveatOf(view: FunctionView): string {
  if (view.stale) return STALE;
  return view.preview ? PREVIEW : CAVEATS[runMarkedIn(view)];
}

/** It holds nothing of the user's: names arrive in messages, and are set as text. */
function page(): string {
  const nonce = randomBytes(16).toString("base64");
  const bundled = (name: string) => fs.readFileSync(path.join(__dirname, name), "utf8");
  const policy = `default-src 'none'; base-uri 'none'; form-action 'none'; style-src 'nonce-${nonce}'; script-src 'nonce-${nonce}'`;
  return `<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<style nonce="${nonce}">${bundled("graph-style.css")}</style>
</head>
<body>${bundled("graph-body.html")}<script nonce="${nonce}">${bundled("graph-page.js")}</script></body>
</html>`;
}
