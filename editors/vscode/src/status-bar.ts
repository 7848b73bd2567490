// The status bar item: the one thing that matters most about the active file's numbers, and whether it is pinned.

import * as vscode from "vscode";

import { DOCUMENTS } from "./client";
import { type FileStatus, statusOfFile } from "./file-status";
import { type BuildProblem, COMPILED_LANGUAGES } from "./protocol";
import type { Server, ServerState } from "./server";
import { lensesEnabled } from "./settings";
import { labelText, printableText } from "./text";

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
    if (!document || vscode.languages.match(DOCUMENTS, document) === 0) {
      item.hide();
      return;
    }
    const { icon, label, tooltip, command, background } = lookOf(server.state, document);
    const text = label ? `irlens: ${labelText(label)}` : "irlens";
    item.text = `$(${icon}) ${text}`;
    item.accessibilityInformation = { label: text, role: "button" };
    item.tooltip = printableText(tooltip);
    item.command = command;
    item.backgroundColor = background && new vscode.ThemeColor(`statusBarItem.${background}Background`);
    item.show();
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

function lookOf(state: ServerState, document: vscode.TextDocument): Look {
  if (state.kind === "starting") {
    return { icon: "loading~spin", label: "starting", tooltip: "Click for the log.", command: "irlens.showLog" };
  }
  if (state.kind === "failed") {
    const tooltip = `${state.message}\nClick to restart it.`;
    return { icon: "error", label: "stopped", tooltip, command: "irlens.restart", background: "error" };
  }
  const isCompiled = COMPILED_LANGUAGES.includes(document.languageId);
  if (state.status.needsTrust && isCompiled) {
    const tooltip = "irlens starts no compiler until you trust this workspace.\nClick to manage trust.";
    return { icon: "shield", label: "not trusted", tooltip, command: "workbench.trust.manage" };
  }
  const file = statusOfFile(state.status, document.uri);
  const look = lookOfFile(file, isCompiled);
  return file.isPinned ? withPin(look) : look;
}

function lookOfFile(file: FileStatus, isCompiled: boolean): Look {
  if (file.isBuilding) {
    const tooltip = "irlens is compiling this file, or is about to.\nClick for the log.";
    return { icon: "sync~spin", label: "building", tooltip, command: "irlens.showLog" };
  }
  if (file.problem) return lookOfProblem(file.problem, file);
  if (file.isStale && isCompiled) {
    const tooltip = "Some counts are from before your latest edit, which is not compiled yet.\nClick for the log.";
    return { icon: "history", label: "stale", tooltip, command: "irlens.showLog" };
  }
  if (file.isStale) {
    const tooltip =
      "Some counts are from before your latest edit, since the file now has an error.\nClick for the problems.";
    return { icon: "history", label: "stale", tooltip, command: "workbench.actions.view.problems" };
  }
  if (!lensesEnabled()) {
    return { icon: "eye-closed", label: "lenses off", tooltip: "Click to show them.", command: "irlens.toggleLenses" };
  }
  return {
    icon: "graph",
    tooltip: "Click to see all the functions of the workspace, largest first.",
    command: "irlens.workspaceMetrics",
  };
}

function lookOfProblem({ kind, reason, message }: BuildProblem, file: FileStatus): Look {
  if (kind === "missing") {
    const tooltip = `${message}\nClick to see which compilers irlens has found.`;
    return { icon: "warning", label: reason, tooltip, command: "irlens.doctor", background: "warning" };
  }
  const look: Look = {
    icon: "error",
    label: reason,
    tooltip: `${message}\nClick for the error.`,
    command: "irlens.showBuildError",
  };
  // Half-typed code fails all the time, so there is no colour while the last numbers still stand.
  return file.isStale ? { ...look, label: `stale, ${reason}` } : { ...look, background: "error" };
}

function withPin(look: Look): Look {
  const tooltip = `Lenses show changes from the pinned baseline, until you run "irlens: Unpin Baseline".\n${look.tooltip}`;
  if (look.label) return { ...look, label: `${look.label}, pinned`, tooltip };
  return { ...look, icon: "pinned", label: "pinned", tooltip };
}
