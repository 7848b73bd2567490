// The target: its item in the status bar, and the list from which the user chooses one.

import * as vscode from "vscode";

import { statusOfFile } from "./file-status";
import { targetOf } from "./listing";
import { showInformation } from "./messages";
import type { TargetStatus } from "./protocol";
import { type Server, attempt } from "./server";
import { labelText, printableText } from "./text";

export const CHANGE_TARGET = "irlens.changeTarget";

const SUGGESTED: readonly vscode.QuickPickItem[] = [
  { label: "native", description: "The machine code that your project's own build makes" },
  { label: "wasm", description: "WebAssembly" },
  { label: "Other machines, through clang or rustc", kind: vscode.QuickPickItemKind.Separator },
  { label: "aarch64-apple-darwin" },
  { label: "aarch64-unknown-linux-gnu" },
  { label: "thumbv7em-none-eabihf" },
  { label: "x86_64-unknown-linux-gnu" },
];
const ANOTHER: vscode.QuickPickItem = { label: "Another target triple…", alwaysShow: true };

const ORIGINS: Record<TargetStatus["origin"], string> = {
  setting: "The setting irlens.target names it, and overrides irlens.toml.",
  file: "irlens.toml names it.",
  default: "It is the default, since irlens.toml names no target.",
  fallback: "No target is named, and WebAssembly gives no numbers:",
  artifact: "irlens compiles nothing. It reads a file that you have built, which irlens.toml names.",
};

export function createTargetItem(server: Server): vscode.Disposable {
  const item = vscode.window.createStatusBarItem("target", vscode.StatusBarAlignment.Left);
  item.name = "irlens Target";
  item.command = CHANGE_TARGET;
  const update = () => {
    const file = vscode.window.activeTextEditor?.document.uri;
    const status = file && targetOfFile(server, file);
    if (!status) {
      item.hide();
      return;
    }
    const name = labelText(nameOf(status));
    item.text = `$(chip) ${name}`;
    item.accessibilityInformation = { label: `irlens target: ${name}`, role: "button" };
    const heading = `irlens measures ${status.triple ?? status.target}.`;
    const lines = [heading, ORIGINS[status.origin], status.fallbackReason, "Click to change the target."];
    item.tooltip = printableText(lines.filter(Boolean).join("\n"));
    item.show();
  };
  update();
  return vscode.Disposable.from(
    item,
    server.onDidChangeState(update),
    vscode.window.onDidChangeActiveTextEditor(update),
  );
}

/** The server answers with an edit to `irlens.toml`. */
export async function changeTarget(server: Server): Promise<void> {
  const place = await placeInProject();
  if (!place) return;
  const target = await chooseTarget("What should irlens compile for? Your choice is saved in irlens.toml");
  if (!target) return;
  await attempt(server, "change the target", async () => {
    await server.execute("irlens.setTarget", [{ uri: place.toString(), target }]);
  });
}

export function targetOfFile({ state }: Server, file: vscode.Uri): TargetStatus | undefined {
  return state.kind === "running" ? statusOfFile(state.status, file).target : undefined;
}

/** Nothing if the user backs out. The server checks a triple that is typed. */
export async function chooseTarget(placeHolder: string, omitted?: string): Promise<string | undefined> {
  const items = SUGGESTED.filter(({ label }) => label !== omitted);
  const chosen = await vscode.window.showQuickPick([...items, ANOTHER], { placeHolder });
  if (chosen !== ANOTHER) return chosen?.label;
  const triple = await vscode.window.showInputBox({
    prompt: "A target triple that clang or rustc knows, such as riscv32imac-unknown-none-elf",
  });
  return triple?.trim();
}

function nameOf({ target, origin, triple }: TargetStatus): string {
  let name = target;
  if (origin === "fallback") name = "native fallback";
  if (origin === "artifact") name = "artifact";
  // Only the project's build knows what these stand for.
  const isVague = target === "native" || origin === "artifact";
  return isVague && triple ? `${name} (${triple})` : name;
}

/** The active file, or else a workspace folder. A listing stands for its function's file. */
async function placeInProject(): Promise<vscode.Uri | undefined> {
  const active = vscode.window.activeTextEditor?.document.uri;
  const listed = active && targetOf(active);
  const file = listed ? vscode.Uri.parse(listed.uri) : active;
  if (file?.scheme === "file") return file;
  const folders = vscode.workspace.workspaceFolders ?? [];
  if (folders.length === 0) showInformation("Open a folder or a file to choose its target.");
  return (folders.length > 1 ? await vscode.window.showWorkspaceFolderPick() : folders[0])?.uri;
}
