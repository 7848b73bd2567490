// Shows how a run went: in a notification, and in full in an output channel, which is plain text.

import * as vscode from "vscode";

import { showError, showInformation, showWarning } from "../messages";
import type { RunResult } from "../protocol";
import { printableText } from "../text";

export const SHOW_RESULTS = { title: "Show Details", command: "irlens.showRunResults" };

export class RunResults implements vscode.Disposable {
  #channel: vscode.OutputChannel | undefined;

  show(title: string, { run, message, table, output, warnings }: RunResult): void {
    // The channel scrolls to its end, so what a user waits for comes last.
    this.#write(title, [
      message,
      table,
      ...warnings.map((warning) => `Warning: ${warning}`),
      output && `The program's output:\n${output}`,
    ]);
    if (output !== "" || warnings.length > 0) this.reveal();
    (run.partial ? showWarning : showInformation)(message, [SHOW_RESULTS]);
  }

  /** A notification cuts a compiler's message short. */
  showFailure(title: string, message: string): void {
    this.#write(title, [message]);
    showError(message, [SHOW_RESULTS]);
  }

  reveal(): void {
    this.#channel?.show(true);
  }

  clear(): void {
    this.#channel?.clear();
  }

  dispose(): void {
    this.#channel?.dispose();
  }

  /** With the time, since this is a record and does not follow edits. */
  #write(title: string, parts: string[]): void {
    this.#channel ??= vscode.window.createOutputChannel("irlens Run", "plaintext");
    const all = [`${title}, at ${new Date().toLocaleTimeString()}`, ...parts].filter(Boolean);
    this.#channel.replace(`${printableText(all.map((part) => part.trimEnd()).join("\n\n"))}\n`);
  }
}
