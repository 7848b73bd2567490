// The status bar item: the one thing that matters most about the numbers in sight.

import * as vscode from "vscode";

import { DOCUMENTS } from "./client";
import type { Server, ServerState } from "./server";
import { lensesEnabled } from "./settings";
import { labelText } from "./text";

interface Look {
  icon: string;
  label?: string;
  /** A plain string, which VS Code never reads as Markdown. */
  tooltip: string;
  command: string;
  background?: "warning" | "error";
}

export function createStatusBarItem(server: Server): vscode.Disposable {
  const item = vscode.window.createStatusBarItem("status", vscode.StatusBarAlignment.Left);
  item.name = "irlens";
  const update = () => {
    const document = vscode.window.activeTextEditor?.document;
    const { icon, label, tooltip, command, background } = lookOf(server.state, document);
    const text = label ? `irlens: ${labelText(label)}` : "irlens";
    item.text = `$(${icon}) ${text}`;
    item.accessibilityInformation = { label: text, role: "button" };
    item.tooltip = tooltip;
    item.command = command;
    item.backgroundColor = background && new vscode.ThemeColor(`statusBarItem.${background}Background`);
    if (document && vscode.languages.match(DOCUMENTS, document) > 0) item.show();
    else item.hide();
  };
  update();
  return vscode.Disposable.from(
    item,
    server.onDidChangeState(update),
    vscode.window.onDidChangeActiveTextEditor(update),
    // This is how a change of a document's language is announced.
    vscode.workspace.onDidOpenTextDocument(update),
    vscode.workspace.onDidChangeConfiguration(update),
  );
}

function lookOf(state: ServerState, document: vscode.TextDocument | undefined): Look {
  if (state.kind === "starting") {
    return { icon: "loading~spin", label: "starting", tooltip: "Click for the log.", command: "irlens.showLog" };
  }
  if (state.kind === "failed") {
    const tooltip = `${state.message}\nClick to restart it.`;
    return { icon: "error", label: "stopped", tooltip, command: "irlens.restart", background: "error" };
  }
  const { building, stale, needsTrust, missing } = state.status;
  const compiled = ["rust", "c", "cpp"].includes(document?.languageId ?? "");
  if (needsTrust && compiled) {
    const tooltip = "No compiler runs in Restricted Mode, so only source counts are shown.\nClick to manage trust.";
    return { icon: "shield", label: "source counts only", tooltip, command: "workbench.trust.manage" };
  }
  if (building > 0) {
    const tooltip = `${building} ${building === 1 ? "build is" : "builds are"} under way.\nClick for the log.`;
    return { icon: "sync~spin", label: "building", tooltip, command: "irlens.showLog" };
  }
  if (missing.length > 0 && compiled) {
    const label = missing.map(({ reason }) => reason).join(", ");
    const tooltip = [...missing.map(({ message }) => message), "Click to run the doctor."].join("\n");
    return { icon: "warning", label, tooltip, command: "irlens.doctor", background: "warning" };
  }
  if (stale.some((uri) => vscode.Uri.parse(uri).toString() === document?.uri.toString())) {
    const tooltip =
      "Some numbers are from an earlier text: this one has an error, or is not built yet.\nClick for the problems.";
    return { icon: "history", label: "stale", tooltip, command: "workbench.actions.view.problems" };
  }
  if (!lensesEnabled()) {
    return { icon: "eye-closed", label: "lenses off", tooltip: "Click to show them.", command: "irlens.toggleLenses" };
  }
  return { icon: "graph", tooltip: "Click for the workspace's metrics.", command: "irlens.workspaceMetrics" };
}
