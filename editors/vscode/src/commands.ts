// The commands of the palette, the lens and the status bar.

import * as vscode from "vscode";

import { showBuildError } from "./build-error";
import { Doctor } from "./doctor";
import { GraphPanel } from "./graph/panel";
import { SHOW_MIR } from "./hover-links";
import {
  LISTING_LANGUAGE,
  columnForView,
  functionIn,
  instanceAt,
  requestView,
  showComparison,
  showListing,
  targetOf,
  viewOf,
} from "./listing";
import { showInformation } from "./messages";
import type { FunctionTarget } from "./protocol";
import { PagePanels, reportSource } from "./report-page";
import { type Server, attempt } from "./server";
import { toggleLenses } from "./settings";
import { showSize } from "./size-page";
import { CHANGE_TARGET, changeTarget, chooseTarget, targetOfFile } from "./target";
import { counted } from "./text";

export function registerCommands(server: Server, log: vscode.LogOutputChannel): vscode.Disposable {
  const doctor = new Doctor();
  const graph = new GraphPanel();
  const register = vscode.commands.registerCommand;
  return vscode.Disposable.from(
    doctor,
    graph,
    register("irlens.workspaceMetrics", workspaceMetrics(server)),
    register("irlens.showSize", showSize(server)),
    register("irlens.showFunction", (target: FunctionTarget) => showFunction(server, target)),
    register("irlens.showFunctionAtCursor", async () => {
      const editor = vscode.window.activeTextEditor;
      if (editor) await showFunction(server, atCursor(editor));
    }),
    register("irlens.showChanges", (listing?: vscode.Uri) => showChanges(server, listing)),
    register(SHOW_MIR, (hovered?: FunctionTarget) => showMir(server, hovered)),
    register("irlens.showBeside", () => showBeside(server)),
    register(CHANGE_TARGET, () => changeTarget(server)),
    register("irlens.showGraph", (listing?: vscode.Uri) => showGraph(server, graph, listing)),
    register("irlens.showInstanceGraph", async (listing: vscode.Uri, instance: number) => {
      const view = viewOf(listing);
      if (view) await graph.show(view, instance, vscode.ViewColumn.Active);
    }),
    register("irlens.pinBaseline", () => attempt(server, "pin the baseline", () => pinBaseline(server))),
    register("irlens.unpinBaseline", () => attempt(server, "unpin the baseline", () => unpinBaseline(server))),
    register("irlens.instantiate", (options: { uri: string; entry: string }) =>
      attempt(server, "ask for that instance", async () => {
        await server.execute("irlens.instantiate", [options]);
      }),
    ),
    register("irlens.toggleLenses", toggleLenses),
    register("irlens.restart", () => server.restart()),
    register("irlens.doctor", () => doctor.run(server.program)),
    register("irlens.showBuildError", () => showBuildError(server)),
    register("irlens.showLog", () => log.show(true)),
  );
}

function workspaceMetrics(server: Server): () => void {
  const panels = new PagePanels(server, "irlens.workspace");
  return () => panels.show("workspace", "Workspace Metrics", reportSource(server));
}

function atCursor({ document, selection }: vscode.TextEditor): FunctionTarget {
  return { uri: document.uri.toString(), line: selection.active.line };
}

function showFunction(server: Server, target: FunctionTarget): Promise<void> {
  return attempt(server, "show that function", async () => showListing(await requestView(server, target)));
}

/** Of the function of a hover, or else of the one at the cursor or in the active listing. */
async function showMir(server: Server, hovered?: FunctionTarget): Promise<void> {
  const editor = vscode.window.activeTextEditor;
  const target = hovered ?? (editor && functionIn(editor));
  if (target) await showFunction(server, { ...target, mir: true });
}

/** The function at the cursor, or that of the active listing, at the baseline of its lens and now. */
async function showChanges(server: Server, listing?: vscode.Uri): Promise<void> {
  const editor = editorOf(listing);
  if (!editor) return;
  const column = targetOf(editor.document.uri) ? (editor.viewColumn ?? vscode.ViewColumn.Active) : undefined;
  await attempt(server, "compare that function", async () =>
    showComparison(await requestView(server, { ...functionIn(editor), changes: true }), column),
  );
}

/** The function at the cursor, or that of the active listing, on its own target and on another. */
async function showBeside(server: Server): Promise<void> {
  const editor = vscode.window.activeTextEditor;
  if (!editor) return;
  const listed = targetOf(editor.document.uri);
  const shown = listed ?? atCursor(editor);
  const current = targetOfFile(server, vscode.Uri.parse(shown.uri));
  const beside = await chooseTarget("The target to show beside the current one", current?.target);
  if (!beside) return;
  await attempt(server, "show that function", async () =>
    showListing(await requestView(server, { ...shown, beside }), listed && editor.viewColumn),
  );
}

/** The active editor, unless a button in the title of a listing has named that one. */
function editorOf(listing: vscode.Uri | undefined): vscode.TextEditor | undefined {
  const active = vscode.window.activeTextEditor;
  const isMeant = (editor: vscode.TextEditor) => !listing || editor.document.uri.toString() === listing.toString();
  return active && isMeant(active) ? active : listing && vscode.window.visibleTextEditors.find(isMeant);
}

/** Of the function at the cursor or, in a listing, of the instance there. */
async function showGraph(server: Server, panel: GraphPanel, listing?: vscode.Uri): Promise<void> {
  const editor = editorOf(listing);
  if (!editor) return;
  // A comparison has no graph of its own.
  if (editor.document.languageId !== LISTING_LANGUAGE || viewOf(editor.document.uri)?.before !== undefined) {
    await attempt(server, "show that function", async () =>
      panel.show(await requestView(server, functionIn(editor)), 0, columnForView()),
    );
    return;
  }
  const view = viewOf(editor.document.uri);
  if (view) await panel.show(view, instanceAt(editor), editor.viewColumn ?? vscode.ViewColumn.Active);
  else showInformation("This listing has expired. Click the function's lens for a new one.");
}

async function pinBaseline(server: Server): Promise<void> {
  const { uris } = await server.execute("irlens.pinBaseline", []);
  if (uris.length === 0) showInformation("There is nothing to pin, since no open file has compiled counts.");
  else
    showInformation(
      `Pinned the baseline of ${counted(uris.length, "file")}. Lenses now show changes from this point, even after a save.`,
    );
}

async function unpinBaseline(server: Server): Promise<void> {
  const { uris } = await server.execute("irlens.unpinBaseline", []);
  if (uris.length === 0) showInformation("No baseline was pinned.");
  else showInformation(`Unpinned the baseline of ${counted(uris.length, "file")}.`);
}
