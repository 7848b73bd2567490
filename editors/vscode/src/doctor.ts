// Runs `irlens doctor` and shows what it prints.

import { execFile } from "node:child_process";
import * as os from "node:os";
import * as vscode from "vscode";

import { MANAGE_TRUST, showError, showInformation } from "./messages";

export class Doctor implements vscode.Disposable {
  #output: vscode.OutputChannel | undefined;

  async run(program: string): Promise<void> {
    // It starts the compilers that the workspace's own files may name.
    if (!vscode.workspace.isTrusted) {
      showInformation("The irlens doctor starts compilers, so it runs only in a trusted workspace.", [MANAGE_TRUST]);
      return;
    }
    const progress = { location: vscode.ProgressLocation.Window, title: "irlens: looking for compilers" };
    const { text, error } = await vscode.window.withProgress(progress, () => examine(program));
    if (error && text === "") {
      showError(`The irlens doctor could not run: ${error.message}`);
      return;
    }
    this.#output ??= vscode.window.createOutputChannel("irlens Doctor");
    this.#output.replace(text);
    this.#output.show(true);
  }

  dispose(): void {
    this.#output?.dispose();
  }
}

function examine(program: string): Promise<{ text: string; error: Error | null }> {
  const document = vscode.window.activeTextEditor?.document;
  const folder =
    (document && vscode.workspace.getWorkspaceFolder(document.uri)) ?? vscode.workspace.workspaceFolders?.[0];
  const options = { cwd: folder?.uri.fsPath ?? os.homedir(), timeout: 120_000, windowsHide: true };
  return new Promise((resolve) => {
    execFile(program, ["doctor"], options, (error, stdout, stderr) => resolve({ text: stdout + stderr, error }));
  });
}
