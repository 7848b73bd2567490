// The walkthrough's commands, and the context keys that tick off its steps. The steps are in package.json.

import fs from "node:fs/promises";
import path from "node:path";
import * as vscode from "vscode";

import { showError } from "./messages";
import { errorText } from "./text";

const SAMPLES = [
  { label: "Rust", description: "needs rustc", file: "sample.rs" },
  { label: "C", description: "needs gcc or clang", file: "sample.c" },
  { label: "WebAssembly text", description: "needs no compiler", file: "sample.wat" },
];

/** Source counts and MIR start with a word. */
const COMPILED_COUNTS = /^\d/;
const DELTA = /\([+-][\d,]+\)/;

type Milestone = "Doctor" | "Lens" | "Delta" | "Listing";
const reached = new Set<Milestone>();

export function registerWalkthrough(context: vscode.ExtensionContext): vscode.Disposable {
  return vscode.Disposable.from(
    vscode.commands.registerCommand("irlens.getStarted", () =>
      vscode.commands.executeCommand("workbench.action.openWalkthrough", `${context.extension.id}#irlens.firstSteps`),
    ),
    vscode.commands.registerCommand("irlens.openSample", (file?: unknown) =>
      openSample(context, file).catch((error: unknown) =>
        showError(`irlens cannot open the sample: ${errorText(error)}`),
      ),
    ),
  );
}

export function noteLenses(lenses: readonly vscode.CodeLens[]): void {
  for (const { command } of lenses) {
    if (!command || !COMPILED_COUNTS.test(command.title)) continue;
    noteSeen("Lens");
    if (DELTA.test(command.title)) noteSeen("Delta");
  }
}

/** A step is done when the user has seen its result, by whichever command. */
export function noteSeen(milestone: Milestone): void {
  if (reached.has(milestone)) return;
  reached.add(milestone);
  void vscode.commands.executeCommand("setContext", `irlens.hasSeen${milestone}`, true);
}

/** A copy in the extension's own storage, so that it needs no project and adds nothing to one. */
async function openSample(context: vscode.ExtensionContext, file: unknown): Promise<void> {
  const sample =
    SAMPLES.find((known) => known.file === file) ??
    (await vscode.window.showQuickPick(SAMPLES, { placeHolder: "The language of the sample" }));
  if (!sample) return;
  const folder = path.join(context.globalStorageUri.fsPath, "samples");
  // A copy that is there already may hold the user's own changes.
  await fs.cp(context.asAbsolutePath("samples"), folder, { recursive: true, force: false });
  await vscode.window.showTextDocument(vscode.Uri.file(path.join(folder, sample.file)), { preview: false });
}
