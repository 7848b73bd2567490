// Shows why the active file's build gave no numbers. A failed build is no diagnostic, so Problems does not have it.

import * as vscode from "vscode";

import { statusOfFile } from "./file-status";
import { SHOW_LOG, showError, showInformation } from "./messages";
import type { BuildProblem } from "./protocol";
import type { Server } from "./server";

export function showBuildError({ state }: Server): void {
  const file = vscode.window.activeTextEditor?.document.uri;
  const problem = file && state.kind === "running" ? statusOfFile(state.status, file).problem : undefined;
  if (!problem) {
    showInformation("This file has no build error.");
    return;
  }
  showError(problem.message, problem.location ? [goToError(problem.location), SHOW_LOG] : [SHOW_LOG]);
}

function goToError({ uri, line }: NonNullable<BuildProblem["location"]>): vscode.Command {
  const options: vscode.TextDocumentShowOptions = { selection: new vscode.Range(line ?? 0, 0, line ?? 0, 0) };
  return { title: "Go to Error", command: "vscode.open", arguments: [vscode.Uri.parse(uri), options] };
}
