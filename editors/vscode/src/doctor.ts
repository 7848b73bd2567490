// Runs `irlens doctor` and shows what it prints.

import { execFile } from "node:child_process";
import * as fs from "node:fs";
import * as os from "node:os";
import * as path from "node:path";
import * as vscode from "vscode";

import { MANAGE_TRUST, showError, showInformation } from "./messages";
import { SERVER_PATH, configuredClang } from "./settings";
import { noteSeen } from "./walkthrough";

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
      showError(`The irlens doctor could not run: ${error.message}. Check the setting ${SERVER_PATH}.`);
      return;
    }
    this.#output ??= vscode.window.createOutputChannel("irlens Doctor");
    this.#output.replace(text);
    this.#output.show(true);
    noteSeen("Doctor");
  }

  dispose(): void {
    this.#output?.dispose();
  }
}

function examine(program: string): Promise<{ text: string; error: Error | null }> {
  const clang = configuredClang();
  const args = clang === undefined ? ["doctor"] : ["doctor", `--clang=${clang}`];
  const options = { cwd: folderToExamine(), timeout: 120_000, windowsHide: true };
  return new Promise((resolve) => {
    execFile(program, args, options, (error, stdout, stderr) => resolve({ text: stdout + stderr, error }));
  });
}

/** The nearest `irlens.toml` and `rust-toolchain.toml` choose a file's compilers, so the doctor runs in its folder. */
function folderToExamine(): string {
  // While a panel such as the doctor's own has the focus, the active editor is no file.
  for (const editor of [vscode.window.activeTextEditor, ...vscode.window.visibleTextEditors]) {
    if (editor?.document.uri.scheme !== "file") continue;
    const folder = path.dirname(editor.document.uri.fsPath);
    if (fs.existsSync(folder)) return folder;
  }
  return vscode.workspace.workspaceFolders?.[0]?.uri.fsPath ?? os.homedir();
}
